"""Base pairs of every Leontis-Westhof class, in the shapes that known structures give them."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from drfold_lib.folding.restraints import Bounds, EnergyTerms, bead_index
from drfold_lib.structure.frames import BASE_CENTRE, C4, IDEAL_BEADS, Frames, N
from drfold_lib.structure.nucleotides import (
    CAN_PAIR,
    LETTERS,
    PAIR_CLASSES,
    UNKNOWN,
    chain_index,
    encode,
)
from drfold_lib.targets.target import ANY_PAIR, Restraint

#: Written by benchmarks/base_pair_geometry.py.
GEOMETRY, FORMAT = Path(__file__).with_name("base_pair_geometry.npz"), 1
#: A pair is held by the nine distances between C4', N and the base's centre on either side.
_KINDS = np.array([C4, N, 3])
_POINTS = np.vstack([IDEAL_BEADS, BASE_CENTRE])[_KINDS]
#: Of each distance, beside the geometry potential's 1.
_WEIGHT = 3.0
#: In Å: the error of those distances in a fold that does not yet know a pair's class.
_MODEL_ERROR = 2.0
#: In Å: the rebuild mends a distance that is this far out of its range.
_SLACK = 1.5
_SELDOM = 0.15
#: The fewest steps along the chain between the two residues of a canonical pair.
MIN_LOOP = 3


class PairGeometry(NamedTuple):
    #: How often each pair was seen.
    counts: Float[np.ndarray, "class letter letter"]
    #: How often its first residue had a canonical partner as well.
    triples: Float[np.ndarray, "class letter letter"]
    #: C1', the glycosidic N, and its two neighbours in the base, the one that defines χ first.
    bases: Float[np.ndarray, "class letter letter 2 point 3"]
    #: The limits in Å between which two thirds of the pairs have each of their `spans`.
    ranges: Float[np.ndarray, "class letter letter 2 span"]
    #: Two stacked tetrads on four parallel strands, the 5' one first: their bases and beads.
    tetrads: Float[np.ndarray, "2 strand atom 3"]


@cache
def pair_geometry() -> PairGeometry:
    with np.load(GEOMETRY) as stored:
        if stored["format"] != FORMAT:
            raise ValueError(f"{GEOMETRY}: format {stored['format']} is not {FORMAT}")
        return PairGeometry(*(stored[name].astype(float) for name in PairGeometry._fields))


def spans(
    frames: Frames, first: Int[np.ndarray, " pair"], second: Int[np.ndarray, " pair"]
) -> Float[np.ndarray, "pair span"]:
    points = frames.apply(_POINTS)
    across = np.linalg.norm(points[first][:, :, None] - points[second][:, None], axis=-1)
    return across.reshape(len(first), len(_KINDS) ** 2)


def mismatches(known: Int[np.ndarray, " res"], chains: tuple[str, ...]) -> list[Restraint]:
    """The pairs of a secondary structure whose letters make neither Watson-Crick nor wobble."""
    letters, chain = encode("".join(chains)), chain_index(chains)
    i = np.flatnonzero(known > np.arange(len(known)))
    a, b = letters[i], letters[known[i]]
    other = ~CAN_PAIR[a, b] & (np.maximum(a, b) != UNKNOWN) & ~too_close(known, chain)[i]
    return [Restraint.base_pair(k, int(known[k]), ANY_PAIR) for k in i[other].tolist()]


def excludes_canonical(row: Restraint, letters: Int[np.ndarray, " res"]) -> list[int]:
    """Those of a pair's residues that, in such a pair, seldom have a canonical partner too."""
    if row.pair == ANY_PAIR:
        return [row.first, row.second]
    geometry, (side, own, other), alone = pair_geometry(), list(row.pair), []
    for name, i, j in ((row.pair, row.first, row.second), (side + other + own, *row[1::-1])):
        place = PAIR_CLASSES.index(name), *np.minimum(letters[[i, j]], LETTERS.index("U"))
        if name[1] == "W" or geometry.triples[place] < _SELDOM * geometry.counts[place]:
            alone.append(i)
    return alone


def too_close(
    partners: Int[np.ndarray, " res"], chain: Int[np.ndarray, " res"]
) -> Bool[np.ndarray, " res"]:
    """The residues whose pair would close a loop of no room."""
    near = np.abs(partners - np.arange(len(partners))) < MIN_LOOP
    return (partners >= 0) & near & (chain[partners.clip(0)] == chain)


def pair_types(
    rows: Sequence[Restraint], letters: Int[np.ndarray, " res"], model: Frames
) -> tuple[Int[np.ndarray, " pair"], ...]:
    """Each row's place in the geometry's tables. An `N` counts as a U.

    A pair with no class gets the likeliest for its letters, given its shape in `model`.
    """
    first, second = _ends(rows)
    a, b = np.minimum(letters[[first, second]], LETTERS.index("U"))
    low, high = np.moveaxis(pair_geometry().ranges[:, a, b], 2, 0)
    variance = ((high - low) / 2) ** 2 + _MODEL_ERROR**2
    misfit = (spans(model, first, second) - (low + high) / 2) ** 2 / variance + np.log(variance)
    likeliest = (np.log(pair_geometry().counts[:, a, b] + 0.1) - misfit.sum(-1) / 2).argmax(0)
    classes = [
        guess if row.pair == ANY_PAIR else PAIR_CLASSES.index(row.pair)
        for row, guess in zip(rows, likeliest, strict=True)
    ]
    return np.array(classes, dtype=int), a, b


def class_restraints(
    rows: Sequence[Restraint], letters: Int[np.ndarray, " res"], model: Frames, strength: float
) -> EnergyTerms:
    """Bounds that give each row's two residues the shape of their class."""
    if not rows:
        return EnergyTerms()
    low, high = pair_geometry().ranges[pair_types(rows, letters, model)].swapaxes(0, 1)
    kinds = np.stack(np.meshgrid(_KINDS, _KINDS, indexing="ij"), axis=-1).reshape(-1, 2)
    beads = bead_index(_ends(rows).T[:, None], kinds).reshape(-1, 2)
    weight = np.repeat([strength * _WEIGHT * row.weight for row in rows], len(kinds))
    return EnergyTerms(bounds=[Bounds(beads, low.ravel(), high.ravel(), weight)])


def are_formed(rows: Sequence[Restraint], letters: Int[np.ndarray, " res"], model: Frames) -> bool:
    """Whether each pair is near enough to its shape for the rebuild to make it."""
    low, high = pair_geometry().ranges[pair_types(rows, letters, model)].swapaxes(0, 1)
    across = spans(model, *_ends(rows))
    return bool((np.abs(across - across.clip(low, high)) < _SLACK).all())


def _ends(rows: Sequence[Restraint]) -> Int[np.ndarray, "2 pair"]:
    return np.array([row[:2] for row in rows], dtype=int).reshape(-1, 2).T
