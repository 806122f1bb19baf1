"""What each part of a model should look like, as fragments for the rebuild's energy."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from jaxtyping import Bool, Float, Int

from drfold_lib.atoms import skeleton as sk
from drfold_lib.atoms.energy import Fragments
from drfold_lib.atoms.fitting import superpose
from drfold_lib.atoms.known_shapes import NO_PAIRS, PairShapes
from drfold_lib.atoms.library import PAIR_TYPES, load_library
from drfold_lib.structure.nucleotides import ATOM_MASK, ATOM_NAMES, BACKBONE_ATOMS

#: Enough of any base to fix its plane.
_OUTLINE = ("N9", "C8", "C6", "C2", "C4")
#: The atoms that each kind of flexible fragment holds in each of its residues.
_SUITE = np.array(
    [
        np.isin(ATOM_NAMES, ("C5'", "C4'", "C3'", "O3'", "C1'", *_OUTLINE)),
        np.isin(ATOM_NAMES, ("P", "O5'", "C5'", "C4'", "C3'", "O3'", "C1'", *_OUTLINE)),
    ]
)
_PAIR = ~np.isin(ATOM_NAMES, BACKBONE_ATOMS[:-1])
_STEP = np.isin(ATOM_NAMES, ("C4'", "C3'", "C1'", *_OUTLINE))
#: In Å⁻² for each atom. A suite's weight is divided by its conformer's variance. A pair
#: outweighs all that pulls on its bases, or the pairs of a strained stem would stay open.
_SUITE_WEIGHT, _PAIR_WEIGHT, _STEP_WEIGHT = 0.08, 12.0, 2.5
_MIN_VARIANCE = 0.05


@dataclass(frozen=True, eq=False)
class Blueprint:
    """A sequence with a conformer for each suite and a partner for each paired base."""

    letters: Int[np.ndarray, " res"]
    links: Bool[np.ndarray, " res-1"]
    partners: Int[np.ndarray, " res"]
    conformers: Int[np.ndarray, " res"]
    #: The pairs that are not canonical.
    other_pairs: PairShapes = NO_PAIRS
    circular: bool = False

    @cached_property
    def mask(self) -> Bool[np.ndarray, "res atom"]:
        return ATOM_MASK[self.letters]

    @cached_property
    def index(self) -> Int[np.ndarray, "res atom"]:
        """Each atom's place in a list of all atoms, or -1."""
        return np.where(self.mask, self.mask.cumsum().reshape(self.mask.shape) - 1, -1)

    @property
    def pair_count(self) -> int:
        return int((self.partners >= 0).sum()) // 2 + len(self.other_pairs.residues)

    def laid_on(self, known: Float[np.ndarray, "res point 3"]) -> Float[np.ndarray, "res atom 3"]:
        """Every atom, from the conformers fitted onto a partial skeleton."""
        library = load_library()
        target = sk.suites(known, self.links)
        fitted = superpose(library.conformers[self.conformers], target)
        skeleton, later = fitted[:, : sk.SIZE], np.flatnonzero(self.links) + 1
        # A residue is in two suites. Its phosphate belongs to the first alone.
        share = np.where(np.arange(sk.SIZE) < sk.POINTS.index("C5'"), 1.0, 0.5)[:, None]
        skeleton[later] += share * (fitted[later - 1, sk.SIZE : -1] - skeleton[later])
        return library.dress(skeleton, self.letters)

    def rigid_fragments(self) -> Fragments:
        """Bases, sugars, phosphates and the hinges between them."""
        library = load_library()
        suites = sk.suites(sk.skeletons(self.index, self.letters), self.links, -1)
        phosphates = np.full((len(suites), len(sk.PHOSPHATE)), -1)
        phosphates[:, 1:] = suites[:, sk.points("P", "OP1", "OP2", "O5'")]
        phosphates[1:][self.links] = suites[:-1][self.links][:, sk.points(*sk.PHOSPHATE)]
        if self.circular:
            suites[-1, sk.SIZE : -1] = suites[0, : sk.SIZE]
            phosphates[0] = suites[-1, sk.points(*sk.PHOSPHATE)]
        bases = library.bases[self.letters]
        groups = [
            (np.where(np.isnan(bases[..., 0]), -1, self.index), bases),
            (suites[:, sk.points(*sk.SUGAR)], library.sugars[library.puckers[self.conformers]]),
            (phosphates, library.phosphate),
        ]
        hinges = zip(sk.HINGES, library.hinges, strict=True)
        return Fragments.pack(groups + [(suites[:, sk.points(*h)], shape) for h, shape in hinges])

    def flexible_fragments(self) -> tuple[Fragments, Float[np.ndarray, " fragment"]]:
        """Suites, base pairs and helical steps, with their weights."""
        library = load_library()
        first = np.flatnonzero(self.links)
        chosen = self.conformers[first]
        suites = library.conformers[chosen, :-1].reshape(-1, 2, sk.SIZE, 3)
        paired = np.flatnonzero(self.partners > np.arange(len(self.partners)))
        kinds = PAIR_TYPES[self.letters, self.letters[self.partners]]
        steps = sk.stacked_pairs(self.partners, self.links)
        groups = [
            self._group(np.c_[first, first + 1], suites, _SUITE),
            self._group(np.c_[paired, self.partners[paired]], library.pairs[kinds[paired]], _PAIR),
            self._group(*self.other_pairs, _PAIR),
            self._group(steps, library.steps[kinds[steps[:, 0]], kinds[steps[:, 1]]], _STEP),
        ]
        weights = np.r_[
            _SUITE_WEIGHT / (library.variances[chosen] + _MIN_VARIANCE),
            np.full(self.pair_count, _PAIR_WEIGHT),
            np.full(len(steps), _STEP_WEIGHT),
        ]
        return Fragments.pack(groups), weights

    def _group(
        self,
        residues: Int[np.ndarray, "fragment res"],
        skeletons: Float[np.ndarray, "fragment res point 3"],
        held: Bool[np.ndarray, "*res atom"],
    ) -> tuple[Int[np.ndarray, "fragment point"], Float[np.ndarray, "fragment point 3"]]:
        shape = len(residues), residues.shape[1] * len(ATOM_NAMES)
        atoms = load_library().dress(skeletons, self.letters[residues])
        return np.where(held, self.index[residues], -1).reshape(shape), atoms.reshape(*shape, 3)
