import datetime
import shutil
from collections import Counter
from types import SimpleNamespace

import pytest

from drfold_lib.errors import InputError
from drfold_lib.pipeline.planning import Request, keys
from drfold_lib.pipeline.running.job import JobError

FROM_FOLD = {"fold", "rebuild", "minimise", "rank"}
FROM_NETWORKS = {"e2e", "geometry"} | FROM_FOLD


def stages(calls):
    return {stage for stage, _ in calls}


def test_a_second_run_has_no_job(bench):
    assert stages(bench.run()) == {"secondary"} | FROM_NETWORKS
    _, plan = bench.plan()
    assert not plan.jobs and not plan.reports


def test_rows_are_added_removed_and_reordered_alone(bench):
    bench.run()
    before = bench.published()
    bench.rows = {"new": "ACGUACG", "c": bench.rows["c"], "a": bench.rows["a"]}
    assert {length for _, length in bench.run(Request(cores=2))} == {7}
    assert before.items() < bench.published().items()
    assert list(bench.summary()) == ["new", "c", "a"]
    bench.rows = dict(reversed(bench.rows.items()))
    assert bench.run() == [] and list(bench.summary()) == ["a", "c", "new"]


def test_equal_sequences_are_computed_once(bench):
    bench.rows = {"a": "GGGAAACCC", "b": "gggaaaccc"}
    counts = Counter(stage for stage, _ in bench.run(Request(cores=2)))
    assert (counts["fold"], counts["rank"]) == (1, 2)
    bench.rows["renamed"] = "GGGAAACCC"
    assert bench.run() == [("rank", 9)]


@pytest.mark.parametrize(
    ("change", "redone"),
    [
        ({"minimise_steps": 7}, {"minimise", "rank"}),
        ({"fold": {"steps": 7}}, FROM_FOLD),
        ({"seed": 1}, FROM_FOLD),
        ({"threads": 2}, FROM_NETWORKS),
        ({"split_members": True, "shard_seconds": 1, "max_length": 99, "gpu_partition": 1}, set()),
    ],
)
def test_a_setting_redoes_exactly_what_depends_on_it(bench, change, redone):
    bench.run()
    assert stages(bench.run(**change)) == redone
    assert stages(bench.run()) <= {"rank"}


def test_new_weights_redo_their_member_alone(bench):
    bench.run()
    before = bench.published()
    (bench.folder / "two").write_text("retrained")
    calls = bench.run()
    assert stages(calls) == {"e2e"} | FROM_FOLD and calls.count(("e2e", 9)) == 1
    assert bench.published()["a/model_1.pdb"][0] != before["a/model_1.pdb"][0]


def test_a_library_or_its_date_redoes_all_but_the_secondary_structure(bench, monkeypatch):
    library = SimpleNamespace(fingerprint="first")
    monkeypatch.setattr("drfold_lib.features.templates.library.Library.open", lambda _: library)
    bench.run()
    redone = {"templates"} | FROM_NETWORKS
    assert stages(bench.run(library="lib")) == redone
    assert bench.run(library="moved") == []
    assert stages(bench.run(library="lib", max_template_date=datetime.date(2020, 1, 1))) == redone
    library.fingerprint = "second"
    assert stages(bench.run(library="lib")) == redone


def test_new_code_redoes_its_stage_onwards(bench, monkeypatch):
    bench.run()
    monkeypatch.setattr(
        keys, "code_version", lambda s, old=keys.code_version: old(s) + "x" * (s == "fold")
    )
    assert stages(bench.run()) == FROM_FOLD


def test_a_new_native_is_only_scored(bench):
    bench.run()
    bench.rows["a"] += "\t\tnative.pdb"
    for text in ("first", "second"):
        (bench.folder / "native.pdb").write_text(text)
        assert bench.run() == [("evaluate", 9)]
    assert [row["tm"] for row in bench.summary().values()] == ["0.5000", "", ""]


def test_no_stale_model_stays_beside_a_changed_or_failed_target(bench):
    bench.run(models=3)
    bench.run()
    assert not any("model_3" in name for name in bench.published())
    bench.rows |= {"a": "GGGAAACCC\t(((...)))", "b": "MKQLLEEF"}
    bench.run(Request(until="secondary"))
    assert list(bench.published()) == [name for name in bench.published() if name[0] == "c"]
    assert not (bench.results.predictions / "b").exists()
    assert not bench.results.summary.exists()


def test_until_stops_and_a_later_run_goes_on(bench):
    assert stages(bench.run(Request(until="e2e"))) == {"secondary", "e2e"}
    assert stages(bench.run()) == {"geometry"} | FROM_FOLD


def test_a_dry_run_counts_the_work_and_changes_nothing(bench):
    bench.run()
    bench.rows["a"] = "ACGUACG"
    before = sorted(bench.results.root.rglob("*"))
    plan = bench.preview().plan
    assert sorted(bench.results.root.rglob("*")) == before
    promised = {stage: sum(job.tasks for job in jobs.values()) for stage, jobs in plan.jobs.items()}
    assert promised == Counter(stage for stage, _ in bench.run())


def test_a_forced_stage_recomputes_but_equal_files_are_not_rewritten(bench):
    bench.run()
    before = bench.published()
    assert stages(bench.run(Request(forcerun=["geometry"]))) == {"geometry"} | FROM_FOLD
    assert bench.published() == before


def test_deleted_and_truncated_files_are_made_again(bench):
    bench.run()
    before, summary = bench.published(), bench.summary()
    (bench.results.predictions / "a" / "model_2.pdb").unlink()
    (bench.results.predictions / "b" / "model_1.pdb").write_text("cut")
    (bench.results.receipts / "models/c.json").write_text("{")
    bench.results.summary.write_text("id")
    for entry in bench.results.store.root.glob("minimise/*/*"):
        entry.write_bytes(entry.read_bytes()[:-5])
    assert stages(bench.run()) == {"minimise", "rank"}
    assert {k: v[0] for k, v in bench.published().items()} == {k: v[0] for k, v in before.items()}
    assert bench.summary() == summary


def test_geometry_can_be_dropped_and_is_made_again_only_for_a_new_fold(bench):
    bench.run(keep_geometry=False)
    assert not any(bench.results.store.root.glob("geometry/*/*"))
    assert stages(bench.run(minimise_steps=7)) == {"minimise", "rank"}
    assert stages(bench.run(seed=1)) == {"geometry"} | FROM_FOLD


def test_finished_targets_need_no_store(bench):
    bench.run()
    shutil.rmtree(bench.results.store.root)
    assert bench.run() == []


def test_files_of_others_are_never_touched(bench):
    theirs = [bench.results.predictions / name for name in ("a/model_1.pdb", "b/model_9.pdb")]
    for path in theirs:
        path.parent.mkdir(parents=True)
        path.write_text("mine")
    bench.run()
    assert "was not made by drfold" in bench.summary()["a"]["message"]
    assert bench.summary()["b"]["status"] == "ok"
    bench.rows |= {"a": "", "b": ""}
    bench.run()
    assert [path.read_text() for path in theirs] == ["mine", "mine"]


def test_a_summary_of_others_stops_the_run(bench):
    bench.results.root.mkdir()
    bench.results.summary.write_text("mine")
    with pytest.raises(InputError, match="not made by drfold"):
        bench.run()
    assert list(bench.results.root.iterdir()) == [bench.results.summary]


def test_a_folder_admits_one_run(bench):
    with bench.results.lock():
        assert bench.results.in_use()
        with pytest.raises(InputError, match="in use by another run"):
            bench.results.lock()
    assert not bench.results.in_use()


def test_a_job_of_an_earlier_run_stops(bench):
    run, _ = bench.plan()
    bench.plan()
    with pytest.raises(JobError, match="later run"):
        bench.job(run, "secondary")


def test_ids_stay_text_in_the_summary(bench):
    bench.rows = dict.fromkeys(["=1+1", "../x", "007", "-1", "-A1", "-1-1"], "ACGU")
    bench.run()
    assert list(bench.summary()) == ["'=1+1", "../x", "007", "-1", "'-A1", "'-1-1"]
    assert bench.summary()["'-A1"]["folder"] == "./-A1"
    folders = {bench.results.predictions / row["folder"] for row in bench.summary().values()}
    assert folders == set(bench.results.predictions.iterdir())


#: For each column: a file's name, two contents that differ, and the first stage that reads it.
FILES = {
    "structure": ("a.bpseq", "1 G 9\n9 C 1", "2 G 8\n8 C 2", "secondary"),
    "shape": ("a.shape", "4 0.9", "4 0.1", "secondary"),
    "msa": ("a.a3m", "first", "second", "alignment"),
    "restraints": ("a.tsv", "i,j,max\n1,9,30", "i,j,max\n2,9,30", "fold"),
    " restraints": ("a.tsv", "i,j\n1,9", "i,j\n2,9", "e2e"),
    "restraints ": ("a.npz", "first", "second", "fold"),
    "models": ("a.pdb", "first", "second", "fold"),
}
REDONE = {"fold": FROM_FOLD, "secondary": {"secondary", "contacts"} | FROM_NETWORKS}
REDONE["e2e"] = FROM_NETWORKS
REDONE["alignment"] = {"alignment"} | REDONE["secondary"]


@pytest.mark.parametrize("column", FILES)
def test_an_input_file_redoes_exactly_what_depends_on_it(bench, column):
    name, *contents, first_stage = FILES[column]
    bench.run(contacts_weights=bench.folder / "one")
    bench.columns, bench.rows["a"] = (column,), f"GGGAAACCC\t{name}"
    for content in contents:
        (bench.folder / name).write_text(content)
        calls = bench.run(contacts_weights=bench.folder / "one")
        assert stages(calls) == REDONE[first_stage] and {length for _, length in calls} == {9}
    (bench.folder / name).write_text(contents[-1])
    assert bench.run(contacts_weights=bench.folder / "one") == []


def test_contacts_reach_folding_only_with_an_alignment(bench):
    (bench.folder / "a.a3m").touch()
    bench.columns, bench.rows["a"] = ("msa",), "GGGAAACCC\ta.a3m"
    bench.run(contacts_weights=bench.folder / "one")
    calls = bench.run(contacts_weights=bench.folder / "two")
    assert {stage for stage, length in calls if length == 9} == {"contacts"} | FROM_FOLD
    assert {stage for stage, length in calls if length != 9} == {"contacts"}


def test_one_sequence_with_different_restraints_shares_the_networks_and_fails_apart(bench):
    bench.columns, bench.rows = ("restraints",), {}
    for name in "123":
        (bench.folder / name).write_text(f"i,j,max\n{name},9,30")
        bench.rows[name] = f"GGGAAACCC\t{name}"
    bench.sabotage = lambda task: task.stage.name == "fold" and 1 / task.restraints[0].first
    counts = Counter(stage for stage, _ in bench.run(Request(cores=3), keep_geometry=False))
    assert (counts["geometry"], counts["fold"]) == (1, 2)
    assert [row["status"] for row in bench.summary().values()] == ["failed", "ok", "ok"]


def test_a_run_for_contacts_leaves_all_models_to_the_next_prediction(bench):
    weights = {"contacts_weights": bench.folder / "one"}
    bench.run(models=3, **weights)
    bench.rows["a"] = "ACGUACG"
    assert stages(bench.run(Request(product="contacts"), **weights)) == {"secondary", "contacts"}
    assert [name for name in sorted(bench.published()) if "_3" in name] == [
        "a/model_3.pdb",
        "b/model_3.pdb",
        "c/model_3.pdb",
    ]
    assert bench.run(Request(product="contacts"), **weights) == []
    redone = bench.run(models=3, **weights)
    assert "contacts" not in stages(redone) and ("rank", 7) in redone


def test_the_work_folder_is_published_from_the_store(bench):
    bench.run()
    assert stages(bench.run(work_folder=True)) == {"rank"}


def test_a_result_that_the_run_would_replace_is_refused_as_an_input(bench):
    bench.run()
    bench.columns, bench.rows["a"] = ("models",), "GGGAAACCC\tout/predictions/a/model_1.pdb"
    with pytest.raises(InputError, match="copy it"):
        bench.run()
    assert "a/model_1.pdb" in bench.published()
