"""Sequences as people type them."""

import itertools
import re
from collections.abc import Iterable

from drfold_lib.errors import InputError
from drfold_lib.structure.model import CHAIN_NAMES
from drfold_lib.structure.nucleotides import CHAIN_SEPARATOR
from drfold_lib.targets.modifications import with_parents

#: How a heading or a remark says that a sequence is written backwards.
BACKWARDS = re.compile(
    r"(?<![a-z\d])3(['′’]?[\s_-]?(to|→|>)[\s_-]?5|['′’]\s?[-–—]*>?\s?5|[-–—]5(?=['′’]))(?![a-z\d])"
    r"(?!['′’]?[\s-]?(exo|link|phosphodi|cyclic|UTR))",
    re.IGNORECASE,
)
FORWARDS = "write it from 5' to 3'"
#: IUPAC's codes for one of several nucleotides, and X, which some databases use for N.
_AMBIGUOUS = "RYSWKMBDHVX"
_TO_RNA = str.maketrans({"T": "U"} | dict.fromkeys(_AMBIGUOUS, "N"))
_STRAY = re.compile(f"[^ACGUTN{_AMBIGUOUS}{CHAIN_SEPARATOR}]")
_COMPLEMENTS = str.maketrans("ACGU", "UGCA")
#: GenBank writes blocks of this many nucleotides.
_BLOCK = 10
#: No program wraps a sequence narrower.
NARROWEST_WRAP = 50
_NAMED_IN_NOTE = 12


def parse_chains(text: str) -> tuple[str, ...]:
    return parse_sequence(text)[0]


def parse_sequence(text: str) -> tuple[tuple[str, ...], str]:
    """The chains of `text` in the letters ACGUN, and a note of how they differ from the text."""
    if not text.strip():
        raise InputError("the sequence is empty; add one or remove the record")
    if re.fullmatch("[ACGU]+", text):
        return (text,), ""
    _check_not_protein(text)
    spaced, modified = with_parents(CHAIN_SEPARATOR.join(map(_without_numbers, _strands(text))))
    written = "".join(spaced.split())
    _check_letters(written, bool(modified))
    words = [] if CHAIN_SEPARATOR in spaced else spaced.split()
    if len(words) > 1:
        _check_one_strand(spaced.upper().translate(_TO_RNA))
    chains = tuple(written.upper().translate(_TO_RNA).split(CHAIN_SEPARATOR))
    if not all(chains):
        raise InputError(f"a chain is empty; put {CHAIN_SEPARATOR} only between two sequences")
    if len(chains) > len(CHAIN_NAMES):
        raise InputError(f"there are {len(chains)} chains; give at most {len(CHAIN_NAMES)}")
    notes = list(_notes(written.upper(), modified))
    if len(words) == 2 and max(map(len, words)) < NARROWEST_WRAP:
        notes.append(f"its two pieces are one chain; {CHAIN_SEPARATOR} would make them two")
    return chains, "; ".join(notes)


def same_letters(first: str, second: str) -> bool:
    """Whether two sequences agree wherever both are known."""
    pairs = zip(first, second, strict=False)
    return len(first) == len(second) and all(a == b or "N" in (a, b) for a, b in pairs)


def find_part(part: str, whole: str) -> int:
    """Where the shorter of a file's and a target's sequence starts in the longer."""
    pattern = "".join("." if letter == "N" else f"[{letter}N]" for letter in part[: len(whole) + 1])
    found = [each.start() for each in itertools.islice(re.finditer(f"(?={pattern})", whole), 2)]
    if not found:
        raise InputError(
            "its nucleotides are not the target's sequence or a part of it; "
            "check that the file belongs to this target"
        )
    if len(found) > 1:
        raise InputError(
            f"its sequence fits at {found[0] + 1} and at {found[1] + 1}; "
            "give a file for the whole target, or a record for each strand"
        )
    return found[0]


def _strands(text: str) -> list[str]:
    """Split at `&`, `:` and between labelled ends, and without the labels."""
    text = re.sub(r"(?<=[53])[′’´ʹ`]|(?<=^[53])(?=-)|(?<=-[53])$", "'", text.strip())
    if ":" in text and min(len(piece.strip()) for piece in text.split(":")) < 4:
        raise InputError(
            "':' seems to follow a name; give the sequence alone, with & between chains"
        )
    between = r"(?<=3')[\s,;/+]*(?=[53]')" if "3'" in text else r"\n(?=5')"
    strands = []
    for strand in map(str.strip, re.split(f"[&:]|{between}", text)):
        if strand.startswith("3'") or strand.endswith("5'"):
            raise InputError(f"a strand starts at its 3' end; {FORWARDS}")
        strand = re.sub(r"^5'\s?[-–—]?|[-–—]?\s?3'$", "", strand)
        if re.search(r"(?<![\w(\[])[53]'", strand):
            raise InputError("there is text outside 5'- and -3'; give the strands alone")
        strands.append(strand.strip())
    return strands


def _without_numbers(strand: str) -> str:
    """GenBank numbers the nucleotide that follows, and EMBL the one before."""
    words = strand.split()
    if not any(map(str.isdecimal, words)):
        return strand
    count = int(words[0][:12]) - 1 if words[0].isdecimal() else 0
    for word in words:
        if not word.isdecimal():
            count += len(word)
        elif word not in (str(count), str(count + 1)):
            raise InputError(
                f"the number {word[:12]} stands after {count} nucleotides; "
                "restore what is missing, or remove the numbers"
            )
    return "".join(itertools.filterfalse(str.isdecimal, words))


def _check_not_protein(text: str) -> None:
    letters = "".join(text.split()).rstrip("*")
    if len(letters) > 4 and letters.isalpha() and (letters.isupper() or letters.islower()):
        letters = letters.upper()
        foreign = sum(map(letters.count, "EFILQ"))
        # Three quarters of a typical protein are these, but degenerate primers have many too.
        doubtful = foreign + sum(map(letters.count, _AMBIGUOUS.replace("X", "")))
        if doubtful > len(letters) * (0.3 if foreign else 0.6):
            raise InputError("this looks like a protein sequence; give RNA, in A, C, G and U")


def _check_letters(written: str, modified: bool) -> None:
    """Beside modifications, or in lower case among capitals, an ambiguity code may be one more."""
    stray = _STRAY.search(written.upper()) or re.search(r"[^\0-\x7f]", written)
    if stray is None and (modified or re.search("[ACGUT]", written)):
        stray = re.search(f"[{_AMBIGUOUS.lower()}{_AMBIGUOUS * modified}]", written)
    if stray is None:
        return
    place = f"{written[stray.start() : stray.end()]!r} at position {stray.start() + 1}"
    if re.match(r"[(.]{3}", written[stray.start() :]) and ")" in written:
        raise InputError("dot-bracket follows the sequence; give it a line or a column of its own")
    if stray[0] in "-.~_":
        raise InputError(f"the sequence has a gap, {place}; remove the alignment's gaps")
    if stray[0] in "+/,;|":
        raise InputError(f"{place} is not a nucleotide; join chains with {CHAIN_SEPARATOR}")
    raise InputError(
        f"{place} is not a nucleotide; use A, C, G, U or T, N if it is unknown, "
        "and a name in brackets, as (m6A), if it is modified"
    )


def _check_one_strand(text: str) -> None:
    """Refuse spaces and line breaks that may part strands, rather than blocks of one."""
    words, lines = text.split(), [line.split() for line in text.split("\n")]
    parted = any(
        len(line) > 1
        and min(map(len, line)) >= (4 if len(words) == 2 else 6)
        and not ({*map(len, line[:-1])} == {_BLOCK} and len(line[-1]) <= _BLOCK)
        for line in lines
    )
    first, mate = words[0], words[1][::-1].translate(_COMPLEMENTS)
    # An siRNA's strands each end in two unpaired nucleotides.
    duplex = (len(first) >= 6 and first == mate) or (len(first) >= 10 and first[:-2] == mate[2:])
    if parted or (duplex and len(words) == 2):
        raise InputError(
            "a space or a line break seems to part two strands; "
            f"put {CHAIN_SEPARATOR} there if it does, and remove it if not"
        )


def _notes(written: str, modified: dict[str, str]) -> Iterable[str]:
    def listed(names: list[str]) -> str:
        return ", ".join(names[:_NAMED_IN_NOTE]) + " and more" * (len(names) > _NAMED_IN_NOTE)

    if parents := [f"{code} as {parent}" for code, parent in modified.items() if parent]:
        yield f"modelled as the unmodified parent: {listed(parents)}"
    if groups := [code for code, parent in modified.items() if not parent]:
        yield f"end groups and backbone modifications left out: {listed(groups)}"
    if any("T" in chain and "U" not in chain for chain in written.split(CHAIN_SEPARATOR)):
        yield "looks like DNA, and is modelled as RNA with U for T"
    if unknown := [code for code in _AMBIGUOUS if code in written]:
        yield f"taken as unknown nucleotides: {listed(unknown)}"
