"""A secondary structure in a CT, BPSEQ or dot-bracket file, for all of a target or its parts."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from drfold_lib.errors import InputError
from drfold_lib.targets.brackets import marks_of, partners_of
from drfold_lib.targets.fasta import fasta_records
from drfold_lib.targets.sequences import find_part, parse_chains, same_letters
from drfold_lib.targets.text import located, read_lines

#: A nucleotide's number, letter and partner's number. CT has its neighbours before the partner and
#: another number after it, and UNAFold adds the two nucleotides that it stacks on.
_ROW = re.compile(r"(\d{1,9}) ([A-Za-z])(?: (-1|\d{1,9})| -?\d+ \d+ (-1|\d{1,9})(?: -?\d+){0,3})")
#: Not the next block's length and name.
_BROKEN_ROW = re.compile(r"\d+ ([ACGUTN]|\S .*)", re.IGNORECASE)
#: The letter and the partner of each numbered nucleotide, counted from 0.
_Rows = dict[int, tuple[str, int]]


def read_pairs(path: Path, chains: tuple[str, ...]) -> tuple[int, ...]:
    """Each residue's partner, or -1, in the first structure that the file gives for it."""
    lines = read_lines(path)
    partners = [-1] * sum(map(len, chains))
    with located(path.name):
        blocks = _blocks(lines)
        for index, partner in _of_blocks(blocks, chains) if blocks else _of_brackets(lines, chains):
            partners[index] = partner
    return tuple(partners)


def _blocks(lines: list[str]) -> list[_Rows]:
    """A new one starts wherever the first number comes again."""
    blocks: list[_Rows] = []
    columns = 0
    for line, text in enumerate(lines, start=1):
        words = re.findall(r'[^\s,;|"]+', text[:200])
        if row := _ROW.fullmatch(" ".join(words)):
            index = int(row[1]) - 1
            if not blocks or index == next(iter(blocks[-1])):
                blocks.append({})
                columns = len(words)
            if index in blocks[-1]:
                raise InputError(f"line {line}: nucleotide {row[1]} is listed twice; keep one")
            blocks[-1][index] = row[2], max(int(row[3] or row[4]), 0) - 1
        elif blocks and _BROKEN_ROW.fullmatch(" ".join(words)):
            raise InputError(f"line {line}: expected {columns} columns as above; mend it")
    return blocks


def _of_blocks(blocks: list[_Rows], chains: tuple[str, ...]) -> Iterator[tuple[int, int]]:
    sequence, taken = "".join(chains), set[int]()
    for rows in blocks:
        if len(taken) == len(sequence):
            break
        numbers = sorted(rows)
        letters = "".join(parse_chains("".join(rows[index][0] for index in numbers).upper()))
        own = "".join(sequence[index : index + 1] for index in numbers)
        strand = _free_strand(letters, chains, taken) if len(blocks) > 1 else None
        if strand is None and same_letters(letters, own):
            shift = 0
        elif numbers[-1] - numbers[0] + 1 == len(numbers):
            shift = (find_part(letters, sequence) if strand is None else strand) - numbers[0]
        else:
            raise InputError("its nucleotides differ from the sequence; number them as there")
        if taken.isdisjoint(places := [index + shift for index in numbers]):
            pairs = _mutual(rows, range(-shift, len(sequence) - shift))
            yield from ((index + shift, partner + shift) for index, partner in pairs.items())
            taken.update(places, (index + shift for index in pairs))


def _mutual(rows: _Rows, possible: range) -> dict[int, int]:
    """Both ends of each pair, of which the file may list one."""
    pairs: dict[int, int] = {}
    for index, partner in ((index, row[1]) for index, row in rows.items() if row[1] >= 0):
        if (
            partner == index
            or partner not in possible
            or rows.get(partner, ("", index))[1] != index
        ):
            raise InputError(
                f"nucleotide {index + 1} pairs with {partner + 1}, but not the other way round; "
                "mend that row"
            )
        if pairs.setdefault(partner, index) != index:
            raise InputError(f"nucleotide {partner + 1} has two partners; keep one")
        pairs[index] = partner
    return pairs


def _of_brackets(lines: list[str], chains: tuple[str, ...]) -> Iterator[tuple[int, int]]:
    """Headers and sequences are optional. A pair may open in one record and close in the next."""
    headed = any(re.match(r"\s*>\s*\w", line) for line in lines)
    records = list(fasta_records(lines, bare=None if headed else ""))
    sequence, marks, places = "".join(chains), "", list[int]()
    for record in records:
        if len(places) == len(sequence):
            break
        if record.problem or not record.structure:
            fault = "holds no secondary structure; give a CT, BPSEQ or dot-bracket file"
            raise InputError(f"line {record.line}: {record.problem or fault}")
        own = parse_chains(record.sequence) if record.sequence else chains
        letters = "".join(own)
        start = _free_strand(letters, chains, set(places)) if len(records) > 1 else None
        start = find_part(letters, sequence) if start is None else start
        if set(places).isdisjoint(part := range(start, start + len(letters))):
            marks += marks_of(record.structure, own)
            places += part
    for index, partner in zip(places, partners_of(marks), strict=True):
        yield index, partner if partner < 0 else places[partner]


def _free_strand(letters: str, chains: tuple[str, ...], taken: set[int]) -> int | None:
    """Where the first chain of these letters starts that has no structure yet."""
    starts = zip(itertools.accumulate(map(len, chains), initial=0), chains, strict=False)
    return next((k for k, chain in starts if k not in taken and same_letters(letters, chain)), None)
