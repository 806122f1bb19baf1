"""The arrays that a network reads, made the same way in training and in prediction."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Int

from drfold_lib.features.alignments.features import AlignmentFeatures
from drfold_lib.features.evidence import alignment_inputs, possible_stems
from drfold_lib.features.pair_channels import CHANNELS, PairChannels
from drfold_lib.features.templates.hits import Hit
from drfold_lib.structure.frames import IDEAL_BEADS, Frames
from drfold_lib.structure.nucleotides import HELD_UNPAIRED, chain_index, encode

#: ViennaRNA's channels, then 1 for a pair that the user vouches for, and -1 for a guessed one.
PAIR_CHANNELS = len(CHANNELS) + 1
#: Upper ends of the bins of steps along the chain or through pairs; the last bin is open.
_STEP_EDGES = np.array([*range(13), 14, 16, 18, 20, 23, 26, 30, 34, 39, 45, 52, 60, 75, 100])
_STEP_BIN = np.searchsorted(_STEP_EDGES, np.arange(_STEP_EDGES[-1] + 2)).astype(np.uint8)
PATH_BINS = len(_STEP_EDGES) + 1
#: A known contact says little about pairs more steps than this from it.
_MAX_SHORTCUT = 30
#: Signed separations, and one bin each for an earlier and a later chain.
OFFSET_BINS = 2 * PATH_BINS + 1
#: The features with two residue axes.
PAIRWISE = ("channels", "offset", "path", "stems", "shortcut", "couplings")
#: Templates that a network sees, and what it is told about each at each residue.
TEMPLATE_SLOTS, TEMPLATE_CHANNELS = 3, 6


def target_inputs(
    chains: tuple[str, ...],
    predicted: PairChannels,
    known: Int[np.ndarray, " res"] | None = None,
    hits: Sequence[Hit] = (),
    touching: Sequence[tuple[int, int]] = (),
    alignment: AlignmentFeatures | None = None,
) -> dict[str, np.ndarray]:
    """Everything that a network reads about one target. `touching` residues are in contact."""
    letters = encode("".join(chains))
    inputs = network_inputs(letters, chain_index(chains), predicted, known)
    if alignment is not None and alignment.informative:
        inputs |= alignment_inputs(letters, alignment)
    if known is not None and HELD_UNPAIRED in known:
        inputs["held"] = (known == HELD_UNPAIRED).astype(np.int64)
    if touching:
        inputs |= shortcut_inputs(inputs["path"], touching)
    return inputs | template_inputs(letters, hits) if hits else inputs


def shortcut_inputs(
    path: Int[np.ndarray, "res res"], touching: Sequence[tuple[int, int]]
) -> dict[str, np.ndarray]:
    """For each pair, one more than the bin of its fewest steps by way of a known contact, or 0."""
    steps, far = np.r_[_STEP_EDGES, _STEP_EDGES[-1] + 1].astype(np.uint8)[path], _MAX_SHORTCUT + 1
    fewest = np.full_like(steps, far)
    for first, second in touching:
        rows, columns = np.flatnonzero(steps[first] < far), np.flatnonzero(steps[second] < far)
        block = np.ix_(rows, columns)
        fewest[block] = np.minimum(fewest[block], steps[first, rows, None] + steps[second, columns])
    fewest = np.minimum(fewest, fewest.T)
    return {"shortcut": np.where(fewest < far, _STEP_BIN[fewest] + 1, 0)}


def template_inputs(letters: Int[np.ndarray, " res"], hits: Sequence[Hit]) -> dict[str, np.ndarray]:
    """The frames of the best hits, with signs of how reliable each residue's alignment is."""
    beads = np.tile(IDEAL_BEADS, (len(letters), TEMPLATE_SLOTS, 1, 1))
    channels = np.zeros((len(letters), TEMPLATE_SLOTS, TEMPLATE_CHANNELS), dtype=np.float32)
    for slot, hit in enumerate(hits[:TEMPLATE_SLOTS]):
        aligned = np.isfinite(hit.beads).all((1, 2))
        if aligned.any():
            beads[aligned, slot] = hit.beads[aligned] - hit.beads[aligned].mean((0, 1))
            same = aligned & (hit.letters == letters)
            unbroken = np.diff(hit.mapping) == 1
            overall = (5 * (hit.score - 0.4), 4 * (same.sum() / aligned.sum() - 0.6))
            signs = (aligned, same, np.r_[True, unbroken], np.r_[unbroken, True], *overall)
            channels[:, slot] = np.stack(np.broadcast_arrays(*signs), axis=-1)
    frames = Frames.from_beads(beads)
    return {
        "template_rotation": frames.rotation.astype(np.float32),
        "template_centre": frames.translation.astype(np.float32),
        "template_channels": channels,
    }


def network_inputs(
    letters: Int[np.ndarray, " res"],
    chain: Int[np.ndarray, " res"],
    predicted: PairChannels,
    known: Int[np.ndarray, " res"] | None = None,
    position: Int[np.ndarray, " res"] | None = None,
    guessed: Int[np.ndarray, " res"] | None = None,
) -> dict[str, np.ndarray]:
    """Features of one RNA.

    `known` holds partners (or -1) that override the prediction. `position` numbers the residues
    of a crop as they stand in the whole molecule. `guessed` partners, which include the known, are
    those of an earlier pass.
    """
    length = len(letters)
    position = np.arange(length) if position is None else position
    separation = position[None] - position[:, None]
    offset = np.sign(separation) * _STEP_BIN[np.minimum(np.abs(separation), len(_STEP_BIN) - 1)]
    offset = np.where(chain[None] == chain[:, None], offset, np.sign(separation) * PATH_BINS)
    linked = (np.diff(position) == 1) & (np.diff(chain) == 0)
    return {
        "letters": letters.astype(np.int64),
        "ends": np.r_[True, ~linked] + 2 * np.r_[~linked, True],
        "mask": np.ones(length, dtype=np.float32),
        "offset": (offset + PATH_BINS).astype(np.uint8),
    } | _pair_inputs(letters, predicted, known, linked, guessed)


def given_pairs(inputs: dict[str, np.ndarray]) -> Int[np.ndarray, " res"]:
    """The partners that `inputs` holds as known, or -1."""
    known = inputs["channels"][..., -1] > 0
    others = np.where(inputs.get("held", 0), HELD_UNPAIRED, -1)
    return np.where(known.any(1), known.argmax(1), others)


def with_pairs(
    inputs: dict[str, np.ndarray],
    known: Int[np.ndarray, " res"],
    guessed: Int[np.ndarray, " res"] | None = None,
) -> dict[str, np.ndarray]:
    """`inputs` with these partners as the known and the guessed ones."""
    pairs = np.argwhere(np.triu(inputs["channels"].any(-1)))
    predicted = PairChannels(pairs, inputs["channels"][*pairs.T, :-1])
    linked = inputs["ends"][1:] % 2 == 0
    return inputs | _pair_inputs(inputs["letters"], predicted, known, linked, guessed)


def _pair_inputs(
    letters: Int[np.ndarray, " res"],
    predicted: PairChannels,
    known: Int[np.ndarray, " res"] | None,
    linked: np.ndarray,
    guessed: Int[np.ndarray, " res"] | None,
) -> dict[str, np.ndarray]:
    length, predicted = len(linked) + 1, predicted.overridden(known)
    channels = np.zeros((length, length, PAIR_CHANNELS), dtype=np.float32)
    i, j = predicted.pairs.T
    channels[i, j, :-1] = channels[j, i, :-1] = predicted.values
    for mark, partners in ((-1, guessed), (1, known)):
        if partners is not None:
            channels[partners >= 0, partners[partners >= 0], -1] = mark
    steps = path_lengths(linked, predicted.partners(length) if guessed is None else guessed)
    paired = channels.sum(1)[:, [CHANNELS.index("turner"), CHANNELS.index("andronescu")]].mean(1)
    stems = possible_stems(letters, paired)
    return {"channels": channels, "path": _STEP_BIN[steps], "stems": stems}


def path_lengths(
    linked: np.ndarray, partners: Int[np.ndarray, " res"]
) -> Int[np.ndarray, "res res"]:
    """Fewest steps along the backbone and across pairs, capped past the last bin."""
    cap = len(_STEP_BIN) - 1
    own = np.arange(len(partners))
    neighbours = (
        own - np.r_[False, linked],
        own + np.r_[linked, False],
        np.where(partners < 0, own, partners),
    )
    steps = np.full((len(own), len(own)), cap, dtype=np.uint8)
    steps[own, own] = 0
    for _ in range(cap):
        nearer = np.minimum(steps, np.minimum.reduce([steps[rows] for rows in neighbours]) + 1)
        if np.array_equal(nearer, steps):
            break
        steps = nearer
    return steps
