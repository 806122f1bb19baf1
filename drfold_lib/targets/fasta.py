"""FASTA and GenBank records, in which a dot-bracket line may follow a sequence."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from drfold_lib.errors import InputError
from drfold_lib.targets.sequences import BACKWARDS, FORWARDS
from drfold_lib.targets.target import Record

#: Comments, and the end of a GenBank record.
_SKIPPED = (";", "#", "//")
_NUCLEOTIDES = re.compile(r"[ACGUTN&\s]{4,}|[53]['′’].{0,3}[ACGUT]{4}.*", re.IGNORECASE)
_MODIFICATION = re.compile(r"[(\[][\w,'.+-]*[A-Z]\w*[)\]]")
_MARKS = re.compile(r"[()\[\]{}<>.,:_~&-]*")


@dataclass
class _Draft:
    line: int
    header: str
    sequence: list[str] = field(default_factory=list)
    structure: list[str] = field(default_factory=list)
    #: How many more `<` than `>` the structure has so far.
    angles: int = 0
    comments: list[str] = field(default_factory=list)
    #: Whether GenBank's first line says so.
    circular: bool = False

    def add(self, text: str) -> None:
        if self.structure or self._starts_structure(text):
            self.structure.append(text)
            self.angles += text.count("<") - text.count(">")
        else:
            self.sequence.append(text)

    def continues_with(self, text: str) -> bool:
        """Whether a line that starts with `>` belongs to the structure."""
        if self.structure:
            return self.angles != 0 and _MARKS.fullmatch(text[1:2]) is not None
        return len(text) > 2 and _MARKS.fullmatch(text) is not None

    def record(self) -> Record:
        name = next(iter(self.header.split()), "")
        problem = f"the header says 3' to 5'; {FORWARDS}" if BACKWARDS.search(self.header) else ""
        if any(map(BACKWARDS.search, self.comments)):
            problem = problem or f"a comment says 3' to 5'; {FORWARDS}"
        sequence, structure = "\n".join(self.sequence), "\n".join(self.structure)
        record = Record(self.line, name, sequence, structure, problem=problem)
        if self.circular:
            return replace(record, circular="yes", note="a ring, as its LOCUS line says")
        return record

    def _starts_structure(self, text: str) -> bool:
        """Dots among nucleotides are an alignment's gaps, and X is an unknown nucleotide."""
        if text in "&:":
            return False
        if not text.strip("xX&: "):
            first = next(iter(self.sequence), "N" * (len(text) + 1))
            return len(text) >= len(first) or text.islower()
        if text.isalpha():
            return False
        rest = _MODIFICATION.sub("", text[:10_000])
        if re.search(r"[()\[\]{}<>]", rest):
            return 4 * len(re.findall("[CGUT]", rest)) < len(rest)
        return re.fullmatch(r"[.…x&:+|\s]+(\s[-\d.]+)?", rest, re.IGNORECASE) is not None


def is_header(line: str) -> bool:
    return line.lstrip().startswith((">", "LOCUS "))


def fasta_records(lines: list[str], bare: str | None = None) -> Iterator[Record]:
    """A title may stand above the first record; or with `bare`, a record of that name."""
    draft = None if bare is None else _Draft(1, bare)
    annotation = False
    for number, text in enumerate(map(str.strip, lines), start=1):
        if text.startswith(_SKIPPED):
            # In MODOMICS, # and ; are guanosines.
            if draft and re.fullmatch(r"[#;][ACGU]\S{9,}", text) and text.isupper():
                raise InputError(
                    f"line {number}: a comment or nucleotides? join it to the last line"
                )
            if draft:
                draft.comments.append(text)
        elif is_header(text) and not (draft and draft.continues_with(text)):
            if draft:
                yield draft.record()
            annotation = text[0] != ">"
            draft = _Draft(number, text.removeprefix("LOCUS" if annotation else ">"))
            draft.circular = annotation and "circular" in text.lower().split()[2:]
        elif annotation or text == "ORIGIN":
            annotation = not text.startswith("ORIGIN")
        elif draft and text:
            draft.add(text)
        elif _NUCLEOTIDES.fullmatch(text):
            raise InputError(f"line {number}: a sequence has no header; put >name above it")
    if draft:
        yield draft.record()
