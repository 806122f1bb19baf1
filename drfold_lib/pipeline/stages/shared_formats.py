"""The bytes of published files."""

import io
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from drfold_lib.pipeline.results.tables import table_text
from drfold_lib.structure.model import Structure


def saved_bytes(save: Callable[[Path], None], name: str) -> bytes:
    """What `save` writes to a file of this name."""
    with tempfile.TemporaryDirectory() as folder:
        save(Path(folder, name))
        return Path(folder, name).read_bytes()


def pdb_bytes(structure: Structure, b_factors: np.ndarray | None = None) -> bytes:
    from drfold_lib.structure.writing import write_structure

    return saved_bytes(lambda path: write_structure(structure, path, b_factors), "model.pdb")


def npy_bytes(array: np.ndarray) -> bytes:
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def table_file(
    name: str, header: Sequence[str], rows: Sequence[Sequence[object]]
) -> dict[str, bytes]:
    """No file if there is no row."""
    return {name: table_text([header, *rows]).encode()} if rows else {}
