import shutil

import pytest

from drfold_lib.training.packing import PackOptions, packed


@pytest.fixture(scope="session")
def pseudoknot(shared, tmp_path_factory):
    """A packed data set of one 28-nt structure."""
    folder = tmp_path_factory.mktemp("pseudoknot")
    shutil.copy(shared / "entries/1l2x.cif.gz", folder)
    return packed(folder, folder / "train.npz", PackOptions(mutants=0, templates=False), cores=1)
