import pytest

from drfold_lib.structure.reading import read_structure


def test_a_sequence_needs_no_file(project):
    command = project.command(
        "predict", "--sequence", "GCGAUCdT&GAUCGC", "-o", "out", "--models", 1
    )
    project.run(command)
    (row,) = project.table()
    assert (row["id"], row["status"]) == ("sequence", "ok") and "dT as U" in row["message"]
    model = read_structure(project.folder / "out/predictions/sequence/model_1.pdb")
    assert model.sequence == "GCGAUCUGAUCGC"
    assert "Nothing to be done" in project.run([*command, "--dry-run"]).stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "either a file of targets or one --sequence"),
        (("sheet.csv", "--sequence", "ACGU"), "either a file"),
        (("--sequence", "ACGU", "--sequence", "GGCC"), "& between chains"),
        (("--sequence", "AC-GU"), "--sequence: the sequence has a gap"),
    ],
)
def test_a_slip_is_refused_before_any_work(project, arguments, cause):
    assert cause in project.run(project.command("predict", *arguments, "-o", "out"), 2).stderr
    assert not (project.folder / "out").exists()
