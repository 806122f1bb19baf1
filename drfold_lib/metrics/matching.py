"""Which residue of a model is which residue of its native, whatever their names and numbers."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from jaxtyping import Float, Int

from drfold_lib.errors import InputError
from drfold_lib.metrics.copies import Pairing, assignments
from drfold_lib.metrics.limits import require_scorable
from drfold_lib.metrics.sequence_alignment import MATCH, AlignedResidues, align
from drfold_lib.metrics.tm import tm_score
from drfold_lib.structure.model import Structure
from drfold_lib.structure.nucleotides import ATOM_INDEX

#: Two chains are one molecule when this share of the shorter aligns, at this identity.
MIN_OVERLAP, MIN_IDENTITY = 0.5, 0.8
#: The greatest accepted probability that a short sequence is found in a long one by luck.
_MAX_CHANCE = 1e-4
#: Two chains are copies when this share of the shorter aligns.
_COPY_OVERLAP = 0.8
#: So many aligned residues in another chain of the model are no chance.
_SURE_RUN = 6
#: The TM-score decides among so many assignments of copies.
_MAX_SCORED = 24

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
    def ordered_model(self) -> Structure:
        """The model with its chains in the native's order. One with no counterpart goes last."""
        chain = replace(self.model, pieces=None).chain_index
        first = np.full(chain[-1] + 1, len(self.native))
        np.minimum.at(first, chain[self.in_native >= 0], self.in_native[self.in_native >= 0])
        return self.model.select(np.argsort(first[chain], kind="stable"))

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
    # Pieces that share a name are either one molecule with gaps, or strands of their own.
    forms = [native] if native.pieces is None else [replace(native, pieces=None), native]
    tried = [_match_chains(model, native, _chains(form)) for form in forms]
    best, evidence = max(tried, key=lambda each: _merit(each[0])) if tried[1:] else tried[0]
    _require_one_molecule(best, evidence)
    return best


def _chains(structure: Structure) -> list[_Chain]:
    return np.split(np.arange(len(structure)), np.flatnonzero(np.diff(structure.chain_index)) + 1)


def _match_chains(model: Structure, native: Structure, chains: list[_Chain]) -> tuple[Match, float]:
    """Also gives the total score of the alignments."""
    chains = sorted(chains, key=lambda rows: (-len(rows), native.select(rows).sequence))
    strands = [native.select(chain) for chain in chains]
    kinds = _kinds(strands)
    claims, evidence = _claims(model, strands, chains)

    def matched(pairings: list[Pairing]) -> Match:
        in_model = np.full(len(native), -1)
        for each in pairings:
            in_model[each.native_rows] = each.model_rows
        taken = {each.chain for each in pairings}
        spare = {kinds[chain] for chain in taken}
        kept = [chains[k] for k, kind in enumerate(kinds) if k in taken or kind not in spare]
        rows = np.sort(np.concatenate(kept))
        return Match(model, native.select(rows), in_model[rows])

    pairings = _pairings(model, strands, chains, kinds, claims)
    if len(pairings) > len(claims) and (
        options := assignments(pairings, *_traces(model, native))[:_MAX_SCORED]
    ):
        return max(map(matched, options), key=_fit), evidence
    return matched(claims), evidence


def _kinds(chains: list[Structure]) -> list[int]:
    """For each chain, the first chain that it is a copy of."""
    kinds: list[int] = []
    for index, chain in enumerate(chains):
        copies = (kind for kind in sorted(set(kinds)) if _is_copy(chain, chains[kind]))
        kinds.append(next(copies, index))
    return kinds


def _is_copy(first: Structure, second: Structure) -> bool:
    shorter, longer = sorted((len(first), len(second)))
    if shorter < MIN_OVERLAP * longer:
        return False
    alignment = align(first, second)
    return _agrees(alignment, longer) and len(alignment.first) >= _COPY_OVERLAP * shorter


def _agrees(alignment: AlignedResidues, length: int) -> bool:
    return alignment.identity >= MIN_IDENTITY and len(alignment.first) >= MIN_OVERLAP * length


def _claims(
    model: Structure, strands: list[Structure], chains: list[_Chain]
) -> tuple[list[Pairing], float]:
    """Let each native chain in turn claim residues of the model. Also gives the total score."""
    free, chain = np.arange(len(model)), model.chain_index
    chain_length = np.bincount(chain)[chain]
    claims: list[Pairing] = []
    evidence = 0.0
    for index, strand in enumerate(strands):
        if not len(free):
            break
        alignment = align(strand, model.select(free))
        claimed = free[alignment.second]
        if _agrees(alignment, min(len(strand), chain_length[claimed].max(initial=1))):
            # A few letters of a neighbouring chain agree by chance.
            share = np.bincount(chain[claimed])[chain[claimed]]
            sure = share >= np.minimum(MIN_OVERLAP * chain_length[claimed], _SURE_RUN)
            sure |= share == share.max()
            rows, claimed = chains[index][alignment.first[sure]], claimed[sure]
            claims.append(Pairing(index, len(claims), rows, claimed))
            free = free[(free < claimed[0]) | (free > claimed[-1])]
            evidence += alignment.score
    return claims, evidence


def _pairings(
    model: Structure,
    strands: list[Structure],
    chains: list[_Chain],
    kinds: list[int],
    claims: list[Pairing],
) -> list[Pairing]:
    """Each native chain with each part of the model that is of its kind.

    A part is a claim with the unclaimed residues beside it, or a chain that nothing claimed.
    """
    owner = np.full(len(model), -1)
    for claim in claims:
        owner[claim.model_rows] = claim.part
    part_kinds = [{kinds[claim.chain]} for claim in claims]
    for rows in _chains(model):
        if len(claimed := rows[owner[rows] >= 0]):
            owner[rows] = owner[claimed[np.maximum(np.searchsorted(claimed, rows, "right") - 1, 0)]]
        else:
            owner[rows], extra = len(part_kinds), model.select(rows)
            part_kinds.append({kind for kind in set(kinds) if _is_copy(extra, strands[kind])})
    pairings = []
    for part, allowed in enumerate(part_kinds):
        rows = np.flatnonzero(owner == part)
        piece = model.select(rows)
        for index in (index for index, kind in enumerate(kinds) if kind in allowed):
            found = align(strands[index], piece)
            if _agrees(found, min(len(piece), len(strands[index]))):
                pairings.append(
                    Pairing(index, part, chains[index][found.first], rows[found.second])
                )
            elif part < len(claims) and claims[part].chain == index:
                pairings.append(claims[part])
    return pairings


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


def _traces(model: Structure, native: Structure) -> tuple[np.ndarray, np.ndarray]:
    """TM-score's C3' atoms, or whichever a coarse model has."""
    shared = np.asarray(model.present.any(0) & native.present.any(0))
    atom = next((name for name in ("C3'", "C4'", "P") if shared[ATOM_INDEX[name]]), "C1'")
    return model.atom(atom), native.atom(atom)


def _fit(match: Match) -> float:
    model, native = _traces(match.model, match.native)
    return tm_score(match.in_native_order(model), native, len(native))


def _merit(match: Match) -> tuple[int, float]:
    return int((match.in_model >= 0).sum()), _fit(match)
