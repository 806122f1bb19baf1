"""RNAs whose base pairs are known and whose shape is not. They teach pairing beyond the wwPDB."""

import gzip
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from jaxtyping import Int

from drfold_lib.errors import InputError
from drfold_lib.features.secondary import predict_pairs
from drfold_lib.structure.nucleotides import CAN_PAIR, UNKNOWN, decode, encode
from drfold_lib.structure.pairs import stems
from drfold_lib.targets.brackets import parse_brackets
from drfold_lib.training.dataset import Example, Unit

Pairing = tuple[Int[np.ndarray, " res"], Int[np.ndarray, " res"]]

_MIN_LENGTH, _MAX_LENGTH = 20, 260
_MIN_PAIRED, _MAX_UNKNOWN = 0.3, 0.02
#: Most members that are kept of an alignment's family, and of a table's group of like RNAs.
_FAMILY_MEMBERS, _GROUP_MEMBERS = 14, 5
#: A table's RNAs are alike if they have the same order of stems and lengths within this factor.
_LIKE_LENGTH = 1.25
#: Shorter stems do not count towards that order.
_MIN_STEM = 4
#: So many times as many are kept of a group with a pseudoknot, which ViennaRNA cannot teach.
_KNOTTED_FACTOR = 4


def read_pairings(path: Path, seed: int) -> list[tuple[Unit, float]]:
    """Units without coordinates, and their weights, from Stockholm alignments or a table."""
    rng = np.random.default_rng(seed)
    stockholm = ".sto" in path.suffixes
    groups, most = (
        (_families(path), _FAMILY_MEMBERS) if stockholm else (_groups(path), _GROUP_MEMBERS)
    )
    found = []
    for group in filter(None, groups):
        count = most * (_KNOTTED_FACTOR if _knotted(group[0][1]) else 1)
        kept = [group[k] for k in rng.permutation(len(group))[:count]]
        for letters, partners in kept:
            absent = np.full((len(letters), 3, 3), np.nan)
            weight = (len(kept) * most) ** -0.5
            found.append((Unit("", letters, np.zeros_like(letters), absent, partners), weight))
    return found


def pairing_example(index: int, unit: Unit, weight: float) -> Example:
    predicted = predict_pairs((decode(unit.letters),))
    return Example(index, np.arange(len(unit.letters)), unit.letters, unit.chain, predicted, weight)


def _families(path: Path) -> Iterator[list[Pairing]]:
    """Each member with those of its family's consensus pairs that it can form."""
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", encoding="latin-1") as file:
        records = re.split(r"^//.*$", file.read(), flags=re.MULTILINE)
    for record in records:
        marks = "".join(re.findall(r"^#=GC\s+SS_cons\s+(\S+)", record, re.MULTILINE))
        rows: dict[str, str] = defaultdict(str)
        for name, piece in re.findall(r"^([^#\s]\S*)[ \t]+(\S+)", record, re.MULTILINE):
            rows[name] += piece
        yield _pairings([(row, marks) for row in rows.values()])


def _groups(path: Path) -> Iterator[list[Pairing]]:
    """A table has no families, and thousands of some kinds of RNA."""
    try:
        table = pd.read_csv(path, sep="\t", usecols=["sequence", "structure"], dtype=str).dropna()
    except ValueError as error:
        raise InputError(f"{path}: give the columns sequence and structure ({error})") from error
    table = table[table["sequence"].str.len() <= _MAX_LENGTH].drop_duplicates("sequence")
    groups = defaultdict(list)
    for letters, partners in _pairings(
        list(zip(table["sequence"], table["structure"], strict=True))
    ):
        size = int(np.log(len(letters)) / np.log(_LIKE_LENGTH))
        groups[size, _stem_order(partners)].append((letters, partners))
    yield from groups.values()


def _pairings(rows: list[tuple[str, str]]) -> list[Pairing]:
    """Rows may have gaps. Those that are unreadable or hardly paired are left out."""
    found, parsed = [], {}
    for row, marks in rows:
        if marks not in parsed:
            try:
                parsed[marks] = np.array(parse_brackets(marks, (row,)))
            except InputError:
                continue
        columns = np.flatnonzero(np.strings.isalpha(np.array(list(row))))
        if len(row) != len(parsed[marks]) or not _MIN_LENGTH <= len(columns) <= _MAX_LENGTH:
            continue
        letters = encode(row.upper().replace("T", "U"))[columns]
        place = np.full(len(row) + 1, -1)
        place[columns] = own = np.arange(len(columns))
        partners = place[parsed[marks][columns]]
        formed = (partners >= 0) & CAN_PAIR[letters, letters[partners]] & (abs(partners - own) > 2)
        if formed.mean() >= _MIN_PAIRED and (letters == UNKNOWN).mean() <= _MAX_UNKNOWN:
            found.append((letters, np.where(formed, partners, -1)))
    return found


def _stem_order(partners: Int[np.ndarray, " res"]) -> tuple[int, ...]:
    """The strands of the longer stems from 5' to 3', each as the number of its stem."""
    firsts = np.array([stem[0] for stem in stems(partners) if len(stem) >= _MIN_STEM], int)
    return tuple(np.argsort(np.r_[firsts, partners[firsts]]) % max(len(firsts), 1))


def _knotted(partners: Int[np.ndarray, " res"]) -> bool:
    i = np.flatnonzero(partners > np.arange(len(partners)))
    j = partners[i]
    return bool(((i[:, None] < i) & (i < j[:, None]) & (j[:, None] < j)).any())
