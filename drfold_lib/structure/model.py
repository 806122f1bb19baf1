"""An RNA structure as arrays."""

import itertools
import string
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from jaxtyping import Bool, Float, Int, Shaped

from drfold_lib.structure.nucleotides import (
    ATOM_INDEX,
    ATOM_NAMES,
    IS_PURINE,
    LINK_LENGTH,
    chain_index,
    encode,
    split_chains,
)

CHAIN_NAMES = string.ascii_uppercase + string.ascii_lowercase + string.digits
#: C4'(i)-P(i+1) is 3.6-3.9 Å in every rotamer; beyond this the chain is broken.
MAX_VIRTUAL_BOND = 5.0
_LINK_TOLERANCE = 0.2


def spare_names(taken: Collection[str]) -> Iterator[str]:
    """A to 9, then AA, AB and so on, without those that are `taken`."""
    for size in itertools.count(1):
        names = map("".join, itertools.product(CHAIN_NAMES, repeat=size))
        yield from (name for name in names if name not in taken)


@dataclass(frozen=True, eq=False)
class Structure:
    """The resolved nucleotides of one model, chain after chain."""

    #: One of `LETTERS` for each residue, with no chain separator.
    sequence: str
    #: In Å, in the slots of `ATOM_NAMES`; NaN for an absent atom.
    coordinates: Float[np.ndarray, "res atom 3"]
    chain_names: Shaped[np.ndarray, " res"]
    numbers: Int[np.ndarray, " res"]
    insertion_codes: Shaped[np.ndarray, " res"]
    #: Where this changes, a chain ends although its name goes on. None if no chain does.
    pieces: Int[np.ndarray, " res"] | None = None

    @classmethod
    def from_chains(
        cls, chains: tuple[str, ...], coordinates: Float[np.ndarray, "res atom 3"]
    ) -> Self:
        """Name the chains A, B, ... and number each from 1."""
        return cls(
            sequence="".join(chains),
            coordinates=coordinates,
            chain_names=np.array(list(CHAIN_NAMES))[chain_index(chains)],
            numbers=np.concatenate([np.arange(1, len(chain) + 1) for chain in chains]),
            insertion_codes=np.full(len(coordinates), " "),
        )

    @classmethod
    def from_beads(cls, chains: tuple[str, ...], beads: Float[np.ndarray, "res 3 3"]) -> Self:
        """A coarse model that holds P, C4' and the glycosidic N alone."""
        coordinates = np.full((len(beads), len(ATOM_NAMES), 3), np.nan)
        coordinates[:, [ATOM_INDEX["P"], ATOM_INDEX["C4'"]]] = beads[:, :2]
        purine = np.isin(list("".join(chains)), ["A", "G"])
        nitrogen = np.where(purine, ATOM_INDEX["N9"], ATOM_INDEX["N1"])
        coordinates[np.arange(len(beads)), nitrogen] = beads[:, 2]
        return cls.from_chains(chains, coordinates)

    def __len__(self) -> int:
        return len(self.sequence)

    def select(self, residues: Int[np.ndarray, " kept"]) -> Self:
        """The structure of these residues alone."""
        return type(self)(
            sequence="".join(self.sequence[index] for index in residues),
            coordinates=self.coordinates[residues],
            chain_names=self.chain_names[residues],
            numbers=self.numbers[residues],
            insertion_codes=self.insertion_codes[residues],
            pieces=None if self.pieces is None else self.pieces[residues],
        )

    def atom(self, name: str) -> Float[np.ndarray, "res 3"]:
        """One atom of every residue."""
        return self.coordinates[:, ATOM_INDEX[name]]

    def label(self, residue: int) -> str:
        """A residue as messages name it, such as A/G12."""
        number = f"{self.numbers[residue]}{self.insertion_codes[residue]}"
        return f"{self.chain_names[residue]}/{self.sequence[residue]}{number}".strip("/ ")

    @property
    def present(self) -> Bool[np.ndarray, "res atom"]:
        return ~np.isnan(self.coordinates[..., 0])

    @property
    def chain_index(self) -> Int[np.ndarray, " res"]:
        """Chains counted from 0, in order."""
        ends = self.chain_names[1:] != self.chain_names[:-1]
        if self.pieces is not None:
            ends |= self.pieces[1:] != self.pieces[:-1]
        return np.concatenate([[0], ends.cumsum()])

    @property
    def chains(self) -> tuple[str, ...]:
        """The sequence of each chain."""
        return split_chains(self.sequence, self.chain_index)

    @property
    def beads(self) -> Float[np.ndarray, "res 3 3"]:
        """P, C4' and the glycosidic N; NaN where absent."""
        purine = IS_PURINE[encode(self.sequence)] | ~np.isnan(self.atom("N9")[:, 0])
        nitrogen = np.where(purine[:, None], self.atom("N9"), self.atom("N1"))
        return np.stack([self.atom("P"), self.atom("C4'"), nitrogen], axis=1)

    @property
    def is_circular(self) -> bool:
        """Whether it is one chain whose last O3' is bonded to its first P."""
        bond = np.linalg.norm(self.atom("O3'")[-1] - self.atom("P")[0])
        return bool(abs(bond - LINK_LENGTH) < _LINK_TOLERANCE and not self.chain_index.any())

    @property
    def linked(self) -> Bool[np.ndarray, " res-1"]:
        """Whether each residue is, by its coordinates, joined to the next."""
        step = np.linalg.norm(self.atom("P")[1:] - self.atom("C4'")[:-1], axis=-1)
        unmeasured = np.isnan(step) & (np.diff(self.numbers) <= 1)
        return ((step < MAX_VIRTUAL_BOND) | unmeasured) & (np.diff(self.chain_index) == 0)
