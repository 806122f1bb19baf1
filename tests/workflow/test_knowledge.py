"""Every column of a sheet, from the user's files to the published ones."""

import shutil

import gemmi
import numpy as np
import pytest

from drfold_lib.structure.reading import read_structure

HAIRPIN = "GGCACUUCGGUGCC"
RESTRAINTS = (
    "residue1;atom1;residue2;atom2;min;max\nA:1;;B:6\nA:2;C1';B:5;C1';9;12\nA:1;P;A:2;P;50\n"
)
SHEET = f"""id,sequence,structure,shape,restraints,models
restrained,GCGAUC&GAUCGC,,,near.csv
paired,{HAIRPIN},stem.bpseq,probing.shape
joined,{HAIRPIN},,,,peers
mapped,{HAIRPIN},,,deepfold.npz
plain,{HAIRPIN}
wrong,AAAAAACAAAAAAA,,,,peers
"""


@pytest.fixture(scope="module")
def informed(new_project, undisturbed):
    project = new_project()
    folder = project.folder
    (folder / "peers").mkdir()
    shutil.copy(undisturbed.folder / "out/predictions/hairpin/model_1.cif", folder / "peers/a.cif")
    beads = read_structure(folder / "peers/a.cif").beads.transpose(1, 0, 2)
    bins = np.maximum(np.linalg.norm(beads[:, None] - beads[:, :, None], axis=-1) - 1, 1)
    maps = dict(zip(("dist_p", "dist_c4", "dist_n"), np.eye(39)[bins.astype(int)], strict=True))
    np.savez(folder / "deepfold.npz", **maps)
    (folder / "near.csv").write_text(RESTRAINTS)
    (folder / "stem.bpseq").write_text("1 G 14\n2 G 13\n")
    (folder / "probing.shape").write_text("6 1.5\n7 1.2\n")
    (folder / "sheet.csv").write_text(SHEET)
    (folder / "settings.yaml").write_text("work_folder: true")
    project.predict("--config", "settings.yaml", expect=1)
    return project


def test_each_kind_of_knowledge_changes_the_model(informed):
    *good, wrong = informed.table()
    assert {row["status"] for row in good} == {"ok"}
    assert "a.cif: its 14 nucleotides do not match" in wrong["message"]
    models = {informed.published()[f"predictions/{row['id']}/model_1.pdb"] for row in good}
    assert len(models) == len(good)


def test_restraints_are_measured_on_the_published_model(informed):
    contact, atoms, impossible = informed.table("predictions/restrained/restraints.tsv")
    model = gemmi.read_structure(str(informed.folder / "out/predictions/restrained/model_1.pdb"))[0]
    nearest = min(a.pos.dist(b.pos) for a in model["A"][0] for b in model["B"][5])
    sugars = model["A"][1]["C1'"][0].pos.dist(model["B"][4]["C1'"][0].pos)
    assert float(contact["measured"]) == pytest.approx(nearest, abs=0.01)
    assert float(atoms["measured"]) == pytest.approx(sugars, abs=0.01)
    assert [row["met"] for row in (contact, atoms, impossible)] == ["yes", "yes", "no"]
    assert impossible["note"].startswith("impossible") and not impossible["met_in"]
    assert "impossible and left out: A:1 to A:2" in informed.table()[0]["message"]


def test_the_published_work_folder_folds(informed):
    informed.run(informed.command("fold", "out/predictions/restrained", "-o", "folded.pdb"))
    assert read_structure(informed.folder / "folded.pdb").chains == ("GCGAUC", "GAUCGC")
