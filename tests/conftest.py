import os
from pathlib import Path

import pytest

# Set before NumPy loads. Threads only slow the small arrays of these tests.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"


@pytest.fixture(scope="session")
def shared():
    """The public reference data, which lie beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        refuse = pytest.fail if os.environ.get("CI") else pytest.skip
        refuse(f"no reference data at {folder}")
    return folder


@pytest.fixture(scope="session")
def predicted():
    """Reads one of drfold's own models: `hairpin`, `duplex`, `knot` or `trna`."""
    from drfold_lib.structure.reading import read_structure

    return lambda name: read_structure(Path(__file__).with_name("models") / f"{name}.pdb.gz")


@pytest.fixture(scope="session", autouse=True)
def own_data_folder(tmp_path_factory):
    """No test reads or writes the user's default library."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        yield
