"""A file of targets, in any form that we read."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from drfold_lib.errors import InputError
from drfold_lib.targets.cells import sequence_of, with_knowledge
from drfold_lib.targets.fasta import fasta_records
from drfold_lib.targets.sheets import find_header, note_unread_columns, sheet_records
from drfold_lib.targets.target import Record, Target
from drfold_lib.targets.text import located, read_text

MAX_LENGTH = 2000


def read_targets(path: Path, max_length: int = MAX_LENGTH) -> list[Target]:
    """Every record of a FASTA file or sheet. A bad one has a `problem`; a bad file is refused."""
    lines = read_text(path).split("\n")
    with located(path, ", "):
        records = list(_distinct(_records(lines)))
    if not records:
        raise InputError(
            f"{path}: no targets; give FASTA records (>name, then the sequence), "
            "or rows under a header with the columns id and sequence"
        )
    if header := find_header(lines):
        note_unread_columns(lines, *header)
    return [_checked(record, path, max_length) for record in records]


def _records(lines: list[str]) -> Iterator[Record]:
    if header := find_header(lines):
        yield from sheet_records(lines, *header)
    elif any(line.lstrip().startswith(">") for line in lines):
        yield from fasta_records(lines)


def _distinct(records: Iterator[Record]) -> Iterator[Record]:
    seen: dict[str, int] = {}
    for record in records:
        if not record.id:
            record = replace(record, id=f"(line {record.line})", problem="no id; add one")
        first = seen.setdefault(Target(record.id).folder, record.line)
        if first != record.line:
            raise InputError(
                f"line {record.line}: duplicate id {record.id!r}, first used on line {first}; "
                "rename one (in FASTA the id is the header's first word)"
            )
        yield record


def _checked(record: Record, path: Path, max_length: int) -> Target:
    target = Target(record.id)
    try:
        target = sequence_of(record)
        return with_knowledge(target, record, path.parent, max_length)
    except InputError as error:
        return replace(target, problem=f"{path.name}, line {record.line}: {error}")
