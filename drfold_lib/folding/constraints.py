"""All that is settled about a target's pairs and shape before anything is predicted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from jaxtyping import Bool, Int

from drfold_lib.features.inputs import path_lengths
from drfold_lib.features.pair_channels import PairChannels
from drfold_lib.folding.base_pairs import MIN_LOOP, excludes_canonical, mismatches
from drfold_lib.folding.quadruplexes import quadruplex
from drfold_lib.folding.rigid_bodies import RigidBody, held_residues
from drfold_lib.structure.model import CHAIN_NAMES
from drfold_lib.structure.nucleotides import (
    CAN_PAIR,
    HELD_UNPAIRED,
    IN_QUADRUPLEX,
    chain_index,
    encode,
)
from drfold_lib.structure.pairs import canonical_partners, partners_after
from drfold_lib.targets.quadruplexes import quadruplex_runs
from drfold_lib.targets.target import ANY_PAIR, Restraint

#: A tertiary contact joins residues this many steps apart, along the chain and across pairs.
_TERTIARY = 8
_PAIR_FIELDS = ("first", "second", "pair", "weight")


@dataclass(frozen=True, eq=False)
class Constraints:
    #: Each residue's canonical partner; -1, or `HELD_UNPAIRED`.
    known: Int[np.ndarray, " res"]
    #: The pairs that are not canonical.
    pairs: Sequence[Restraint] = ()
    bodies: Sequence[RigidBody] = ()
    circular: bool = False

    @classmethod
    def gather(
        cls,
        chains: tuple[str, ...],
        structure: Int[np.ndarray, " res"] | None = None,
        rows: Sequence[Restraint] = (),
        templates: Sequence[RigidBody] = (),
        circular: bool = False,
    ) -> Self:
        """From the user's secondary structure, rows of pairs and templates, in that precedence."""
        letters = encode("".join(chains))
        known = np.full(len(letters), -1) if structure is None else structure.copy()
        # A row says more of a pair than a bracket does.
        for row in rows:
            if known[row.first] == row.second:
                known[[row.first, row.second]] = -1
        other, ends = mismatches(known, chains), []
        for row in other:
            known[[row.first, row.second]] = HELD_UNPAIRED
        for row in rows:
            free = (known[[row.first, row.second]] == -1).all()
            if free and row.pair in ("cWW", ANY_PAIR) and CAN_PAIR[*letters[list(row[:2])]]:
                known[[row.first, row.second]] = row.second, row.first
            else:
                other.append(row)
                ends += excludes_canonical(row, letters)
        known[[end for end in ends if known[end] == -1]] = HELD_UNPAIRED
        names = np.array(list(CHAIN_NAMES))[chain_index(chains)]
        for template in templates:
            partners = canonical_partners(replace(template.structure, chain_names=names))
            i = np.flatnonzero((partners >= 0) & CAN_PAIR[letters, letters[partners]])
            known = np.where(known == -1, partners_after(known, i, partners[i]), known)
        if circular:
            span = np.abs(known - np.arange(len(known)))
            known[(known >= 0) & (len(known) - span <= MIN_LOOP)] = -1
        settled = cls(known, other, templates, circular)
        return settled.with_quadruplexes(known == IN_QUADRUPLEX, chains)

    def with_quadruplexes(self, marked: Bool[np.ndarray, " res"], chains: tuple[str, ...]) -> Self:
        """A template that has a quadruplex's residues knows their shape better."""
        pairs, bodies = list(self.pairs), list(self.bodies)
        for runs in quadruplex_runs(marked, chains):
            if not self.in_bodies[runs].any():
                body, tetrads = quadruplex(runs, len(marked))
                pairs, bodies = pairs + tetrads, [*bodies, body]
        known = np.where(marked, HELD_UNPAIRED, self.known)
        return replace(self, known=known, pairs=pairs, bodies=bodies)

    @property
    def in_bodies(self) -> Bool[np.ndarray, " res"]:
        return held_residues(self.bodies, len(self.known))

    def contacts(self, chains: tuple[str, ...], predicted: PairChannels) -> list[tuple[int, int]]:
        """The residues that the networks should be told to touch.

        They take any contact for a tertiary one, and so would bend a helix at a mismatch.
        """
        ends = [row[:2] for row in self.pairs] + [(0, len(self.known) - 1)] * self.circular
        if not ends:
            return []
        partners = predicted.overridden(self.known).partners(len(self.known))
        steps = path_lengths(np.diff(chain_index(chains)) == 0, partners)
        return [(i, j) for i, j in ends if steps[i, j] >= _TERTIARY]

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Plain arrays for the store."""
        arrays = {"known": self.known, "circular": np.array(self.circular)}
        for name in _PAIR_FIELDS:
            arrays[f"pair_{name}"] = np.array([getattr(row, name) for row in self.pairs])
        for name in (each.name for each in fields(RigidBody)):
            arrays[f"body_{name}"] = np.array([getattr(body, name) for body in self.bodies])
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        pairs = (arrays[f"pair_{name}"].tolist() for name in _PAIR_FIELDS)
        bodies = (arrays[f"body_{each.name}"] for each in fields(RigidBody))
        return cls(
            arrays["known"],
            list(map(Restraint.base_pair, *pairs)),
            list(map(RigidBody, *(rows.tolist() if rows.ndim == 1 else rows for rows in bodies))),
            bool(arrays["circular"]),
        )
