"""Secondary structure in dot-bracket notation, with pseudoknots."""

import re
import string
from collections import defaultdict

from drfold_lib.errors import InputError
from drfold_lib.structure.nucleotides import CHAIN_SEPARATOR, HELD_UNPAIRED

_OPENER = dict(zip(")]}>" + string.ascii_lowercase, "([{<" + string.ascii_uppercase, strict=True))
_OPENERS = frozenset(_OPENER.values())
#: The dot, and Rfam's (WUSS) marks for kinds of loop.
_UNPAIRED = ".,:_-~"
#: RNAfold ends its line with the free energy.
_ENERGY = re.compile(r"\s\(\s*[-+]?\d+\.\d+\s*\)\s*$")


def parse_brackets(text: str, chains: tuple[str, ...]) -> tuple[int, ...]:
    """Each residue's partner, or -1. Chains may be separated as in the sequence, or not at all."""
    # Word processors and spreadsheets turn three dots into an ellipsis.
    pieces = "".join(_ENERGY.sub("", text).replace("…", "...").split()).split(CHAIN_SEPARATOR)
    marks, length = "".join(pieces), sum(map(len, chains))
    if len(marks) != length:
        raise InputError(
            f"the structure has {len(marks)} characters and the sequence {length}; "
            "give one for each nucleotide"
        )
    if len(pieces) > 1 and list(map(len, pieces)) != list(map(len, chains)):
        raise InputError(f"the structure's {CHAIN_SEPARATOR} is not where the sequence has it")
    return _partners(marks)


def _partners(marks: str) -> tuple[int, ...]:
    partners = [-1] * len(marks)
    waiting: dict[str, list[int]] = defaultdict(list)
    for index, mark in enumerate(marks):
        if mark in _OPENERS:
            waiting[mark].append(index)
        elif mark == "x" and "X" not in marks:
            partners[index] = HELD_UNPAIRED
        elif mark in _OPENER:
            if not waiting[_OPENER[mark]]:
                raise _refusal(marks, index, "closes no pair; balance the brackets")
            partner = waiting[_OPENER[mark]].pop()
            partners[index], partners[partner] = partner, index
        elif mark not in _UNPAIRED:
            raise _refusal(marks, index, "is not dot-bracket; use . () [] {} <> or Aa")
    if unclosed := [stack[-1] for stack in waiting.values() if stack]:
        raise _refusal(marks, min(unclosed), "is never closed; balance the brackets")
    return tuple(partners)


def _refusal(marks: str, index: int, fault: str) -> InputError:
    return InputError(f"{marks[index]!r} at position {index + 1} of the structure {fault}")
