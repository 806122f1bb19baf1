"""Residue types, and the one atom layout that every coordinate array uses."""

import numpy as np
from jaxtyping import Bool, Int

#: The five residue types. N stands for every unknown or ambiguous nucleotide.
LETTERS = "ACGUN"
UNKNOWN = LETTERS.index("N")
CHAIN_SEPARATOR = "&"
#: Among the user's partners, where -1 leaves a residue free to pair, this forbids it.
HELD_UNPAIRED = -2
#: And this puts it in a G-tetrad.
IN_QUADRUPLEX = -3

BACKBONE_ATOMS = ("P", "OP1", "OP2", "O5'", "C5'", "C4'", "O4'", "C3'", "O3'", "C2'", "O2'", "C1'")
#: In wwPDB order; the first atom is the glycosidic nitrogen.
BASE_ATOMS = {
    "A": ("N9", "C8", "N7", "C5", "C6", "N6", "N1", "C2", "N3", "C4"),
    "C": ("N1", "C2", "O2", "N3", "C4", "N4", "C5", "C6"),
    "G": ("N9", "C8", "N7", "C5", "C6", "O6", "N1", "C2", "N2", "N3", "C4"),
    "U": ("N1", "C2", "O2", "N3", "C4", "O4", "C5", "C6"),
    "N": (),
}
#: An atom name has the same slot in every residue type.
ATOM_NAMES = BACKBONE_ATOMS + tuple(dict.fromkeys(sum(BASE_ATOMS.values(), ())))
ATOM_INDEX = {name: slot for slot, name in enumerate(ATOM_NAMES)}
#: P, OP1 and OP2, which a 5' hydroxyl lacks.
PHOSPHATE_SLOTS = slice(3)
#: Which slots each of `LETTERS` fills.
ATOM_MASK: Bool[np.ndarray, "letter atom"] = np.array(
    [[name in BACKBONE_ATOMS + BASE_ATOMS[letter] for name in ATOM_NAMES] for letter in LETTERS]
)
IS_PURINE: Bool[np.ndarray, " letter"] = ATOM_MASK[:, ATOM_INDEX["N9"]]
#: Watson-Crick and wobble pairs.
CAN_PAIR: Bool[np.ndarray, "letter letter"] = np.array(
    [[a + b in ("AU", "UA", "CG", "GC", "GU", "UG") for b in LETTERS] for a in LETTERS]
)
#: Leontis and Westhof's classes: cis or trans, then the edge that each base turns to the other.
PAIR_CLASSES = tuple(side + own + other for side in "ct" for own in "WHS" for other in "WHS")
COMPLEMENT = {"A": "U", "C": "G", "G": "C", "U": "A"}
#: Length of the O3'-P bond in Å (Gelbin et al. 1996).
LINK_LENGTH = 1.607

_CODES = np.full(256, UNKNOWN, dtype=np.int64)
_CODES[list(LETTERS.encode())] = range(len(LETTERS))


def encode(sequence: str) -> Int[np.ndarray, " res"]:
    """Index of each residue in `LETTERS`."""
    return _CODES[np.frombuffer(sequence.encode("ascii"), dtype=np.uint8)]


def decode(letters: Int[np.ndarray, " res"]) -> str:
    """The inverse of `encode`."""
    return "".join(LETTERS[letter] for letter in letters)


def chain_index(chains: tuple[str, ...]) -> Int[np.ndarray, " res"]:
    """Which chain each residue of the joined sequence belongs to."""
    return np.repeat(np.arange(len(chains)), [len(chain) for chain in chains])


def split_chains(sequence: str, chain: Int[np.ndarray, " res"]) -> tuple[str, ...]:
    """The inverse of joining chains: cut `sequence` wherever `chain` changes."""
    cuts = [0, *(np.flatnonzero(np.diff(chain)) + 1), len(sequence)]
    return tuple(sequence[start:stop] for start, stop in zip(cuts, cuts[1:], strict=False))
