"""Simulated alignments, since few structures have a real one.

Rows evolve along a tree under the structure's pairs and contacts. The result has the faults of a
real search too: shared ancestry, gaps, couplings without a contact, and rows that follow the
predicted structure because a covariance model of it found them.
"""

import numpy as np
from jaxtyping import Float, Int, UInt8

from drfold_lib.features.alignments.alignment import GAP
from drfold_lib.training.variants import PAIR_SHARES, PAIRS

_MAX_GENERATIONS = 8
#: Share of the alignments that follow the predicted structure.
_MISLED_RATE = 0.2
#: Share of the changes to a pair that touch one side only.
_MISMATCH_RATE = 0.12
#: Couplings other than base pairs, for each residue: along contacts, and between any two.
_TRUE_COUPLINGS, _FALSE_COUPLINGS = 0.8, 0.12
_LOOP_SHARES = (0.36, 0.18, 0.2, 0.26)


def evolve(
    letters: Int[np.ndarray, " res"],
    partners: Int[np.ndarray, " res"],
    predicted: Int[np.ndarray, " res"],
    closeness: Float[np.ndarray, "res res"],
    rng: np.random.Generator,
) -> UInt8[np.ndarray, "row res"]:
    """Descendants of `letters`, which are the first row. `closeness` is zero without a contact."""
    length, generations = len(letters), rng.integers(3, _MAX_GENERATIONS + 1)
    if rng.random() < _MISLED_RATE * (_MAX_GENERATIONS - generations) / 2.5:
        partners, closeness = predicted, np.zeros_like(closeness)
    rates = _site_rates(partners, closeness, rng) * rng.uniform(0.05, 0.3)
    opening = np.flatnonzero(partners > np.arange(length))
    leader, follower = _coupled_sites(closeness, rng)
    strength = rng.exponential(0.35, len(leader))
    preferred = rng.integers(GAP, size=(len(leader), GAP))
    rows = np.where(letters == GAP, 0, letters).astype(np.uint8)[None]
    for _ in range(generations):
        changed = rng.random(rows.shape) < rates
        new = np.where(changed, rng.choice(GAP, rows.shape, p=_LOOP_SHARES), rows)
        swapped = changed[:, opening] & (rng.random((len(rows), len(opening))) > _MISMATCH_RATE)
        pairs = PAIRS[rng.choice(len(PAIRS), swapped.shape, p=PAIR_SHARES)]
        closing = partners[opening]
        new[:, opening] = np.where(swapped, pairs[..., 0], new[:, opening])
        new[:, closing] = np.where(swapped, pairs[..., 1], rows[:, closing])
        led = new[:, leader]
        row, link = np.nonzero((led != rows[:, leader]) & (rng.random(led.shape) < strength))
        site, letter = follower[link], preferred[link, led[row, link]]
        new[row, site] = letter
        paired = partners[site] >= 0
        # In ACGU, a letter's complement is as far from the end as it is from the start.
        new[row[paired], partners[site[paired]]] = GAP - 1 - letter[paired]
        rows = np.concatenate([rows, new.astype(np.uint8)])
    rows = _with_gaps(rows, partners, rng)
    rows[0] = letters
    return rows


def _site_rates(
    partners: Int[np.ndarray, " res"],
    closeness: Float[np.ndarray, "res res"],
    rng: np.random.Generator,
) -> Float[np.ndarray, " res"]:
    """Rates vary by site and by stretch, and a loop that packs against others is conserved."""
    length = len(partners)
    stretch = np.convolve(rng.normal(size=length + 5), np.ones(6) / 6**0.5, "valid")
    distant = np.triu(closeness, 6) + np.tril(closeness, -6)
    packed = np.where(partners < 0, np.minimum(distant.sum(1), 2), 0)
    return rng.gamma(2, 0.5, length) * np.exp(0.7 * stretch - rng.uniform(0, 1) * packed)


def _coupled_sites(
    closeness: Float[np.ndarray, "res res"], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    length = len(closeness)
    chances = closeness.ravel() + _FALSE_COUPLINGS / _TRUE_COUPLINGS * closeness.mean() + 1e-9
    count = round((_TRUE_COUPLINGS + _FALSE_COUPLINGS) * length)
    return np.divmod(rng.choice(length**2, count, p=chances / chances.sum()), length)


def _with_gaps(
    rows: UInt8[np.ndarray, "row res"], partners: Int[np.ndarray, " res"], rng: np.random.Generator
) -> UInt8[np.ndarray, "row res"]:
    """Some rows lack an end or a stretch, and some loop residues are often absent."""
    count, length = rows.shape
    place = np.arange(length)
    absent = rng.random(rows.shape) < (partners < 0) * rng.beta(0.15, 3, length)
    for centre in (0, length, *rng.integers(length, size=2)):
        reach = rng.exponential(length / 12) * rng.uniform(0.7, 1.3, (count, 1))
        absent |= (np.abs(place - centre) < reach) & (rng.random((count, 1)) < rng.beta(0.5, 3))
    return np.where(absent, GAP, rows).astype(np.uint8)
