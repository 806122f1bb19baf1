"""What a native says of its target: its base pairs, and contacts to give as restraints."""

import numpy as np
from jaxtyping import Int

from drfold_lib.metrics.contacts import LONG_RANGE, Labels, contact_pairs
from drfold_lib.metrics.matching import Match, match_residues
from drfold_lib.metrics.pseudoknots import crossing_pairs
from drfold_lib.structure.model import Structure
from drfold_lib.structure.pairs import canonical_partners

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


def contact_labels(match: Match) -> Labels:
    """The native's contacts, on the residues of the model. A residue that it lacks is unknown."""
    resolved = match.in_native >= 0
    labels = np.where(resolved[:, None] & resolved, 0, -1)
    pairs = np.sort(match.in_model[contact_pairs(match.native)])
    first, second = pairs[pairs[:, 0] >= 0].T
    labels[first, second] = 1
    return labels


def true_contacts(match: Match, seed: int) -> Int[np.ndarray, "contact 2"]:
    """A uniform draw from the native's long-range contacts, as indices of the model's residues."""
    contacts = np.argwhere(np.triu(contact_labels(match) == 1, LONG_RANGE))
    drawn = np.random.default_rng(seed).permutation(len(contacts))[:TRUE_CONTACTS]
    return contacts[np.sort(drawn)]
