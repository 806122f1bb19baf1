"""Which residue of a model is which residue of its native, whatever their names and numbers."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from jaxtyping import Float, Int

from drfold_lib.errors import InputError
from drfold_lib.metrics.sequence_alignment import MATCH, Alignment, align
from drfold_lib.metrics.tm import tm_score
from drfold_lib.structure.model import Structure

#: Two chains are one molecule when this share of the shorter aligns, at this identity.
MIN_OVERLAP, MIN_IDENTITY = 0.5, 0.8
#: The greatest accepted probability that a short sequence is found in a long one by luck.
_MAX_CHANCE = 0.01
#: Alignment takes time and memory in the product of the two lengths.
MAX_RESIDUES = 10_000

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
    if (size := max(len(model), len(native))) > MAX_RESIDUES:
        raise InputError(f"{size:,} nt is past the limit of {MAX_RESIDUES:,}; score fewer chains")
    chains = np.split(np.arange(len(native)), np.flatnonzero(np.diff(native.chain_index)) + 1)
    chains.sort(key=len, reverse=True)
    kinds = _kinds([native.select(chain) for chain in chains])
    best, evidence = _match_in_order(model, native, chains, kinds)
    _require_one_molecule(best, evidence)
    swaps = [
        (a, b) for a, b in itertools.combinations(range(len(kinds)), 2) if kinds[a] == kinds[b]
    ]
    best_fit = _fit(best) if swaps else 0.0
    for a, b in swaps:
        swapped = list(chains)
        swapped[a], swapped[b] = chains[b], chains[a]
        if a < len(best.native.chains):
            trial, _ = _match_in_order(model, native, swapped, kinds)
            if (trial_fit := _fit(trial)) > best_fit + 1e-9:
                best, best_fit, chains = trial, trial_fit, swapped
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
    shorter, longer = sorted((len(match.model), len(match.native)))
    needed = MATCH * math.log((longer - shorter + 1) / _MAX_CHANCE, 4)
    matched = (match.in_model >= 0).sum()
    if match.model.sequence != match.native.sequence and (
        matched < MIN_OVERLAP * shorter or evidence < needed
    ):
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
