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
