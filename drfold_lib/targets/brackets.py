"""Secondary structure in dot-bracket notation, with pseudoknots."""

import itertools
import re
import string
from collections import defaultdict

from drfold_lib.errors import InputError
from drfold_lib.structure.nucleotides import HELD_UNPAIRED, IN_QUADRUPLEX

_OPENER = dict(zip(")]}>" + string.ascii_lowercase, "([{<" + string.ascii_uppercase, strict=True))
_OPENERS = frozenset(_OPENER.values())
#: The dot, and Rfam's (WUSS) marks for kinds of loop.
_FREE = ".,:_-~"
#: ViennaRNA's programs end a structure with its energy. Lines of other figures may follow.
_ENERGY = re.compile(r"\s[(\[{]?\s{0,8}[-+]?\d+\.\d+.*(\n.*?\d\.\d.*)*+\s*")
_JOINTS = "&+:"


def parse_brackets(text: str, chains: tuple[str, ...]) -> tuple[int, ...]:
    """Each residue's partner, -1 if none is given, `HELD_UNPAIRED` or `IN_QUADRUPLEX`."""
    return partners_of(marks_of(text, chains))


def marks_of(text: str, chains: tuple[str, ...]) -> str:
    """One character for each residue. Chains are parted as in the sequence, or not at all."""
    # Word processors and spreadsheets turn three dots into an ellipsis.
    marks = "".join(_ENERGY.sub("", text, count=1).replace("…", "...").split())
    length = sum(map(len, chains))
    joints = [end - 1 for end in itertools.accumulate(len(chain) + 1 for chain in chains[:-1])]
    if len(marks) == length + len(joints) and all(marks[joint] in _JOINTS for joint in joints):
        return "".join(mark for index, mark in enumerate(marks) if index not in joints)
    if "&" in marks:
        raise InputError("the structure's & is not where the sequence has it")
    if len(marks) != length:
        raise InputError(
            f"the structure has {len(marks)} characters and the sequence {length}; "
            "give one for each nucleotide"
        )
    return marks


def partners_of(marks: str) -> tuple[int, ...]:
    # tRNAscan-SE opens its pairs with >.
    turned = re.fullmatch(r"\.*>[<>.]*", marks)
    partners = [-1] * len(marks)
    waiting: dict[str, list[int]] = defaultdict(list)
    for index, mark in enumerate(marks.translate(str.maketrans("<>", "><")) if turned else marks):
        if mark in _OPENERS:
            waiting[mark].append(index)
        elif mark == "x" and "X" not in marks:
            partners[index] = HELD_UNPAIRED
        elif mark == "+" or (mark == "~" and marks[index - 1 : index] == "+"):
            # ViennaRNA ends each quadruplex with a tilde.
            partners[index] = IN_QUADRUPLEX
        elif mark in _OPENER:
            if not waiting[_OPENER[mark]]:
                raise _refusal(marks, index, "closes no pair; balance the brackets")
            partner = waiting[_OPENER[mark]].pop()
            partners[index], partners[partner] = partner, index
        elif mark not in _FREE:
            raise _refusal(marks, index, "is not dot-bracket; use . x + () [] {} <> or Aa")
    if unclosed := [stack[-1] for stack in waiting.values() if stack]:
        fix = "write x for an unpaired one" if waiting["X"] else "balance the brackets"
        raise _refusal(marks, min(unclosed), f"is never closed; {fix}")
    return tuple(partners)


def _refusal(marks: str, index: int, fault: str) -> InputError:
    return InputError(f"{marks[index]!r} at position {index + 1} of the structure {fault}")
