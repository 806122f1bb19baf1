"""Published files as Snakemake's goals, in our workflow and in the user's own."""

import re
import shutil
import sys

import pytest

SNAKEMAKE = [sys.executable, "-m", "snakemake", "--cores", "1"]


def jobs(done):
    """The rules in the table of jobs."""
    return set(re.findall(r"^(\w+) +\d+$", done.stdout + done.stderr, re.M)) - {"total"}


@pytest.fixture
def example(project, checkout):
    text = re.search(r"```snakemake\n(.*?)```", (checkout / "docs/snakemake.md").read_text(), re.S)
    (project.folder / "Snakefile").write_text(text[1].replace("PATH", str(checkout)))
    (project.folder / "in.fasta").write_text(
        ">a\nGGCACUUCGGUGCC\n>b\nGGGCGCAAGCCU\n>bad\nMKTAYIAKQRQISFVK\n"
    )
    return project


def test_a_rule_of_the_users_follows_one_model(example):
    folder = example.folder
    done = example.run(SNAKEMAKE)
    assert "Warning" not in done.stderr and "drfold_contacts" not in jobs(done)
    assert [path.name for path in folder.glob("rna/predictions/*")] == ["b"]
    model = (folder / "rna/predictions/b/model_1.pdb").read_text()
    assert int((folder / "b_atoms.txt").read_text()) == model.count("\nATOM") + model.startswith(
        "ATOM"
    )
    assert "Nothing to be done" in example.run(SNAKEMAKE).stderr

    (folder / "rna/predictions/b/model_1.pdb").write_text("mine")
    done = example.run(SNAKEMAKE)
    assert jobs(done) == {"drfold_rank", "drfold_prediction", "count_atoms"}
    assert "kept your edited file as rna/edited/predictions/b/model_1.pdb" in done.stderr

    (folder / "in.fasta").write_text(">b\nGGGCGAAAGCCU\n")
    assert {"drfold_fold", "count_atoms"} < jobs(example.run([*SNAKEMAKE, "-n"]))


def test_two_modules_and_a_prefix_keep_apart(example):
    path = example.folder / "Snakefile"
    first = path.read_text().partition("rule count_atoms")[0]
    second = first.replace("drfold:", "other:").replace("drfold as drfold", "other as other")
    path.write_text(first + second.replace("    config", '    prefix: "two"\n    config'))
    goals = ["rna/predictions/a/stages/secondary.dbn", "two/rna/predictions/b/stages/secondary.dbn"]
    example.run([*SNAKEMAKE, *goals])
    assert [(example.folder / goal).read_text()[:2] for goal in goals] == [">a", ">b"]
    assert "drfold_report" in jobs(example.run([*SNAKEMAKE, "-n"]))


@pytest.mark.parametrize(
    ("goal", "cause"), [("bad/model_1.pdb", "protein"), ("c/model_1.pdb", "has no target 'c'")]
)
def test_a_goal_that_cannot_be_made_is_refused_with_the_cause(example, goal, cause):
    assert cause in example.run([*SNAKEMAKE, f"rna/predictions/{goal}"], expect=1).stderr


def test_the_summary_and_a_model_are_goals(project, undisturbed, checkout):
    shutil.copytree(undisturbed.folder / "out", project.folder / "out")
    goals = ["out/predictions/hairpin/model_2.cif", "out/summary.tsv", "out/report/index.html"]
    for goal in goals:
        (project.folder / goal).unlink()
    options = [
        "-s",
        checkout / "Snakefile",
        "--config",
        "targets=sheet.csv",
        "output=out/",
        "models=2",
    ]
    made = jobs(project.run([*SNAKEMAKE, *goals, *options]))
    assert made == {"rank", "prediction", "report", "summary", "report_page"}
    assert project.published() == undisturbed.published()
    assert "Nothing to be done" in project.run([*SNAKEMAKE, *goals, *options]).stderr
    failed = project.run([*SNAKEMAKE, "out/predictions/hairpin/model_3.pdb", *options], expect=1)
    assert "hairpin has no model_3.pdb" in failed.stderr
