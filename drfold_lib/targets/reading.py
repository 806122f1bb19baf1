"""A file of targets, in any form that we read."""

import gzip
import os
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from drfold_lib.errors import InputError
from drfold_lib.targets.brackets import parse_brackets
from drfold_lib.targets.fasta import fasta_records
from drfold_lib.targets.sequences import parse_chains
from drfold_lib.targets.sheets import find_header, sheet_records
from drfold_lib.targets.target import Record, Target

MAX_LENGTH = 2000


def read_targets(path: Path, max_length: int = MAX_LENGTH) -> list[Target]:
    """Every record of a FASTA file or sheet. A bad one has a `problem`; a bad file is refused."""
    lines = read_text(path).split("\n")
    try:
        records = list(_distinct(_records(lines)))
    except InputError as error:
        raise InputError(f"{path}, {error}") from None
    if not records:
        raise InputError(
            f"{path}: no targets; give FASTA records (>name, then the sequence), "
            "or rows under a header with the columns id and sequence"
        )
    return [_checked(record, path, max_length) for record in records]


def read_text(path: Path) -> str:
    """A UTF-8 file, or its gzip, with every line ending in a newline."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            return file.read()
    except UnicodeDecodeError:
        raise InputError(
            f"{path}: not UTF-8 text; save it as UTF-8 (in a spreadsheet, CSV UTF-8), "
            "and end a gzip file's name in .gz"
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path}: not a complete gzip file; copy or compress it again") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None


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
        if record.problem:
            raise InputError(record.problem)
        target = Target(record.id, parse_chains(record.sequence))
        if target.length > max_length:
            raise InputError(
                f"{target.length} nt is longer than the limit of {max_length}; "
                "split the sequence or raise the setting max_length"
            )
        known = parse_brackets(record.structure, target.chains) if record.structure else None
        native = _beside(path, record.native) if record.native else None
    except InputError as error:
        return replace(target, problem=f"{path.name}, line {record.line}: {error}")
    return Target(record.id, target.chains, known, native)


def _beside(sheet: Path, cell: str) -> Path:
    path = (sheet.parent / os.path.expanduser(cell)).absolute()  # noqa: PTH111 (never raises)
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):  # noqa: PTH113 (never raises)
        raise InputError(f"cannot read the native {cell!r}; paths are relative to the sheet")
    return path
