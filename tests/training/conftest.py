import shutil
from pathlib import Path

import pytest

from drfold_lib.training.packing import PackOptions, pack, packed

MODELS = Path(__file__).parents[1] / "models"


@pytest.fixture(scope="session")
def pseudoknot(tmp_path_factory):
    """A packed data set of one small structure."""
    folder = tmp_path_factory.mktemp("pseudoknot")
    shutil.copy(MODELS / "knot.pdb.gz", folder)
    return packed(folder, folder / "train.npz", PackOptions(mutants=0, templates=False), cores=1)


@pytest.fixture(scope="session")
def models():
    """A data set of a hairpin, a duplex, a pseudoknot and a tRNA."""
    return pack(MODELS, PackOptions(mutants=2))


@pytest.fixture
def dated(predicted, tmp_path):
    """A folder with a hairpin and a tRNA of 2019, and a pseudoknot of 2021's first day."""
    from drfold_lib.structure.writing import write_structure

    folder = tmp_path / "dated structures"
    folder.mkdir()
    for name, day in {"hairpin": "2019-05-01", "trna": "2019-06-01", "knot": "2021-01-01"}.items():
        write_structure(predicted(name), folder / f"{name}.cif")
        with (folder / f"{name}.cif").open("a") as file:
            print("_pdbx_audit_revision_history.revision_date", day, file=file)
    return folder
