"""Units of a structure: the sets of chains that fold together."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from drfold_lib.structure.model import Structure
from drfold_lib.structure.nucleotides import UNKNOWN, encode
from drfold_lib.structure.pairs import canonical_partners

MIN_RESIDUES = 10
#: A longer run of unresolved residues counts as the start of another chain.
_MAX_FILLED_GAP = 12


class Trace(NamedTuple):
    """A unit's beads and pairs. Short gaps are filled with absent N's."""

    letters: Int[np.ndarray, " res"]
    chain: Int[np.ndarray, " res"]
    #: P, C4' and N in Å; NaN where absent.
    beads: Float[np.ndarray, "res 3 3"]
    partners: Int[np.ndarray, " res"]


def split_structure(structure: Structure) -> list[Structure]:
    """Each chain, or set of chains that pair, that has `MIN_RESIDUES` placed residues."""
    chain, partners = structure.chain_index, canonical_partners(structure)
    paired = np.flatnonzero(partners >= 0)
    edges = (np.ones(len(paired)), (chain[paired], chain[partners[paired]]))
    count, group = connected_components(coo_array(edges, shape=(chain[-1] + 1,) * 2))
    parts = (structure.select(np.flatnonzero(group[chain] == index)) for index in range(count))
    return [part for part in parts if np.isfinite(part.beads).all((1, 2)).sum() >= MIN_RESIDUES]


def trace(structure: Structure) -> Trace:
    """The structure with a place for each residue that its numbering skips."""
    missing = np.where(structure.linked, 0, np.maximum(np.diff(structure.numbers) - 1, 0))
    new_chain = ~structure.linked & ((missing == 0) | (missing > _MAX_FILLED_GAP))
    new_chain |= np.diff(structure.chain_index) > 0
    place = np.r_[0, np.cumsum(1 + np.where(new_chain, 0, missing))]
    length = place[-1] + 1
    letters, partners = np.full(length, UNKNOWN), np.full(length, -1)
    beads, starts = np.full((length, 3, 3), np.nan), np.zeros(length, dtype=np.int64)
    letters[place], beads[place], starts[place[1:]] = (
        encode(structure.sequence),
        structure.beads,
        new_chain,
    )
    resolved = canonical_partners(structure)
    partners[place] = np.where(resolved < 0, -1, place[resolved])
    return Trace(letters, np.cumsum(starts), beads, partners)
