"""What a contact network reads besides the usual inputs."""

import numpy as np
from jaxtyping import Float, Int

from drfold_lib.features.alignments.alignment import GAP
from drfold_lib.features.alignments.features import AlignmentFeatures
from drfold_lib.features.inputs import target_inputs
from drfold_lib.features.pair_channels import PairChannels
from drfold_lib.structure.nucleotides import CAN_PAIR, LETTERS

#: Two channels of possible stems and two of couplings; and the channels of the profile.
EVIDENCE_CHANNELS, PROFILE_CHANNELS = 4, 9
#: Hydrogen bonds in each pair, with a wobble counted as one.
_BONDS = CAN_PAIR * np.array(
    [[{"CG": 3, "AU": 2}.get("".join(sorted(a + b)), 1) for b in LETTERS] for a in LETTERS]
)


def contact_inputs(
    chains: tuple[str, ...],
    predicted: PairChannels,
    known: Int[np.ndarray, " res"] | None = None,
    alignment: AlignmentFeatures | None = None,
) -> dict[str, np.ndarray]:
    """Everything that a contact network reads about one target."""
    inputs = target_inputs(chains, predicted, known)
    return inputs | evidence_inputs(inputs, alignment)


def evidence_inputs(
    inputs: dict[str, np.ndarray], alignment: AlignmentFeatures | None
) -> dict[str, np.ndarray]:
    """Possible stems, which show the pseudoknots that ViennaRNA cannot, and the alignment."""
    letters = inputs["letters"]
    evidence = np.zeros((len(letters), len(letters), EVIDENCE_CHANNELS), dtype=np.float32)
    profile = np.zeros((len(letters), PROFILE_CHANNELS), dtype=np.float32)
    bonds = np.triu(_BONDS[letters[:, None], letters], 3).astype(np.float32)
    free = np.sqrt(np.clip(1 - inputs["channels"].sum(1)[:, [1, 3]].mean(1), 0, 1))
    for channel, strength in enumerate((bonds, bonds * free[:, None] * free)):
        stems = np.clip((stem_strengths(strength) - 4) / 8, 0, 2)
        evidence[..., channel] = stems + stems.T
    if alignment is not None and alignment.informative:
        evidence[..., 2] = np.arcsinh(alignment.couplings / (2 * alignment.noise))
        evidence[..., 3] = np.log1p(np.maximum(alignment.couplings, 0) / 0.2)
        shares = alignment.profile
        profile[:] = np.c_[
            np.ones(len(letters)),
            np.full(len(letters), np.log10(np.clip(alignment.noise, 0, 0.1) / 0.02)),
            alignment.counts[:, GAP] / alignment.depth,
            -(shares * np.log(shares)).sum(1) - 0.5,
            shares[np.arange(len(letters)), np.minimum(letters, GAP - 1)] - 0.7,
            shares - 0.25,
        ]
    return {"evidence": evidence, "profile": profile}


def stem_strengths(bonds: Float[np.ndarray, "res res"]) -> Float[np.ndarray, "res res"]:
    """For each possible pair, the sum of `bonds` along the longest unbroken stem through it."""
    outward, inward, possible = bonds.copy(), bonds.copy(), bonds > 0
    for row in range(1, len(bonds)):
        outward[row, :-1] += outward[row - 1, 1:] * possible[row, :-1]
        inward[-row - 1, 1:] += inward[-row, :-1] * possible[-row - 1, 1:]
    return outward + inward - bonds
