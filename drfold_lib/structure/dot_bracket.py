"""Writing a secondary structure in dot-bracket notation."""

import string
from collections.abc import Sequence

from drfold_lib.errors import InputError
from drfold_lib.structure.nucleotides import CHAIN_SEPARATOR, HELD_UNPAIRED, IN_QUADRUPLEX

_BRACKETS = (
    "()",
    "[]",
    "{}",
    "<>",
    *(letter + letter.lower() for letter in string.ascii_uppercase),
)


def chain_brackets(partners: Sequence[int], chains: Sequence[str]) -> str:
    """Dot-bracket with `&` between the chains."""
    marks = iter(dot_bracket(partners))
    return CHAIN_SEPARATOR.join("".join(next(marks) for _ in chain) for chain in chains)


def dot_bracket(partners: Sequence[int]) -> str:
    """Each pair takes the first kind of bracket in which it crosses none."""
    marks = [{HELD_UNPAIRED: "x", IN_QUADRUPLEX: "+"}.get(partner, ".") for partner in partners]
    closing: list[list[int]] = [[] for _ in _BRACKETS]
    for first, second in enumerate(partners):
        if second <= first:
            continue
        for kind, waiting in zip(_BRACKETS, closing, strict=True):
            while waiting and waiting[-1] < first:
                waiting.pop()
            if not waiting or second < waiting[-1]:
                waiting.append(second)
                marks[first], marks[second] = kind[0], kind[1]
                break
        else:
            raise InputError(
                f"over {len(_BRACKETS)} pairs cross each other; dot-bracket cannot say so"
            )
    return "".join(marks)
