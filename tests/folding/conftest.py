import subprocess
import sys

import numpy as np
import pytest

from drfold_lib.folding.work_folder import read_frames, read_geometry
from drfold_lib.metrics.tm import tm_score
from drfold_lib.structure.reading import read_structure
from drfold_lib.structure.writing import write_structure


@pytest.fixture(scope="session")
def native(shared):
    """A 27-nt pseudoknot, without its 5' triphosphate."""
    structure = read_structure(shared / "entries/1l2x.cif.gz")
    return structure.select(np.arange(1, len(structure)))


@pytest.fixture(scope="session")
def work_folder(shared, native, tmp_path_factory):
    """Noisy restraints in DRfold's format, from an independent program."""
    folder = tmp_path_factory.mktemp("work")
    write_structure(native, folder / "native.pdb")
    tool = shared.parent / "tools/make_restraints.py"
    subprocess.run([sys.executable, tool, folder / "native.pdb", folder], check=True)
    return folder


@pytest.fixture(scope="session")
def predictions(work_folder, native):
    return read_frames(work_folder, len(native)), [read_geometry(work_folder, len(native))]


@pytest.fixture(scope="session")
def tm(native):
    return lambda beads: tm_score(beads[:, 1], native.beads[:, 1], len(native))
