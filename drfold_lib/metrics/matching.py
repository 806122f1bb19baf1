"""Which residue of a model is which residue of its native, whatever their names and numbers."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from jaxtyping import Float, Int

from drfold_lib.errors import InputError
from drfold_lib.metrics.limits import require_scorable
from drfold_lib.metrics.sequence_alignment import MATCH, Alignment, align
from drfold_lib.metrics.tm import tm_score
from drfold_lib.structure.model import Structure

#: Two chains are one molecule when this share of the shorter aligns, at this identity.
MIN_OVERLAP, MIN_IDENTITY = 0.5, 0.8
#: The greatest accepted probability that a short sequence is found in a long one by luck.
_MAX_CHANCE = 1e-4
#: Enough for every single exchange among 16 copies.
MAX_EXCHANGES = 120

_Chain = Int[np.ndarray, " res"]


@dataclass(frozen=True, eq=False)
class Match:
    """A model, its native without spare copies of a chain, and how their residues correspond."""

    model: Structure
    native: Structure
    #: The model's index for each residue of the native, or -1.
    in_model: Int[np.ndarray, " res"]

    @cached_property
    def coordinates(self) -> Float[np.ndarray, "res atom 3"]:
        """The model's atoms in the native's rows; NaN where it has none."""
        return self.in_native_order(self.model.coordinates)

    @cached_property
    def in_native(self) -> Int[np.ndarray, " model_res"]:
        """The native's index for each residue of the model, or -1."""
        rows = np.full(len(self.model), -1)
        rows[self.in_model[self.in_model >= 0]] = np.flatnonzero(self.in_model >= 0)
        return rows

    @property
    def length(self) -> int:
        """The native's resolved length: its residues with a C3' atom."""
        return int(np.isfinite(self.native.atom("C3'")[:, 0]).sum())

    def in_native_order(
        self, values: Float[np.ndarray, "model_res *rest"]
    ) -> Float[np.ndarray, "res *rest"]:
        """Values of the model's residues, in the native's rows; NaN for an unmatched row."""
        ordered = values[self.in_model].astype(float)
        ordered[self.in_model < 0] = np.nan
        return ordered


def match_residues(model: Structure, native: Structure) -> Match:
    """Match by sequence; among copies of one chain, by fit. Refuses two different molecules."""
    require_scorable(model, "model")
    require_scorable(native, "native")
    if model.sequence == native.sequence and not native.chain_index.any():
        return Match(model, native, np.arange(len(native)))
    chains = np.split(np.arange(len(native)), np.flatnonzero(np.diff(native.chain_index)) + 1)
    chains.sort(key=len, reverse=True)
    kinds = _kinds([native.select(chain) for chain in chains])
    best, evidence = _match_in_order(model, native, chains, kinds)
    _require_one_molecule(best, evidence)
    return _best_copies(best, native, chains, kinds)


def _best_copies(best: Match, native: Structure, chains: list[_Chain], kinds: list[int]) -> Match:
    """Exchange copies of a chain, one or two at a time, wherever that improves the fit."""
    places = itertools.combinations(range(len(kinds)), 2)
    swaps = [(a, b) for a, b in places if kinds[a] == kinds[b]]
    moves = itertools.chain(zip(swaps), itertools.combinations(swaps, 2))
    best_fit = _fit(best) if swaps else 0.0
    for move in itertools.islice(moves, MAX_EXCHANGES):
        order = list(chains)
        for a, b in move:
            order[a], order[b] = order[b], order[a]
        trial, _ = _match_in_order(best.model, native, order, kinds)
        if (trial_fit := _fit(trial)) > best_fit + 1e-9:
            best, best_fit, chains = trial, trial_fit, order
    return best


def _kinds(chains: list[Structure]) -> list[int]:
    """For each chain, the first chain that it is a copy of."""
    kinds: list[int] = []
    for index, chain in enumerate(chains):
        copies = (
            kind
            for kind in sorted(set(kinds))
            if len(chain) >= MIN_OVERLAP * len(chains[kind])
            and _agrees(align(chain, chains[kind]), len(chains[kind]))
        )
        kinds.append(next(copies, index))
    return kinds


def _agrees(alignment: Alignment, length: int) -> bool:
    return alignment.identity >= MIN_IDENTITY and len(alignment.first) >= MIN_OVERLAP * length


def _match_in_order(
    model: Structure, native: Structure, chains: list[_Chain], kinds: list[int]
) -> tuple[Match, float]:
    """Let each native chain in turn claim residues of the model. Also gives the total score."""
    in_model = np.full(len(native), -1)
    free = np.arange(len(model))
    chain_length = np.bincount(model.chain_index)[model.chain_index]
    matched_kinds, kept, evidence = set(), [], 0.0
    for chain, kind in zip(chains, kinds, strict=True):
        if len(free):
            alignment = align(native.select(chain), model.select(free))
            claimed = free[alignment.second]
            if _agrees(alignment, min(len(chain), chain_length[claimed].max(initial=1))):
                in_model[chain[alignment.first]] = claimed
                free = free[(free < claimed[0]) | (free > claimed[-1])]
                matched_kinds.add(kind)
                evidence += alignment.score
        if kind not in matched_kinds or (in_model[chain] >= 0).any():
            kept.append(chain)
    rows = np.sort(np.concatenate(kept))
    return Match(model, native.select(rows), in_model[rows]), evidence


def _require_one_molecule(match: Match, evidence: float) -> None:
    shorter, longer = sorted((match.model.sequence, match.native.sequence), key=len)
    matched = (match.in_model >= 0).sum()
    placements = len(longer) + len(shorter) - 2 * matched + 1
    beyond_chance = evidence >= MATCH * math.log(placements / _MAX_CHANCE, 4)
    trimmed = shorter in longer and len(shorter) >= MIN_OVERLAP * len(longer)
    if matched < MIN_OVERLAP * len(shorter) or not (beyond_chance or trimmed):
        raise InputError(
            f"the model ({_describe(match.model)}) and the native ({_describe(match.native)}) are"
            f" different molecules; give two structures that share {MIN_OVERLAP:.0%} of the shorter"
            f" sequence at {MIN_IDENTITY:.0%} identity"
        )


def _describe(structure: Structure) -> str:
    return f"{len(structure)} nt, {structure.sequence[:12]}{'...' * (len(structure) > 12)}"


def _fit(match: Match) -> float:
    """The TM-score on C4', which coarse models have too."""
    model = match.in_native_order(match.model.atom("C4'"))
    return tm_score(model, match.native.atom("C4'"), len(match.native))
