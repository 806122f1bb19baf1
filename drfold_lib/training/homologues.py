"""Members of a sequence family, threaded onto the family's known structures."""

import gzip
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from Bio.Align import PairwiseAligner
from Bio.SeqIO.FastaIO import SimpleFastaParser
from jaxtyping import Int, UInt8

from drfold_lib.errors import InputError
from drfold_lib.features.alignments.alignment import encode_rows
from drfold_lib.features.alignments.reading import stockholm_rows
from drfold_lib.structure.nucleotides import CAN_PAIR, decode, encode
from drfold_lib.targets.text import located
from drfold_lib.training.dataset import Unit
from drfold_lib.training.variants import partners_within

#: Stockholm, and aligned FASTA.
_PATTERNS = ("*.sto", "*.sto.gz", "*.afa", "*.faclean")
_WORD = 10
_MIN_LENGTH, _MAX_LENGTH = 28, 450
#: Members of a family that are compared with the units, and that are threaded.
_MAX_PROBES, _MAX_MEMBERS = 400, 160
#: Fewer are threaded of a long RNA, whose pairs take longer to predict.
_MAX_RESIDUES = 14_000
#: Least alignment score, for each residue of the member, that puts a unit in its family.
_MIN_SCORE = 0.45
_MIN_COVERAGE, _MIN_KEPT_PAIRS = 0.65, 0.85
_ALIGNER = PairwiseAligner(
    mode="local", match_score=1, mismatch_score=-0.7, open_gap_score=-2.5, extend_gap_score=-0.2
)


@dataclass(frozen=True, eq=False)
class Homologue:
    unit: int
    #: The unit's residue for each of `letters`, or -1.
    source: Int[np.ndarray, " res"]
    letters: Int[np.ndarray, " res"]
    #: The family's alignment, and the column of each of `letters` in it.
    family: UInt8[np.ndarray, "row column"]
    columns: Int[np.ndarray, " res"]


def family_files(folder: Path) -> list[Path]:
    files = sorted(path for pattern in _PATTERNS for path in folder.rglob(pattern))
    if not files:
        raise InputError(f"{folder}: no alignments; give a folder of {', '.join(_PATTERNS)} files")
    return files


def thread_families(folder: Path, units: list[Unit], seed: int) -> Iterator[list[Homologue]]:
    """For each alignment in `folder` that matches a unit, its threaded members."""
    index: dict[str, set[int]] = defaultdict(set)
    for number, unit in enumerate(units):
        if _MIN_LENGTH <= len(unit.letters) <= _MAX_LENGTH:
            for word in _words(decode(unit.letters)):
                index[word].add(number)
    rng = np.random.default_rng(seed)
    for rows in (rows for path in family_files(folder) for rows in _read_families(path)):
        # The first row is often that of a structure.
        drawn = np.r_[0, 1 + rng.permutation(len(rows) - 1)][:_MAX_PROBES]
        members = [_member(rows[k]) for k in drawn]
        members = [m for m in members if _MIN_LENGTH <= len(m[0]) <= _MAX_LENGTH]
        anchors = _anchor(members, len(rows[0]), units, index)
        if not anchors:
            continue
        family = encode_rows(rows)
        most = min(_MAX_MEMBERS, _MAX_RESIDUES // len(members[0][0]))
        threaded = [_thread(*member, family, anchors, units) for member in members]
        if found := [homologue for homologue in threaded if homologue is not None]:
            yield found[:most]


def _read_families(path: Path) -> Iterator[list[str]]:
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", encoding="latin-1") as lines, located(path):
        for rows in (
            stockholm_rows(lines) if ".sto" in path.suffixes else [[*SimpleFastaParser(lines)]]
        ):
            if len({len(row) for _, row in rows}) != 1:
                raise InputError("an alignment has no rows, or rows of unequal length")
            yield [row.upper().replace("T", "U") for _, row in rows]


def _member(row: str) -> tuple[Int[np.ndarray, " res"], Int[np.ndarray, " res"]]:
    """Its letters, and the alignment's column of each."""
    columns = np.flatnonzero(np.strings.isalpha(np.array(list(row))))
    return encode(row)[columns], columns


def _words(sequence: str) -> set[str]:
    return {sequence[k : k + _WORD] for k in range(len(sequence) - _WORD + 1)}


def _anchor(
    members: list[tuple[np.ndarray, np.ndarray]],
    width: int,
    units: list[Unit],
    index: dict[str, set[int]],
) -> dict[int, Int[np.ndarray, " column"]]:
    """For each unit of this family, its residue in each column, by way of its nearest member."""
    nearest: dict[int, tuple[int, int]] = {}
    for row, (letters, _) in enumerate(members):
        shared = Counter(unit for word in _words(decode(letters)) for unit in index.get(word, ()))
        for unit, count in shared.items():
            if count >= max(5, len(letters) / 25):
                nearest[unit] = max(nearest.get(unit, (0, 0)), (count, row))
    anchors = {}
    for unit, (_, row) in sorted(nearest.items()):
        letters, columns = members[row]
        alignment = _ALIGNER.align(decode(letters), decode(units[unit].letters))[0]
        if alignment.score >= _MIN_SCORE * len(letters):
            own, other = alignment.indices[:, (alignment.indices >= 0).all(0)]
            anchors[unit] = np.full(width, -1)
            anchors[unit][columns[own]] = other
    return anchors


def _thread(
    letters: np.ndarray,
    columns: np.ndarray,
    family: np.ndarray,
    anchors: dict[int, np.ndarray],
    units: list[Unit],
) -> Homologue | None:
    """The member on the unit that needs the fewest insertions and deletions, if any fits."""
    best, most = None, _MIN_COVERAGE
    for unit, anchor in anchors.items():
        source = anchor[columns]
        partners = partners_within(units[unit], source)
        paired = partners >= 0
        if (
            paired.mean() < 0.25
            or CAN_PAIR[letters, letters[partners]][paired].mean() < _MIN_KEPT_PAIRS
        ):
            continue
        # Beside an insertion or a deletion, the unit's coordinates do not hold.
        jump = (np.diff(source) != 1) & (np.diff(np.maximum.accumulate(source)) > 0)
        jump &= np.maximum.accumulate(source)[:-1] >= 0
        source = np.where((np.r_[False, jump] | np.r_[jump, False]) & ~paired, -1, source)
        if (coverage := (source >= 0).mean()) > most:
            best, most = Homologue(unit, source, letters, family, columns), coverage
    return best
