"""FASTA, in which a dot-bracket line may follow a sequence."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from drfold_lib.errors import InputError
from drfold_lib.targets.target import Record

_COMMENTS = (";", "#")
_BRACKET = re.compile(r"[()\[\]{}<>]")
_DOTS = re.compile(r"[&\s]*[.…][.…&\s]*")
_STRUCTURE = re.compile(r"[()\[\]{}<>.,:_~&-]+")
_NUCLEOTIDES = re.compile(r"[ACGUTN&\s]{4,}", re.IGNORECASE)


@dataclass
class _Draft:
    line: int
    header: str
    sequence: list[str] = field(default_factory=list)
    structure: list[str] = field(default_factory=list)
    #: How many `<` still wait for their `>`.
    angles: int = 0

    def add(self, text: str) -> None:
        if self.structure or (self.sequence and _starts_structure(text)):
            self.structure.append(text)
            self.angles += text.count("<") - text.count(">")
        else:
            self.sequence.append(text)

    def continues_with(self, text: str) -> bool:
        """Whether a line that starts with `>` is the rest of a wrapped structure."""
        return self.angles > 0 and _STRUCTURE.match(text[1:2] or ">") is not None

    def record(self) -> Record:
        name = next(iter(self.header.split()), "")
        return Record(self.line, name, "".join(self.sequence), " ".join(self.structure))


def fasta_records(lines: list[str]) -> Iterator[Record]:
    """The records of a file's lines. A title may stand above the first."""
    draft = None
    for number, line in enumerate(lines, start=1):
        # Files that were joined end to end keep their byte-order marks.
        text = line.replace("\ufeff", "").strip()
        if not text or text.startswith(_COMMENTS):
            continue
        if text.startswith(">") and not (draft and draft.continues_with(text)):
            if draft:
                yield draft.record()
            draft = _Draft(number, text[1:])
        elif draft:
            draft.add(text)
        elif _NUCLEOTIDES.fullmatch(text):
            raise InputError(f"line {number}: a sequence has no header; put >name above it")
    if draft:
        yield draft.record()


def _starts_structure(text: str) -> bool:
    # Dots among nucleotides are an alignment's gaps, so letters count only beside brackets.
    return bool(_BRACKET.search(text) or _DOTS.fullmatch(text))
