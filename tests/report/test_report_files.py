"""Which files the report writes, keeps and removes."""

import pytest

from drfold_lib.errors import InputError
from drfold_lib.pipeline.results.summary import check_report_free, report_path, withdraw_report
from drfold_lib.report import view


def stamps(folder):
    paths = [path for path in folder.rglob("*") if path.is_file()]
    return {str(path.relative_to(folder)): path.stat().st_mtime_ns for path in paths}


@pytest.fixture
def made(monkeypatch):
    """The folders whose views have been computed."""
    folders, real = [], view.target_view
    monkeypatch.setattr(view, "target_view", lambda f, *n: folders.append(f.name) or real(f, *n))
    return folders


def test_a_target_costs_one_small_file(study):
    study.add("a")
    folder = study.publish().parent
    assert set(stamps(folder)) == {"index.html", "molstar.js", "LICENSE.molstar", "targets/a.js"}
    assert study.view_file("a").stat().st_size < sum(map(len, study.files.values())) / 4


def test_only_changed_targets_are_done_again(study, made):
    for name in "abc":
        study.add(name)
    assert not study.is_current()
    before = stamps(study.publish().parent)
    assert study.is_current() and stamps(study.publish().parent) == before
    assert made == ["a", "b", "c"]
    study.add("a", key="other")
    study.add("c", restraints_tsv=b"met\nyes\n")
    assert not study.is_current()
    study.publish()
    assert made[3:] == ["a", "c"] and study.is_current()


def test_a_variant_is_done_again_when_its_reference_changes(study, made):
    study.add("wild type")
    study.add("variant", reference="wild type")
    study.add("other")
    study.publish()
    study.add("wild type", key="new")
    study.publish()
    study.publish()
    assert made[3:] == [study.rows["wild type"].folder, "variant"]


@pytest.mark.parametrize("name", ["index.html", "molstar.js", "targets/a.js"])
def test_a_damaged_file_is_written_again(study, name):
    study.add("a")
    path = study.publish().parent / name
    whole = path.read_bytes()
    for damage in (path.unlink, lambda: path.write_bytes(whole[:9])):
        damage()
        assert not study.is_current()
        check_report_free(study.results)
        study.publish()
        assert path.read_bytes() == whole


def test_a_removed_target_leaves_no_view(study):
    study.add("a")
    study.add("b")
    study.publish()
    del study.rows["a"]
    assert not study.is_current()
    study.publish()
    assert not study.view_file("a").exists() and study.view_file("b").exists()


def test_stale_views_go_before_any_work(study):
    study.add("a")
    study.add("b")
    index = study.publish()
    withdraw_report(study.results, [], "models")
    assert index.exists()
    withdraw_report(study.results, ["a"], "models")
    assert set(stamps(index.parent)) == {"targets/b.js"}


def test_an_interrupted_report_resumes(study, made, monkeypatch):
    for name in "abc":
        study.add(name)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        counted = view.target_view
        patch.setattr(view, "target_view", lambda f, *n: 1 / 0 if f.name == "b" else counted(f, *n))
        study.publish()
    study.publish()
    assert made == ["a", "b", "c"] and study.is_current()


@pytest.mark.parametrize(
    "name", ["report", "report/targets", "report/index.html", "report/molstar.js"]
)
def test_a_file_of_others_in_the_way_is_refused(study, name):
    theirs = study.results.root / name
    theirs.parent.mkdir(parents=True)
    theirs.write_text("mine")
    with pytest.raises(InputError, match="not made by drfold"):
        check_report_free(study.results)


def test_files_of_others_among_the_views_are_kept(study):
    theirs = [study.view_file(name) for name in ("a", "notes")]
    theirs[0].parent.mkdir(parents=True)
    for path in theirs:
        path.write_text("mine")
    study.add("a")
    study.add("b")
    assert "a.js was not made by drfold" in study.publish().read_text()
    assert study.view_file("b").exists()
    study.rows.clear()
    study.publish()
    assert [path.read_text() for path in theirs] == ["mine", "mine"]
    assert report_path(study.results).exists()
