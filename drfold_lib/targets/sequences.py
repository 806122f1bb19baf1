"""Sequences as people type them."""

import re

from drfold_lib.errors import InputError
from drfold_lib.structure.model import CHAIN_NAMES
from drfold_lib.structure.nucleotides import CHAIN_SEPARATOR

#: IUPAC's codes for one of several nucleotides, and X, which some databases use for N.
_AMBIGUOUS = "RYSWKMBDHVX"
_TO_RNA = str.maketrans({"T": "U"} | dict.fromkeys(_AMBIGUOUS, "N"))
_STRAY = re.compile(f"[^ACGUTN{_AMBIGUOUS}{CHAIN_SEPARATOR}]")
_PROTEIN = "this looks like a protein sequence; give RNA, in the letters A, C, G and U"


def parse_chains(text: str) -> tuple[str, ...]:
    """The chains of `text` in the letters ACGUN. Case, spaces and 5'-...-3' labels are ignored."""
    letters = "".join(text.split()).upper()
    if not letters:
        raise InputError("the sequence is empty; add one or remove the record")
    pieces = letters.split(CHAIN_SEPARATOR)
    if any(re.match(r"3['′’]", piece) for piece in pieces):
        raise InputError("the sequence starts at its 3' end; write it from 5' to 3'")
    letters = CHAIN_SEPARATOR.join(map(_without_labels, pieces))
    _check_letters(letters)
    chains = tuple(letters.translate(_TO_RNA).split(CHAIN_SEPARATOR))
    if not all(chains):
        raise InputError(f"a chain is empty; put {CHAIN_SEPARATOR} only between two sequences")
    if len(chains) > len(CHAIN_NAMES):
        raise InputError(f"there are {len(chains)} chains; give at most {len(CHAIN_NAMES)}")
    return chains


def same_letters(first: str, second: str) -> bool:
    """Whether two sequences of one length agree wherever both are known."""
    return all(a == b or "N" in (a, b) for a, b in zip(first, second, strict=True))


def _without_labels(chain: str) -> str:
    return re.sub(r"^5['′’]-?|-?3['′’]$", "", chain)


def _check_letters(letters: str) -> None:
    stray = _STRAY.search(letters)
    amino_acids = sum(map(letters.count, _AMBIGUOUS + "EFILPQ")) - letters.count("X")
    # Three quarters of a typical protein are these letters, but degenerate primers have many too.
    if amino_acids > len(letters) * (0.3 if stray else 0.6) and len(letters) > 4:
        raise InputError(_PROTEIN)
    if stray is None:
        return
    place = f"{stray.group()!r} at position {stray.start() + 1}"
    if stray.group() in "-.~":
        raise InputError(f"the sequence has a gap, {place}; remove the alignment's gaps")
    if stray.group() in "+/:,;|":
        raise InputError(f"{place} is not a nucleotide; join chains with {CHAIN_SEPARATOR}")
    raise InputError(f"{place} is not a nucleotide; use A, C, G, U or T, and N if unknown")
