"""What a native says of its target: its base pairs, and contacts to give as restraints."""

import numpy as np
from jaxtyping import Int
from scipy.spatial import KDTree

from drfold_lib.metrics.matching import Match, match_residues
from drfold_lib.metrics.pseudoknots import crossing_pairs
from drfold_lib.structure.model import Structure
from drfold_lib.structure.pairs import canonical_partners

#: As in SPOT-RNA-2D: the nearest heavy atoms of a contact are within this many Å, and the
#: residues of a long-range one are at least this far apart in the sequence.
CONTACT_DISTANCE, LONG_RANGE = 8.0, 24
TRUE_CONTACTS = 10
#: The names of `pair_counts`.
PAIR_COUNTS = ("pairs", "pairs_formed", "knot_pairs", "knot_pairs_formed")


def match_target(chains: tuple[str, ...], native: Structure) -> Match:
    """The native's residues among those of the target's sequence."""
    unplaced = np.full((sum(map(len, chains)), 3, 3), np.nan)
    return match_residues(Structure.from_beads(chains, unplaced), native)


def native_partners(match: Match) -> Int[np.ndarray, " model_res"]:
    """The native's canonical pairs, on the residues of the model; -1 is unpaired."""
    # The last entry is where -1, for no partner or no match, leads.
    partners = np.full(len(match.model) + 1, -1)
    partners[match.in_model] = np.r_[match.in_model, -1][canonical_partners(match.native)]
    return partners[:-1]


def pair_counts(model: Structure, native: Structure) -> dict[str, float]:
    """The native's canonical pairs and how many the model forms; likewise of those that cross."""
    match = match_residues(model, native)
    true = canonical_partners(match.native)
    formed = np.r_[match.in_native, -1][np.r_[canonical_partners(model), -1][match.in_model]]
    pairs = np.flatnonzero(true > np.arange(len(true)))
    knotted = np.array([first for first, _ in crossing_pairs(true)], dtype=int)
    counts = [n for rows in (pairs, knotted) for n in (len(rows), (formed == true)[rows].sum())]
    return dict(zip(PAIR_COUNTS, map(float, counts), strict=True))


def true_contacts(match: Match, seed: int) -> Int[np.ndarray, "contact 2"]:
    """A uniform draw from the native's long-range contacts, as indices of the model's residues."""
    present = match.native.present & (match.in_model >= 0)[:, None]
    residue = match.in_model[np.nonzero(present)[0]]
    tree = KDTree(match.native.coordinates[present])
    first, second = np.sort(residue[tree.query_pairs(CONTACT_DISTANCE, output_type="ndarray")]).T
    size = len(match.model)
    codes = np.unique((first * size + second)[second - first >= LONG_RANGE])
    drawn = np.sort(np.random.default_rng(seed).permutation(codes)[:TRUE_CONTACTS])
    return np.column_stack(np.divmod(drawn, size))
