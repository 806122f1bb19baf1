"""When published files go, and what happens to those that the user has changed."""

import os

import pytest

from drfold_lib.pipeline.planning import Request
from drfold_lib.pipeline.results.documents import read_document, write_document


def contents(bench):
    paths = [path for path in bench.results.root.rglob("*") if ".drfold" not in path.parts]
    return {path: path.read_bytes() for path in paths if path.is_file()}


@pytest.mark.parametrize("column", ["native", "msa", "restraints", "models"])
def test_a_file_that_has_moved_costs_no_model(bench, column):
    path = bench.folder / "mine.txt"
    path.write_text("i,j\n1,9")
    bench.columns, bench.rows["a"] = (column,), "GGGAAACCC\tmine.txt"
    bench.run()
    before = bench.published()
    path.rename(bench.folder / "moved")
    assert bench.run() == [] and bench.published() == before
    row = bench.summary()["a"]
    assert row["status"] == "failed" and "from an earlier run" in row["message"]
    (bench.folder / "moved").rename(path)
    assert bench.run() == [] and bench.summary()["a"]["status"] == "ok"


@pytest.mark.parametrize("change", [{"seed": 1}, {"models": 1}, {"max_length": 10}])
def test_new_settings_change_nothing_until_a_replacement_is_ready(bench, change):
    bench.run()
    before, models = contents(bench), bench.published()
    bench.plan(**change)
    assert contents(bench) == before
    bench.sabotage = lambda task: task.length > 9 and 1 / 0
    bench.run(**change)
    assert [row["status"] for row in bench.summary().values()] == ["ok", "failed", "failed"]
    assert {k: v for k, v in models.items() if k[0] != "a"}.items() <= bench.published().items()


def test_no_summary_outlives_the_models_that_it_describes(bench):
    bench.run()
    bench.run(Request(until="rank"), seed=1)
    assert not bench.results.summary.exists()


@pytest.mark.parametrize("edit", [lambda text: text + b"mine", lambda text: text[::-1]])
@pytest.mark.parametrize(
    ("row", "settings"), [("GGGAAACCC", {}), ("GGGAAACCC", {"models": 1}), ("ACGU", {}), ("", {})]
)
def test_an_edited_file_is_kept(bench, edit, row, settings):
    bench.run()
    edited = {}
    for name in ("predictions/a/model_2.pdb", "summary.tsv"):
        path = bench.results.root / name
        edited[bench.results.edited / name] = edit(path.read_bytes())
        path.write_bytes(edit(path.read_bytes()))
    bench.rows["a"] = row
    bench.run(**settings)
    assert {path: path.read_bytes() for path in bench.results.edited_files()} == edited
    assert bench.run(**settings) == [] and len(bench.results.edited_files()) == 2


def test_a_second_edit_does_not_replace_the_first(bench):
    for text in ("first", "second", "third"):
        bench.run()
        (bench.results.predictions / "a/model_1.pdb").write_text(text)
    assert {path.read_text() for path in bench.results.edited_files()} == {"first", "second"}


def test_a_touched_file_is_not_an_edited_one(bench):
    bench.run()
    os.utime(bench.results.predictions / "a/model_1.pdb", (1, 1))
    _, plan = bench.plan()
    assert not (plan.jobs or plan.reports)
    bench.run(seed=1)
    assert not bench.results.edited_files()


def test_an_edit_is_kept_where_the_receipt_has_no_hashes(bench):
    bench.run()
    receipt, path = bench.results.receipts / "models/a.json", bench.results.predictions / "a"
    write_document(receipt, {k: read_document(receipt)[k] for k in ("key", "sizes", "facts")})
    later = receipt.stat().st_mtime + 60
    (path / "model_1.pdb").write_text("x" * (path / "model_1.pdb").stat().st_size)
    os.utime(path / "model_1.pdb", (later, later))
    bench.run(seed=1)
    assert [path.name for path in bench.results.edited_files()] == ["model_1.pdb"]


def test_stage_files_come_from_the_store_and_go_when_they_are_out_of_date(bench):
    def shown():
        return {path.name for path in bench.results.predictions.glob("a/stages/*")}

    bench.run()
    assert not shown()
    assert bench.run(Request(until="fold")) == []
    assert shown() == {"secondary_1", "e2e_1", "e2e_2", "geometry_1", "fold_1"}
    bench.run(e2e_weights=bench.folder / "one")
    assert shown() == {"secondary_1", "e2e_1", "geometry_1"}
    bench.run(keep_stages=True)
    assert {"e2e_2", "fold_1", "rebuild_1", "minimise_1"} < shown()
