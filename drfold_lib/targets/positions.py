"""A nucleotide as the user's tables name it: `12`, `B:12` or `G12`."""

import re

from drfold_lib.errors import InputError
from drfold_lib.structure.model import CHAIN_NAMES
from drfold_lib.targets.sequences import same_letters
from drfold_lib.targets.text import located

#: How a title or a heading says that it counts from 0.
FROM_ZERO = re.compile(r"(\b0|zero)[\s_-]?(based|index)|from (0|zero)\b(?![.,]\d| to)", re.I)


def find_residue(cell: str, chains: tuple[str, ...], chain: str = "", letter: str = "") -> int:
    """Its index from 0. A number with no chain counts through all chains."""
    named, _, digits = (part.strip() for part in cell.rpartition(":"))
    if named and chain and named != chain:
        raise InputError(f"{cell!r} is not in chain {chain!r}; name the chain once")
    names = list(CHAIN_NAMES[: len(chains)])
    if not (chain := named or chain):
        if digits[:1].upper() in names[1:] and digits[1:].isdecimal():
            raise InputError(f"write {digits[0]}:{digits[1:]} for a chain, or else {digits[1:]}")
        return _in_sequence(digits, "".join(chains), letter)
    if chain not in names and (chain := chain.upper()) not in names:
        raise InputError(f"there is no chain {chain!r}; the chains are {', '.join(names)}")
    index = names.index(chain)
    with located(f"chain {chain}"):
        return sum(map(len, chains[:index])) + _in_sequence(digits, chains[index], letter)


def _in_sequence(cell: str, sequence: str, letter: str) -> int:
    match = re.fullmatch(r"(?:([ACGUT])[ -]?)?(\d{1,9})(?:[.,]0+)?", cell.upper())
    if not (match and 1 <= (number := int(match[2])) <= len(sequence)):
        raise InputError(
            f"there is no nucleotide {cell[:40]!r}; number them from 1 to {len(sequence)}"
        )
    for given in filter(None, (match[1], letter.upper())):
        if not same_letters(given.replace("T", "U").replace("X", "N"), sequence[number - 1]):
            raise InputError(
                f"nucleotide {number} is {sequence[number - 1]}, not {given}; "
                "number them from 1, as in the target"
            )
    return number - 1
