"""Signs of pairs beside ViennaRNA's: every possible stem, and what an alignment tells."""

import numpy as np
from jaxtyping import Float, Int

from drfold_lib.features.alignments.alignment import GAP
from drfold_lib.features.alignments.features import AlignmentFeatures
from drfold_lib.structure.nucleotides import CAN_PAIR, LETTERS

STEM_CHANNELS, COUPLING_CHANNELS, PROFILE_CHANNELS = 2, 2, 9
#: Hydrogen bonds in each pair, with a wobble counted as one.
_BONDS = CAN_PAIR * np.array(
    [[{"CG": 3, "AU": 2}.get("".join(sorted(a + b)), 1) for b in LETTERS] for a in LETTERS]
)


def possible_stems(
    letters: Int[np.ndarray, " res"], paired: Float[np.ndarray, " res"]
) -> Float[np.ndarray, "res res 2"]:
    """They show the pseudoknots that ViennaRNA cannot: all, and those of residues it left free."""
    bonds = np.triu(_BONDS[letters[:, None], letters], 3).astype(np.float32)
    free = np.sqrt(np.clip(1 - paired, 0, 1))
    strengths = stem_strengths(np.stack([bonds, bonds * free[:, None] * free], axis=-1))
    stems = np.clip((strengths - 4) / 8, 0, 2)
    return stems + stems.swapaxes(0, 1)


def stem_strengths(bonds: Float[np.ndarray, "res res *any"]) -> Float[np.ndarray, "res res *any"]:
    """For each possible pair, the sum of `bonds` along the longest unbroken stem through it."""
    outward, inward, possible = bonds.copy(), bonds.copy(), bonds > 0
    for row in range(1, len(bonds)):
        outward[row, :-1] += outward[row - 1, 1:] * possible[row, :-1]
        inward[-row - 1, 1:] += inward[-row, :-1] * possible[-row - 1, 1:]
    return outward + inward - bonds


def alignment_inputs(
    letters: Int[np.ndarray, " res"], alignment: AlignmentFeatures | None
) -> dict[str, np.ndarray]:
    """The couplings and the profile. To a network, zeros are the same as no alignment."""
    couplings = np.zeros((len(letters), len(letters), COUPLING_CHANNELS), dtype=np.float32)
    profile = np.zeros((len(letters), PROFILE_CHANNELS), dtype=np.float32)
    if alignment is not None and alignment.informative:
        noise, shares = alignment.noise, alignment.profile
        couplings[..., 0] = np.arcsinh(alignment.couplings / (2 * noise))
        couplings[..., 1] = np.log1p(np.maximum(alignment.couplings, 0) / 0.2)
        profile[:] = np.c_[
            np.ones(len(letters)),
            np.full(len(letters), np.log10(np.clip(noise, 0, 0.1) / 0.02)),
            alignment.counts[:, GAP] / alignment.depth,
            -(shares * np.log(shares)).sum(1) - 0.5,
            shares[np.arange(len(letters)), np.minimum(letters, GAP - 1)] - 0.7,
            shares - 0.25,
        ]
    return {"couplings": couplings, "profile": profile}
