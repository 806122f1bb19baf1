"""The template library: every template's residues, end to end in a few arrays."""

import datetime
import hashlib
import os
import tokenize
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from jaxtyping import Bool, Float, Int, Shaped

from drfold_lib.errors import InputError
from drfold_lib.features.templates.contexts import UNRESOLVED, pair_contexts
from drfold_lib.files import atomic_path
from drfold_lib.structure.frames import C4

FORMAT = 1
#: The one file of a library's folder that a search reads.
LIBRARY_FILE = "library.npy"
#: The file is a single NumPy record, which holds 2 GiB at most.
MAX_RESIDUES = 30_000_000
_REMEDY = "run `drfold library fetch` or `drfold library build` again"
#: What NumPy raises for a file that is cut short, or whose header has changed.
_DAMAGE = (OSError, ValueError, LookupError, EOFError, TypeError, SyntaxError, tokenize.TokenError)


def printable(name: str) -> str:
    """A file's name with any bytes that are not UTF-8 spelled out, as in `caf\\xe9`."""
    return os.fsencode(name).decode("utf-8", "backslashreplace")


@dataclass(frozen=True, eq=False)
class Template:
    """One chain of a known structure, or chains that pair with each other."""

    name: str
    release_date: datetime.date | None
    letters: Int[np.ndarray, " res"]
    chain: Int[np.ndarray, " res"]
    #: P, C4' and N in Å; NaN where absent.
    beads: Float[np.ndarray, "res 3 3"]
    #: Each residue's canonical partner, or -1.
    partners: Int[np.ndarray, " res"]


@dataclass(frozen=True, eq=False)
class Library:
    """Templates in a fixed order. Template `k` has the residues `starts[k]:starts[k + 1]`."""

    names: Shaped[np.ndarray, " template"]
    #: NaT for an undated template.
    release_dates: Shaped[np.ndarray, " template"]
    starts: Int[np.ndarray, " template+1"]
    letters: Int[np.ndarray, " res"]
    chain: Int[np.ndarray, " res"]
    beads: Float[np.ndarray, "res 3 3"]
    #: Numbered within each template.
    partners: Int[np.ndarray, " res"]
    contexts: Int[np.ndarray, " res"]

    @classmethod
    def from_templates(cls, templates: list[Template]) -> Self:
        """A library in memory that keeps the order of `templates` and of their residues."""

        def join(arrays: list[np.ndarray], dtype: type, *shape: int) -> np.ndarray:
            return np.concatenate([np.empty((0, *shape), dtype), *arrays]).astype(dtype)

        beads = join([each.beads for each in templates], np.float32, 3, 3)
        contexts = join([pair_contexts(each.partners) for each in templates], np.uint8)
        contexts[np.isnan(beads[:, C4, 0])] = UNRESOLVED
        return cls(
            names=np.array([each.name for each in templates], dtype=str),
            release_dates=np.array([each.release_date for each in templates], "datetime64[D]"),
            starts=np.cumsum([0, *(len(each.letters) for each in templates)]),
            letters=join([each.letters for each in templates], np.uint8),
            chain=join([each.chain for each in templates], np.int32),
            beads=beads,
            partners=join([each.partners for each in templates], np.int32),
            contexts=contexts,
        )

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Map the library in `folder` into memory."""
        if not (folder / LIBRARY_FILE).is_file():
            raise InputError(
                f"{folder}: not a template library; make one with `drfold library build`"
            )
        return cls.load(folder / LIBRARY_FILE, mapped=True)

    @classmethod
    def load(cls, path: Path, mapped: bool = False) -> Self:
        """Read a file that `save` wrote, and check it against its hash."""
        try:
            # Copy-on-write, because Numba would compile again for read-only arrays.
            record = np.asarray(np.load(path, mmap_mode="c" if mapped else None))
            if (version := int(record["format"])) == FORMAT:
                library = cls(*(record[field.name] for field in fields(cls)))
                if library._types != cls.from_templates([])._types:
                    raise ValueError("its arrays have the wrong types")
                if record["fingerprint"].tobytes() != np.array(library.fingerprint).tobytes():
                    raise ValueError("its content does not match its hash")
                return library
        except _DAMAGE as error:
            raise InputError(f"{path}: is damaged ({error}); {_REMEDY}") from error
        raise InputError(
            f"{path}: has library format {version}, and this drfold reads {FORMAT}; {_REMEDY}"
        )

    def save(self, path: Path) -> None:
        """Write one record of all the arrays, so that a reader never mixes two builds."""
        arrays = {"format": np.array(FORMAT), "fingerprint": np.array(self.fingerprint)}
        arrays |= {field.name: getattr(self, field.name) for field in fields(self)}
        layout = [(name, array.dtype, array.shape) for name, array in arrays.items()]
        with atomic_path(path) as scratch:
            np.save(scratch, np.array(tuple(arrays.values()), np.dtype(layout, align=True)))

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, index: int) -> Template:
        residues = slice(self.starts[index], self.starts[index + 1])
        return Template(
            printable(str(self.names[index])),
            self.release_dates[index].item(),
            *(array[residues] for array in (self.letters, self.chain, self.beads, self.partners)),
        )

    @cached_property
    def fingerprint(self) -> str:
        """A hash of everything that a search reads."""
        digest = hashlib.sha256()
        for field in fields(self):
            digest.update(getattr(self, field.name).ravel().view(np.uint8))
        return digest.hexdigest()

    @property
    def _types(self) -> list[tuple[str, int]]:
        """What the hash leaves out."""
        arrays = (getattr(self, field.name) for field in fields(self))
        return [(a.dtype.str[: 2 if a is self.names else None], a.ndim) for a in arrays]

    def released_by(self, date: datetime.date) -> Bool[np.ndarray, " template"]:
        """Which templates are known to have been public on `date`."""
        return self.release_dates <= np.datetime64(date)
