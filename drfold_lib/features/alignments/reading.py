"""A3M, A2M, aligned FASTA, Stockholm and Clustal, told apart by their content."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from drfold_lib.errors import InputError
from drfold_lib.features.alignments.alignment import GAP, Alignment, encode_rows
from drfold_lib.structure.nucleotides import CHAIN_SEPARATOR, decode
from drfold_lib.targets.text import located, read_lines

#: A row's name and its text.
Row = tuple[str, str]

#: Of a deeper alignment, evenly spaced rows are kept.
MAX_ROWS = 50_000
MAX_MEGABYTES = 400
_GAPS = "-._~"
_STRAY = re.compile(f"[^A-Za-z{re.escape(_GAPS)}]")
_NO_GAPS = str.maketrans("", "", _GAPS)
_NO_INSERTIONS = str.maketrans("", "", ".abcdefghijklmnopqrstuvwxyz")
#: HH-suite's annotations, and Infernal's, when they are written as records.
_ANNOTATIONS = ("ss_pred", "ss_conf", "ss_dssp", "sa_dssp", "ss_cons")
_CLUSTAL = re.compile(r"CLUSTAL|MUSCLE \(|PROBCONS|MSAPROBS|Kalign \(")


def read_alignment(path: Path, chains: tuple[str, ...]) -> Alignment:
    """The alignment in the columns of its row that has the sequence of the joined `chains`."""
    lines = [line.strip() for line in read_lines(path, MAX_MEGABYTES)]
    with located(path):
        return parse_alignment(lines, "".join(chains))


def parse_alignment(lines: list[str], query: str) -> Alignment:
    """Of several Stockholm alignments, the first that holds `query`."""
    stockholm = any(re.match(r"#\s*STOCKHOLM", line, re.IGNORECASE) for line in lines[:1000])
    clustal = next((k + 1 for k, line in enumerate(lines[:100]) if _CLUSTAL.match(line)), 0)
    if stockholm:
        found = list(stockholm_rows(lines))
    else:
        found = [_clustal_rows(lines, clustal) if clustal else _fasta_rows(lines)]
    if not found or not found[0]:
        raise InputError("no aligned sequences; give A3M, A2M, aligned FASTA, Stockholm or Clustal")
    for rows in found:
        rows = [(name, _checked(name, text)) for name, text in rows]
        for index, (_, text) in enumerate(rows):
            if len(text) >= len(query) and _sequence(text, len(query)) == query:
                ordered = [rows.pop(index), *rows[:: len(rows) // MAX_ROWS + 1]]
                return _project(ordered, insertions=not (stockholm or clustal))
    raise InputError(_mismatch(found[0][0][0], _checked(*found[0][0]), query))


def a3m_text(alignment: Alignment) -> str:
    """The rows, numbered. A gap stands for an unknown nucleotide too, except in the query."""
    query, *others = map(decode, alignment.rows)
    records = (f">hit{n}\n{row.replace('N', '-')}\n" for n, row in enumerate(others, start=1))
    return f">query\n{query}\n" + "".join(records)


def stockholm_rows(lines: Iterable[str]) -> Iterator[list[Row]]:
    """The rows of each alignment, with their blocks joined."""
    pieces: dict[str, list[str]] | None = None
    for number, line in enumerate(lines, start=1):
        fields = line.split()
        if pieces is None:
            pieces = {} if re.match(r"#\s*STOCKHOLM", line, re.IGNORECASE) else None
        elif line.startswith("//"):
            yield [(name, "".join(parts)) for name, parts in pieces.items()]
            pieces = None
        elif fields and not line.startswith("#"):
            if len(fields) != 2:
                raise InputError(f"line {number} is not a name and its aligned sequence")
            pieces.setdefault(fields[0], []).append(fields[1])
    if pieces:
        raise InputError("the Stockholm alignment does not end in //; the file may be cut short")


def _clustal_rows(lines: list[str], start: int) -> list[Row]:
    """A count may end a line, and marks of conservation may end a block."""
    pieces: dict[str, list[str]] = {}
    for number, line in enumerate(lines[start:], start=start + 1):
        if line.strip("*:. \t") and not line.startswith("#"):
            name, *fields = line.split()
            if len(fields) != 1 + "".join(fields[1:2]).isdecimal():
                raise InputError(f"line {number} is not a name and its aligned sequence")
            pieces.setdefault(name, []).append(fields[0])
    return [(name, "".join(parts)) for name, parts in pieces.items()]


def _fasta_rows(lines: list[str]) -> list[Row]:
    records: list[tuple[str, list[str]]] = []
    for line in lines:
        if line.startswith(">"):
            records.append((next(iter(line[1:].split()), ""), []))
        elif records and not line.startswith(("#", ";")):
            records[-1][1].append("".join(line.split()))
    return [(name, "".join(parts)) for name, parts in records if name.lower() not in _ANNOTATIONS]


def _checked(name: str, text: str) -> str:
    text = text.replace(CHAIN_SEPARATOR, "").rstrip("*\0")
    if stray := _STRAY.search(text):
        raise InputError(f"the row {name!r} has {stray.group()!r}; rows hold letters and gaps only")
    return text


def _sequence(text: str, length: int | None = None) -> str:
    """The row's residues; nothing if there are not `length` of them."""
    letters = text.translate(_NO_GAPS)
    return decode(encode_rows([letters])[0]) if length in (None, len(letters)) else ""


def _project(rows: list[Row], insertions: bool) -> Alignment:
    """The columns of the first row's residues. Rows of unequal length mark their insertions."""
    texts = [text for _, text in rows]
    query = texts[0]
    matched = np.ones(len(query), dtype=bool)
    if insertions and len(set(map(len, texts))) > 1:
        matched = np.array([not (mark.islower() or mark == ".") for mark in query])
        texts = [text.translate(_NO_INSERTIONS) for text in texts]
    for (name, _), text in zip(rows, texts, strict=True):
        if len(text) != len(texts[0]):
            raise InputError(
                f"the row {name!r} has {len(text)} columns and the query has {len(texts[0])}; "
                "align the sequences, and in A3M write only insertions in lower case"
            )
    own = np.array([mark.isalpha() for mark in query])
    codes = np.full((len(rows), own.sum()), GAP, dtype=np.uint8)
    codes[:, matched[own]] = encode_rows(texts)[:, own[matched]]
    codes[0] = encode_rows([query])[0, own]
    return Alignment(codes[np.r_[True, (codes[1:] != GAP).any(1)]])


def _mismatch(name: str, text: str, query: str) -> str:
    first = _sequence(text)
    if len(first) != len(query):
        fault = f"has {len(first)} nt, not {len(query)}"
    else:
        place = next(k for k in range(len(query)) if first[k] != query[k])
        fault = f"has {first[place]} at position {place + 1}, not {query[place]}"
    return (
        f"no row has the target's sequence (the first, {name!r}, {fault}); "
        "give an alignment that includes the target"
    )
