"""Results of stages, one file each, named by a hash of all that they depend on."""

import hashlib
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError
from typing import Any, TypeVar

import numpy as np

from drfold_lib.errors import InputError
from drfold_lib.files import atomic_path

FORMAT = 2
#: The array that holds a hash of the others. Format 1 lacks it, and has only the zip file's CRCs.
_CHECKSUM = "sha256"
Arrays = Mapping[str, np.ndarray]
_Record = TypeVar("_Record")
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    TokenError,
    SyntaxError,
    ValueError,
    EOFError,
    RuntimeError,
    OSError,
)


class DamagedEntryError(InputError):
    """An entry could not be read, and has been removed so that the next run makes it again."""


@dataclass(frozen=True)
class Store:
    root: Path

    def has(self, stage: str, key: str) -> bool:
        """Whether the entry is there and whole: a zip file's index is its last bytes."""
        return zipfile.is_zipfile(self._name(stage, key))

    def write(self, stage: str, key: str, arrays: Arrays) -> None:
        with atomic_path(Path(self._name(stage, key))) as scratch:
            checksum = {_CHECKSUM: np.array(_checksum(key, arrays))}
            # First, because damage to a zip file's index can hide the entries that follow.
            np.savez(scratch, allow_pickle=False, **checksum, **arrays)

    def read(self, stage: str, key: str) -> dict[str, np.ndarray]:
        with Path(self._name(stage, key)).open("rb") as file, suppress(*_DAMAGE):
            arrays = dict(np.load(file, allow_pickle=False))
            noted = arrays.pop(_CHECKSUM, None)
            if noted is None or noted == _checksum(key, arrays):
                return arrays
        self.remove(stage, key)
        raise DamagedEntryError(
            f"{self._name(stage, key)} was damaged and has been removed; run again to remake it"
        )

    def remove(self, stage: str, key: str) -> None:
        Path(self._name(stage, key)).unlink(missing_ok=True)

    def sweep(self) -> None:
        """Remove what killed jobs left half written."""
        for scratch in self.root.glob("*/*/.partial-*"):
            scratch.unlink(missing_ok=True)

    def _name(self, stage: str, key: str) -> str:
        # Text, because a plan asks for a million of these and `Path` would be most of its time.
        return f"{self.root}/{stage}/{key[:2]}/{key}.npz"


def _checksum(key: str, arrays: Arrays) -> str:
    total = hashlib.sha256(key.encode())
    for name, array in sorted(arrays.items()):
        total.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
    return total.hexdigest()


def pack(records: Sequence[Any]) -> dict[str, np.ndarray]:
    """Flat dataclasses of arrays, numbers and text, as named arrays."""
    return {
        f"{index}.{name}": np.asarray(value)
        for index, record in enumerate(records)
        for name, value in vars(record).items()
        if value is not None
    }


def unpack(kind: type[_Record], arrays: Arrays) -> list[_Record]:
    """The inverse of `pack`. Names that it did not make are skipped."""
    records: dict[str, dict[str, Any]] = {}
    for label, array in arrays.items():
        index, _, name = label.partition(".")
        if name:
            records.setdefault(index, {})[name] = array if array.ndim else array.item()
    return [kind(**fields) for fields in records.values()]
