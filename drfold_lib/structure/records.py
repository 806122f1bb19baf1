"""The atom records of PDB and mmCIF files, in the order of the file.

gemmi's own structures gather atoms by residue number, which merges two strands that are numbered
alike. So gemmi reads the header and mmCIF's syntax, and the atoms are taken from their columns.
"""

import contextlib
import datetime
import gzip
import io
import itertools
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import gemmi
import numpy as np
from jaxtyping import Bool, Float, Int, Shaped

from drfold_lib.errors import InputError

#: Of a file's text, once unpacked. An entry with several whole ribosomes has under half of this.
MAX_BYTES = 200_000_000
_GZIP_MAGIC = b"\x1f\x8b"
_CIF_START = re.compile(rb"(?:\s++|#.*+)*+data_", re.IGNORECASE)
#: How gemmi says where an error is.
_CIF_PLACE = re.compile(r"^(?:string|data):(\d+)\S*")
_PDB_BLOCK_END = re.compile(rb"\n(MODEL|ENDMDL|END)\b")
_PDB_RECORD = re.compile(rb"\n((?:ATOM|HETATM|TER)[^\n]*)")
_PDB_HEADER = re.compile(rb"\n((?:MODRES|REMARK 350)[^\n]*)")
_FIRST_REVISION = re.compile(rb"\nREVDAT   1.{3}(.{9})")

_Column = Shaped[np.ndarray, " atom"]


class Atoms(NamedTuple):
    """One model's atoms. Text is bytes, as the file has it."""

    chain: _Column
    #: A PDB file's segment, or an mmCIF file's `label_asym_id`.
    segment: _Column
    #: How many `TER` records come before the atom.
    terminals: Int[np.ndarray, " atom"]
    residue: _Column
    number: _Column
    insertion_code: _Column
    hetero: Bool[np.ndarray, " atom"]
    name: _Column
    alternative: _Column
    points: Float[np.ndarray, "atom 3"]


@dataclass(frozen=True)
class PdbRecords:
    #: Starts with a line end, as every record then does.
    text: bytes

    @cached_property
    def header(self) -> gemmi.Structure:
        return gemmi.read_pdb_string(b"\n".join([*_PDB_HEADER.findall(self.text), b"END"]))

    @property
    def release_date(self) -> datetime.date | None:
        """The first revision. HEADER gives the deposition, which is earlier."""
        return _earliest([date.decode() for date in _FIRST_REVISION.findall(self.text)], "%d-%b-%y")

    def models(self) -> Iterator[Atoms]:
        """`END` parts a trajectory's frames, or chains whose files were joined end to end."""
        lines: list[bytes] = []
        start, closed = 0, False
        for end in itertools.chain(_PDB_BLOCK_END.finditer(self.text), [None]):
            block = _PDB_RECORD.findall(self.text, start, end.start() if end else len(self.text))
            if block := list(itertools.dropwhile(lambda line: line.startswith(b"TER"), block)):
                if lines and (closed or block[0][12:27] == lines[0][12:27]):
                    yield _pdb_atoms(lines)
                    lines = []
                lines, closed = [*lines, *block, b"TER"], False
            if end:
                start, closed = end.end(), closed or end[1] != b"END"
        if lines:
            yield _pdb_atoms(lines)


@dataclass(frozen=True)
class CifRecords:
    block: gemmi.cif.Block

    @cached_property
    def header(self) -> gemmi.Structure:
        bare = gemmi.cif.Block("header")
        for item in self.block:
            tags: Any = item.loop.tags if item.loop else item.pair
            if tags and tags[0].lower().startswith("_pdbx_struct_"):
                bare.add_item(item)
        return gemmi.make_structure_from_block(bare)

    @property
    def release_date(self) -> datetime.date | None:
        tags = ("_pdbx_audit_revision_history.revision_date", "_database_PDB_rev.date")
        return _earliest([date for tag in tags for date in self.block.find_values(tag)], "%Y-%m-%d")

    def models(self) -> Iterator[Atoms]:
        if not (count := len(self.block.find_values("_atom_site.Cartn_x"))):
            return

        def column(*tags: str) -> _Column:
            """For each atom, the first of these items that it has."""
            values, lacking = np.zeros(count, "S1"), np.ones(count, bool)
            for tag in tags:
                if lacking.any() and (found := self.block.find_values(f"_atom_site.{tag}")):
                    stated = np.array(list(found), "S")
                    usable = lacking & (stated != b"?") & (stated != b".")
                    values, lacking = np.where(usable, stated, values), lacking & ~usable
            return values

        axes = np.stack([column(f"Cartn_{axis}") for axis in "xyz"], axis=1)
        atoms = Atoms(
            chain=column("auth_asym_id", "label_asym_id"),
            segment=column("label_asym_id"),
            terminals=np.zeros(count, int),
            residue=column("auth_comp_id", "label_comp_id"),
            number=column("auth_seq_id", "label_seq_id"),
            insertion_code=column("pdbx_PDB_ins_code"),
            hetero=column("group_PDB") == b"HETATM",
            name=column("auth_atom_id", "label_atom_id"),
            alternative=column("label_alt_id"),
            points=np.where(axes == b"", b"nan", axes).astype(float),
        )
        _, firsts, model = np.unique(
            column("pdbx_PDB_model_num"), return_index=True, return_inverse=True
        )
        for rows in np.split(
            np.argsort(firsts[model], kind="stable"),
            np.cumsum(np.bincount(model)[np.argsort(firsts)])[:-1],
        ):
            yield Atoms(*(values[rows] for values in atoms))


@contextlib.contextmanager
def open_records(path: Path) -> Iterator[PdbRecords | CifRecords]:
    """The file's records, by its content. Any fault in reading them names the file."""
    try:
        text = _text(path)
        is_cif = _CIF_START.match(text)
        yield CifRecords(gemmi.cif.read_string(text)[0]) if is_cif else PdbRecords(b"\n" + text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (OSError, EOFError, zlib.error, RuntimeError, ValueError, MemoryError) as error:
        reason = " ".join(_CIF_PLACE.sub(r"line \1:", str(error)).split())
        raise InputError(f"{path}: not a readable PDB or mmCIF file ({reason})") from error


def _text(path: Path) -> bytes:
    """In ASCII, without a byte-order mark and with plain line ends."""
    with path.open("rb") as file:
        source = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP_MAGIC) else file
        data = b"".join(itertools.islice(iter(lambda: source.read(10**6), b""), MAX_BYTES // 10**6))
        if source.read(1):
            raise InputError(
                f"holds over {MAX_BYTES // 10**6} MB of text, which is the limit; "
                "save the RNA alone, or fewer models"
            )
    if not data:
        raise ValueError("it is empty")
    if b"\0" in data.rstrip(b"\0"):
        raise ValueError("it is binary or UTF-16; save it as plain UTF-8 text")
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", errors="replace").read()
    return text.encode("ascii", "replace")


def _pdb_atoms(lines: list[bytes]) -> Atoms:
    grid = np.array(lines, "S76").view(np.uint8).reshape(-1, 76)
    is_terminal = grid[:, 0] == ord("T")
    grid = np.maximum(grid[~is_terminal], ord(" "))

    def columns(start: int, stop: int, count: int = 1) -> np.ndarray:
        return np.ascontiguousarray(grid[:, start:stop]).view(f"S{(stop - start) // count}")

    try:
        points = columns(30, 54, 3).astype(float)
    except ValueError:
        line = next(line for line in lines if line[:1] != b"T" and not _has_point(line))
        raise ValueError(f"no x, y and z in columns 31-54 of {line[:54].decode()!r}") from None
    return Atoms(
        chain=columns(20, 22)[:, 0],
        segment=columns(72, 76)[:, 0],
        terminals=is_terminal.cumsum()[~is_terminal],
        residue=columns(17, 20)[:, 0],
        number=columns(22, 26)[:, 0],
        insertion_code=columns(26, 27)[:, 0],
        hetero=grid[:, 0] == ord("H"),
        name=columns(12, 16)[:, 0],
        alternative=columns(16, 17)[:, 0],
        points=points,
    )


def _has_point(line: bytes) -> bool:
    try:
        return bool([float(line[start : start + 8]) for start in (30, 38, 46)])
    except ValueError:
        return False


def _earliest(stated: list[str], layout: str) -> datetime.date | None:
    dates = []
    for value in stated:
        with contextlib.suppress(ValueError):
            dates.append(datetime.datetime.strptime(value.strip("'\""), layout).date())
    return min(dates, default=None)
