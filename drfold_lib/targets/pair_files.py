"""A secondary structure in a CT, BPSEQ or dot-bracket file, for all of a target or a part."""

import re
from pathlib import Path

from drfold_lib.errors import InputError
from drfold_lib.targets.brackets import parse_brackets
from drfold_lib.targets.fasta import fasta_records
from drfold_lib.targets.sequences import parse_chains, same_letters
from drfold_lib.targets.text import located, read_text

#: A nucleotide's number, letter and partner's number. CT has its neighbours before the partner.
_ROW = re.compile(r"(\d{1,9}) ([A-Za-z])(?: -?\d+ \d+)? (-1|\d{1,9})(?: \d+)?")
_LETTERS = re.compile(r"[A-Za-z&\s]+")
_BRACKETS = re.compile(r"[()\[\]{}<>.,:_~&-]{3}")
_FORMATS = "give a CT, BPSEQ or dot-bracket file"


def read_pairs(path: Path, chains: tuple[str, ...]) -> tuple[int, ...]:
    """Each residue's partner, or -1, in the first structure of the file."""
    lines = read_text(path).split("\n")
    with located(path.name):
        rows = _rows(lines)
        return _of_rows(rows, "".join(chains)) if rows else _of_brackets(lines, chains)


def _rows(lines: list[str]) -> dict[int, tuple[str, int]]:
    """The letter and the partner of each numbered nucleotide, counted from 0."""
    rows: dict[int, tuple[str, int]] = {}
    last = 0
    for line, text in enumerate(lines, start=1):
        words = re.findall(r'[^\s,;|"]+', text)
        if row := _ROW.fullmatch(" ".join(words)):
            index = int(row[1]) - 1
            if index in rows:
                if index == next(iter(rows)):
                    break
                raise InputError(f"line {line}: nucleotide {row[1]} is listed twice; keep one")
            rows[index] = row[2], max(int(row[3]), 0) - 1
            last = len(words)
        elif rows and len(words) > 1 and words[0].isdigit() and len(words[1]) == 1:
            raise InputError(f"line {line}: expected {last} columns as above; mend or remove it")
    return rows


def _of_rows(rows: dict[int, tuple[str, int]], sequence: str) -> tuple[int, ...]:
    numbers = sorted(rows)
    letters = "".join(parse_chains("".join(rows[index][0] for index in numbers)))
    inside = numbers[0] >= 0 and numbers[-1] < len(sequence)
    if inside and same_letters(letters, "".join(sequence[index] for index in numbers)):
        shift = 0
    elif numbers[-1] - numbers[0] + 1 == len(numbers):
        shift = _place(letters, sequence) - numbers[0]
    else:
        raise InputError("its nucleotides differ from the sequence; number them as there, from 1")
    partners = [-1] * len(sequence)
    for index, (_, partner) in rows.items():
        if partner < 0:
            continue
        mutual = rows[partner][1] == index if partner in rows else True
        if partner == index or not mutual or not 0 <= partner + shift < len(sequence):
            raise InputError(
                f"nucleotide {index + 1} pairs with {partner + 1}, but not the other way round; "
                "mend that row"
            )
        if partners[partner + shift] not in (-1, index + shift):
            raise InputError(f"nucleotide {partner + 1} has two partners; keep one")
        partners[index + shift], partners[partner + shift] = partner + shift, index + shift
    return tuple(partners)


def _of_brackets(lines: list[str], chains: tuple[str, ...]) -> tuple[int, ...]:
    """A header and a sequence above the brackets are both optional."""
    texts = [text for line in lines if (text := line.strip()) and not text.startswith(("#", ";"))]
    start = next((k for k, text in enumerate(texts) if re.match(r">\s*\w", text)), -1)
    body = texts[start + 1 :]
    if body and not _LETTERS.fullmatch(body[0]):
        body = ["&".join(chains), *body]
    record = next(fasta_records([">", *body]))
    if not _BRACKETS.search(record.structure.replace("…", "...")):
        raise InputError(f"holds no secondary structure; {_FORMATS}")
    own, sequence = parse_chains(record.sequence), "".join(chains)
    start = _place("".join(own), sequence)
    part = parse_brackets(record.structure, own)
    moved = tuple(partner if partner < 0 else partner + start for partner in part)
    return (-1,) * start + moved + (-1,) * (len(sequence) - start - len(part))


def _place(part: str, sequence: str) -> int:
    """Where `part` starts in `sequence`."""
    starts = range(len(sequence) - len(part) + 1)
    found = [start for start in starts if same_letters(part, sequence[start : start + len(part)])]
    if not found:
        raise InputError(
            f"its {len(part)} nucleotides are not the target's sequence or a part of it; "
            "check that the file belongs to this target"
        )
    if len(found) > 1:
        raise InputError(
            f"its sequence fits the target at {found[0] + 1} and at {found[1] + 1}; "
            "give a structure for the whole target"
        )
    return found[0]
