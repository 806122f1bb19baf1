"""One RNA to predict, and the folder that its results get."""

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

_PLAIN_ID = re.compile(r"[A-Za-z0-9_-]([A-Za-z0-9_.-]*[A-Za-z0-9_-])?")
#: File systems allow names of 255 bytes, and we add suffixes.
_MAX_NAME = 240
ANY_PAIR = "any"
#: At most, in Å.
_HYDROGEN_BOND = 3.5


@dataclass(frozen=True)
class Record:
    """A FASTA record or a sheet's row, as its text stands in the file."""

    line: int
    id: str
    sequence: str = ""
    structure: str = ""
    shape: str = ""
    dms: str = ""
    msa: str = ""
    restraints: str = ""
    models: str = ""
    template: str = ""
    circular: str = ""
    native: str = ""
    reference: str = ""
    #: A fault in the record's layout, with its fix.
    problem: str = ""
    #: What the summary is to say of how it was read.
    note: str = ""
    #: What `line` counts.
    unit: str = "line"


class Restraint(NamedTuple):
    """Two atoms lie between `low` and `high` Å. An empty atom name means the nearest heavy atom."""

    #: Residues count from 0, through all chains.
    first: int
    second: int
    low: float
    high: float
    first_atom: str = ""
    second_atom: str = ""
    weight: float = 1.0
    #: Why no model can meet it, if none can.
    impossible: str = ""
    #: The Leontis-Westhof class of the pair that the two bases form, or `ANY_PAIR`.
    pair: str = ""

    @property
    def is_distance(self) -> bool:
        """Whether it is held as one. An impossible row would only distort the model."""
        return not (self.impossible or self.pair)

    @classmethod
    def base_pair(cls, first: int, second: int, pair: str, weight: float = 1.0) -> "Restraint":
        return cls(first, second, 0.0, _HYDROGEN_BOND, weight=weight, pair=pair)


@dataclass(frozen=True)
class Target:
    """A checked record. One that has a `problem` fails alone."""

    id: str
    chains: tuple[str, ...] = ()
    #: The partner of each residue in the user's secondary structure; see `parse_brackets`.
    known: tuple[int, ...] | None = None
    native: Path | None = None
    problem: str = ""
    #: Each residue's normalised SHAPE or DMS reactivity, where it was measured.
    reactivities: tuple[float | None, ...] = ()
    restraints: tuple[Restraint, ...] = ()
    msa: Path | None = None
    #: Other predictors' models, and DeepFoldRNA's restraint files.
    models: tuple[Path, ...] = ()
    distances: tuple[Path, ...] = ()
    #: Structures that the models keep.
    templates: tuple[Path, ...] = ()
    circular: bool = False
    #: What the summary says of how it was read, such as a modified nucleotide taken as its parent.
    note: str = field(default="", compare=False)
    #: The id of the target that the summary compares it with.
    reference: str = ""

    @property
    def length(self) -> int:
        return sum(map(len, self.chains))

    @property
    def paths(self) -> list[Path]:
        """The files that stages will read for it."""
        files = (self.native, self.msa, *self.models, *self.distances, *self.templates)
        return [path for path in files if path]

    @property
    def folder(self) -> str:
        return folder_name(self.id)


def is_plain(name: str) -> bool:
    """Whether `name` has only letters, digits, `_`, `-` and inner dots."""
    return len(name) <= _MAX_NAME and _PLAIN_ID.fullmatch(name) is not None


def folder_name(target_id: str) -> str:
    """A plain id itself; for any other, its plain characters and a hash of the whole."""
    if is_plain(target_id):
        return target_id
    stem = "_".join(re.findall(r"[A-Za-z0-9][A-Za-z0-9-]*", target_id))[:60] or "target"
    return f"{stem}-{hashlib.sha256(target_id.encode()).hexdigest()[:12]}"
