import shutil
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

from drfold_lib.cli.main import app
from drfold_lib.errors import InputError
from drfold_lib.folding.work_folder import fold_work_folder
from drfold_lib.metrics.tm import tm_score
from drfold_lib.structure.reading import read_structure
from drfold_lib.structure.writing import write_structure


@pytest.fixture
def copy(work_folder, tmp_path):
    return shutil.copytree(work_folder, tmp_path / "copy")


def test_the_command_folds_far_closer_to_the_native_than_any_start(
    work_folder, predictions, native, tm, tmp_path
):
    done = CliRunner().invoke(app, ["fold", str(work_folder), "-o", str(tmp_path / "model.pdb")])
    assert done.exit_code == 0
    model = read_structure(tmp_path / "model.pdb")
    assert model.sequence == native.sequence
    assert model.present[:, :12].all()
    assert tm(model.beads) > 0.2 + max(tm(start.beads) for start in predictions[0])


def test_another_programs_restraints_from_a_crystal_structure_fold_back_to_it(shared, tmp_path):
    crystal = read_structure(shared / "entries/1l2x.cif.gz").select(np.arange(1, 28))
    write_structure(crystal, tmp_path / "native.pdb")
    tool = shared.parent / "tools/make_restraints.py"
    subprocess.run([sys.executable, tool, tmp_path / "native.pdb", tmp_path], check=True)
    assert tm_score(fold_work_folder(tmp_path).beads[:, 1], crystal.beads[:, 1], 27) > 0.7


class Opener:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_a_pickle_of_anything_but_arrays_is_refused_unrun(copy):
    np.save(copy / "geo.npy", {"pp": Opener(copy / "made")})
    with pytest.raises(InputError, match="only arrays"):
        fold_work_folder(copy)
    assert not (copy / "made").exists()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("e2e_3.npy", np.zeros((5, 3, 3)), r"e2e_3.npy: has shape \(5, 3, 3\)"),
        ("e2e_0.npy", np.full((27, 3, 3), np.nan), "not finite"),
        ("geo.npy", {"pp": np.zeros(3)}, "must hold a dict with the keys"),
    ],
)
def test_a_faulty_file_is_named(copy, name, content, message):
    np.save(copy / name, content)
    with pytest.raises(InputError, match=message):
        fold_work_folder(copy)


def test_a_truncated_file_is_named(copy):
    path = copy / "geo.npy"
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match="geo.npy: cannot be read"):
        fold_work_folder(copy)
