"""The profile and couplings that an alignment might give, since few structures have a real one.

Their sizes follow those of real alignments of 10 to 1,000 rows, by kind of pair. They have the
faults of a real search too: a covariance model of the predicted structure finds rows that follow
its wrong stems, and misaligns the true stems that it lacks.
"""

import numpy as np
from jaxtyping import Float, Int

from drfold_lib.features.alignments.alignment import GAP
from drfold_lib.features.alignments.features import AlignmentFeatures
from drfold_lib.structure.frames import BASE_CENTRE
from drfold_lib.training.labels import placed_frames
from drfold_lib.training.variants import misled

Partners = Int[np.ndarray, " res"]
Map = Float[np.ndarray, "res res"]

#: The coupling of a freely varying base pair in units of the noise, from few rows to very many.
_SIGNALS = (4.0, 70.0)
#: The noise on PLMC's scale, for each unit of that signal.
_NOISE = 0.0016
#: The mean and the spread of a coupling's logarithm, against that of a base pair.
_KINDS = {
    "none": (-7.5, 1.5),
    "near": (-4.0, 1.3),
    "beside_pair": (-3.1, 0.9),
    "stacked": (-2.6, 1.1),
    "edge_on": (-2.2, 1.5),
    "third_next": (-2.8, 0.8),
    "second_next": (-2.4, 0.7),
    "next": (-1.7, 0.7),
    "pair": (0.0, 0.3),
}
#: The distances in Å between the centres of bases that stack, meet edge on, or are merely near.
_STACKED, _EDGE_ON, _NEAR = 5.2, 7.5, 10.0
#: Share of the alignments that a search with the predicted structure has bent towards it.
_MISLED_RATE = 0.5
_LOOP_SHARES, _STEM_SHARES = (0.36, 0.18, 0.2, 0.26), (0.16, 0.3, 0.33, 0.21)
_ROWS = 1000


def simulated_alignment(
    letters: Int[np.ndarray, " res"],
    beads: Float[np.ndarray, "res 3 3"],
    partners: Partners,
    predicted: Partners,
    rng: np.random.Generator,
) -> AlignmentFeatures:
    """For an RNA of this shape and these pairs, which a search would fold as `predicted`."""
    apart = _base_distances(beads)
    shown = misled(partners, predicted, rng) if rng.random() < _MISLED_RATE else partners
    varied, present = _variability(shown, apart, rng), _presence(shown, rng)
    logarithm, spread = np.empty_like(apart), np.empty_like(apart)
    for kind, chosen in _kinds(apart, partners, shown).items():
        logarithm[chosen], spread[chosen] = _KINDS[kind]
    strength = np.exp(np.minimum(logarithm + spread * rng.normal(size=apart.shape), 0.3))
    signal = np.exp(rng.uniform(*np.log(_SIGNALS)))
    told = (varied * present) ** 0.4
    told = told[:, None] * told
    chance = 0.8 * rng.normal(size=apart.shape) + 0.3 * rng.exponential(size=apart.shape) - 0.6
    couplings = np.triu(signal * strength * told + chance * told / told.mean(), 1)
    couplings *= _NOISE * signal * rng.lognormal(0, 0.35)
    shares = _profile(letters, shown, varied, rng) * present[:, None]
    counts = _ROWS * np.c_[shares, 1 - present]
    return AlignmentFeatures.without_rows(counts, couplings + couplings.T)


def _base_distances(beads: Float[np.ndarray, "res 3 3"]) -> Map:
    placed, frames = placed_frames(beads)
    centres = frames.apply(BASE_CENTRE[None])[:, 0]
    apart = np.linalg.norm(centres[:, None] - centres, axis=-1)
    return np.where(placed[:, None] & placed, apart, np.inf)


def _kinds(apart: Map, partners: Partners, shown: Partners) -> dict[str, np.ndarray]:
    """Which pairs of residues are of each of `_KINDS`; a later kind overrides an earlier."""
    own = np.arange(len(partners))
    steps, loops = np.abs(own[:, None] - own), (partners[:, None] < 0) & (partners < 0)
    off_pair = np.where(shown[:, None] < 0, len(own), np.abs(shown[:, None] - own))
    return {
        "none": steps >= 0,
        "near": apart < _NEAR,
        "beside_pair": np.minimum(off_pair, off_pair.T) == 1,
        "stacked": loops & (apart < _STACKED),
        "edge_on": loops & (apart >= _STACKED) & (apart < _EDGE_ON),
        "third_next": steps == 3,
        "second_next": steps == 2,
        "next": steps == 1,
        "pair": off_pair == 0,
    }


def _variability(
    partners: Partners, apart: Map, rng: np.random.Generator
) -> Float[np.ndarray, " res"]:
    """From 0 to 1, by site and by stretch. A loop that packs against others is conserved."""
    length = len(partners)
    stretch = np.convolve(rng.normal(size=length + 5), np.ones(6) / 6**0.5, "valid")
    packed = np.triu(apart < _EDGE_ON, 6)
    packed = np.where(partners < 0, np.minimum((packed | packed.T).sum(1), 3) - 1, 0)
    logit = rng.normal(-0.3, 0.8) + 1.2 * stretch + 1.4 * rng.normal(size=length)
    logit -= rng.uniform(0, 0.9) * packed
    return 1 / (1 + np.exp(-np.where(partners < 0, logit, (logit + logit[partners]) / 1.6)))


def _presence(partners: Partners, rng: np.random.Generator) -> Float[np.ndarray, " res"]:
    """The share of rows with no gap. Some lack an end or a stretch, and loops lack residues."""
    length = len(partners)
    present = 1 - (partners < 0) * rng.beta(0.15, 3, length)
    for centre in (0, length, *rng.integers(length + 1, size=2)):
        reach = rng.exponential(length / 10) + 1
        present *= 1 - rng.beta(0.5, 2.5) * np.exp(-(((np.arange(length) - centre) / reach) ** 4))
    return present.clip(0.02)


def _profile(
    letters: Int[np.ndarray, " res"],
    partners: Partners,
    varied: Float[np.ndarray, " res"],
    rng: np.random.Generator,
) -> Float[np.ndarray, "res 4"]:
    others = rng.dirichlet(6 * np.array(_LOOP_SHARES), len(letters))
    opening = np.flatnonzero(partners > np.arange(len(letters)))
    others[opening] = rng.dirichlet(6 * np.array(_STEM_SHARES), len(opening))
    # In ACGU, a letter's complement is as far from the end as it is from the start.
    others[partners[opening]] = 0.8 * others[opening, ::-1] + 0.2 * others[partners[opening]]
    changed = np.where(letters == GAP, 1, varied**1.5)[:, None]
    return changed * others + (1 - changed) * (letters[:, None] == np.arange(GAP))
