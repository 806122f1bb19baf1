"""A file of targets, in any form that we read."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from drfold_lib.errors import InputError
from drfold_lib.targets.cells import sequence_of, with_knowledge
from drfold_lib.targets.delimited import title_lines
from drfold_lib.targets.fasta import fasta_records, is_header
from drfold_lib.targets.jobs import as_complex, job_records
from drfold_lib.targets.sequences import BACKWARDS, FORWARDS, NARROWEST_WRAP
from drfold_lib.targets.sheets import SHEET, sheet_records
from drfold_lib.targets.target import Record, Target, folder_name
from drfold_lib.targets.text import located, read_lines

MAX_LENGTH = 2000
MAX_TARGETS, MAX_MEGABYTES = 500_000, 200
_FORMS = (
    "give FASTA records (>name, then the sequence), "
    "or rows under a header with the columns id and sequence"
)


def read_targets(path: Path, max_length: int = MAX_LENGTH) -> list[Target]:
    """Every record of FASTA, a sheet or a job. A bad one has a `problem`; a bad file is refused."""
    lines = target_lines(path)
    name = Path(path.name.removesuffix(".gz"))
    with located(path, ", "):
        records = list(itertools.islice(_records(lines, name), MAX_TARGETS + 1))
    if not records:
        raise InputError(f"{path}: no targets; {_FORMS}")
    if len(records) > MAX_TARGETS:
        raise InputError(f"{path}: has more than the limit of {MAX_TARGETS:,} targets; split it")
    with located(path, ", "):
        records = list(_distinct(as_complex(records, name.stem)))
    return [_checked(record, path, max_length) for record in records]


def typed_target(sequence: str, max_length: int) -> Target:
    """The target of a sequence on the command line."""
    record = Record(0, "sequence", sequence)
    with located("--sequence"):
        return with_knowledge(sequence_of(record), record, Path(), max_length)


def target_lines(path: Path) -> list[str]:
    return read_lines(path, MAX_MEGABYTES, SHEET.find_header)


def _records(lines: list[str], name: Path) -> Iterable[Record]:
    is_json = bool(re.match(r'\s*\[?\s*\{\s*"', "".join(line[:100] for line in lines[:100])))
    if is_json or name.suffix.lower() in (".json", ".yaml", ".yml") or "sequences:" in lines[:100]:
        return job_records("\n".join(lines), name.stem, is_json or name.suffix.lower() == ".json")
    if table := SHEET.read(lines):
        return sheet_records(table)
    if not any(map(is_header, lines)):
        return filter(_is_one_sequence, fasta_records(lines, bare=name.stem.replace(" ", "_")))
    for number, line in enumerate(title_lines(lines), start=1):
        if BACKWARDS.search(line):
            raise InputError(f"line {number}: the title says 3' to 5'; {FORWARDS}")
        if SHEET.resembles_header(line):
            raise InputError(f"line {number}: a sheet's header lacks a column; {_FORMS}")
    return fasta_records(lines)


def _is_one_sequence(record: Record) -> bool:
    """Whether the text of a file with no header is a sequence, and neither a list nor a table."""
    lines = record.sequence.split("\n")
    first = re.sub(r"^\d+\s", "", lines[0]).split()[:1]
    letters = re.sub("[^A-Za-z]", "", "".join(first)[:1000])
    nucleotides = 2 * len(re.findall("[ACGUT]", letters.upper())) >= len(letters)
    wrapped = {*map(len, lines[:-1])} == {len(lines[0])} and len(lines[0]) > len(lines[-1])
    marked = all(re.match(r"\d+\s|[53]['′’]", line) for line in lines)
    whole = len(lines) == 1 or marked or (wrapped and len(lines[0]) >= NARROWEST_WRAP)
    return bool(first) and nucleotides and whole and not re.search("[,;\t]", lines[0])


def _distinct(records: list[Record]) -> Iterator[Record]:
    seen: dict[str, int] = {}
    for record in records:
        if not record.id:
            record = replace(record, id=f"(line {record.line})", problem="no id; add one")
        first = seen.setdefault(folder_name(record.id), record.line)
        if first != record.line:
            raise InputError(
                f"{record.unit} {record.line}: duplicate id {record.id!r}, "
                f"first used on {record.unit} {first}; "
                "rename one (in FASTA the id is the header's first word), or join chains with &"
            )
        yield record


def _checked(record: Record, path: Path, max_length: int) -> Target:
    target = Target(record.id)
    try:
        target = sequence_of(record)
        return with_knowledge(target, record, path.parent, max_length)
    except InputError as error:
        return replace(target, problem=f"{path.name}, {record.unit} {record.line}: {error}")
