"""The user's structures of a target, of its parts or of a relative, matched to it by sequence."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from Bio.Align import PairwiseAligner
from jaxtyping import Bool, Int
from scipy.spatial import KDTree

from drfold_lib.errors import InputError
from drfold_lib.folding.rigid_bodies import RigidBody, held_residues
from drfold_lib.metrics.limits import require_scorable
from drfold_lib.metrics.sequence_alignment import align
from drfold_lib.structure.frames import C4, Frames, P, require_angstroms
from drfold_lib.structure.model import MAX_VIRTUAL_BOND, Structure
from drfold_lib.structure.nucleotides import UNKNOWN, encode
from drfold_lib.structure.reading import read_structure
from drfold_lib.targets.text import located

#: Long gaps are cheap, since a construct may have a whole domain in place of a crystal's loop.
_ALIGNER = PairwiseAligner(
    mode="local", match_score=1, mismatch_score=-1, open_gap_score=-4, extend_gap_score=-0.05
)
#: By luck, a score is reached about three times less often for each point more.
_LUCK_BASE, _MAX_CHANCE = 3.0, 0.002
_MIN_RESIDUES = 4
#: A stretch that comes within this many residues of either sequence's end is taken to reach it.
_END = 3
#: In Å: chains whose glycosidic nitrogens come this near are in contact.
_CONTACT = 10.0
#: In Å: the most that a residue of a loop adds to the distance between its ends.
_LOOP_STEP = 5.5
#: In Å: two templates that differ by more than this RMSD cannot both hold the same residues.
_MAX_CONFLICT = 1.0


class _Match(NamedTuple):
    score: float
    #: Residues of the template, and of the target.
    own: Int[np.ndarray, " pair"]
    target: Int[np.ndarray, " pair"]


def read_templates(paths: Sequence[Path], chains: tuple[str, ...]) -> list[RigidBody]:
    """The matched residues of each file. Chains that touch in a file stay as they are to another.

    Where two files disagree on the same residues, the first holds.
    """
    bodies: list[RigidBody] = []
    target = Structure.from_beads(chains, np.full((sum(map(len, chains)), 3, 3), np.nan))
    for path in paths:
        template = read_structure(path)
        with located(path):
            require_scorable(template, "template")
            template = template.select(np.flatnonzero(_has_beads(template)))
            if len(template) < _MIN_RESIDUES:
                raise InputError(
                    "too few nucleotides have C4' and N1/N9; run `drfold refine` on it"
                )
            require_angstroms(template.beads)
            free = ~held_residues(bodies, len(target))
            found = [
                _body(path.name, template, target, m) for m in _mappings(template, target, free)
            ]
            if not any(body.placed.sum() >= _MIN_RESIDUES - 1 for body in found):
                raise InputError(
                    f"none of its {len(template)} nucleotides match the target's sequence; "
                    "give a structure of this RNA, of a part of it or of a close relative"
                )
        for body in found:
            for earlier in bodies:
                body = _yielding(body, earlier)
            bodies += [body] * bool(body.placed.sum() >= _MIN_RESIDUES - 1)
    return bodies


def _has_beads(template: Structure) -> Bool[np.ndarray, " res"]:
    return np.isfinite(template.beads[:, C4:]).all((1, 2))


def _mappings(
    template: Structure, target: Structure, free: Bool[np.ndarray, " res"]
) -> Iterator[Int[np.ndarray, " res"]]:
    """For each group of touching chains, the template's residue for each of the target's, or -1.

    A crystal often has several copies, so a group grows by the chain that is most in contact.
    """
    names, nitrogens = template.chain_names, template.beads[:, -1]
    waiting = [np.flatnonzero(names == name) for name in dict.fromkeys(names)]
    unclaimed = np.ones(len(target), dtype=bool)
    mapping = np.full(len(target), -1)
    while True:
        matches = [_preferring(free, template, rows, target, unclaimed) for rows in waiting]
        waiting = [rows for rows, match in zip(waiting, matches, strict=True) if match]
        found = [match for match in matches if match]
        group = KDTree(nitrogens[mapping[mapping >= 0]])
        contacts = [group.count_neighbors(KDTree(nitrogens[m.own]), _CONTACT) for m in found]
        if not any(contacts) and (mapping >= 0).any():
            yield mapping
            mapping = np.full(len(target), -1)
        if not found:
            return
        best = max(range(len(found)), key=lambda k: (contacts[k], found[k].score))
        mapping[found[best].target], unclaimed[found[best].target] = found[best].own, False
        del waiting[best]


def _preferring(
    free: Bool[np.ndarray, " res"],
    template: Structure,
    rows: Int[np.ndarray, " own"],
    target: Structure,
    allowed: Bool[np.ndarray, " res"],
) -> _Match | None:
    """The best match. Of equals, one on `free` residues, so that each repeat gets its own file."""
    choices = [allowed & free, allowed] if (allowed & ~free).any() else [allowed]
    matches = filter(None, (_match(template, rows, target, choice) for choice in choices))
    return max(matches, key=lambda match: match.score, default=None)


def _match(
    template: Structure,
    rows: Int[np.ndarray, " own"],
    target: Structure,
    allowed: Bool[np.ndarray, " res"],
) -> _Match | None:
    """A local alignment finds the common stretch, and `align` puts its gaps at the chain breaks."""
    chain, places = template.select(rows), np.flatnonzero(allowed)
    sequence = target.select(places).sequence
    score = _ALIGNER.score(chain.sequence, sequence) if sequence else 0
    by_luck = math.log(len(rows) * len(target) / _MAX_CHANCE, _LUCK_BASE)
    if score < max(min(by_luck, len(rows), min(map(len, target.chains))), _MIN_RESIDUES):
        return None
    ends = _ALIGNER.align(chain.sequence, sequence)[0].coordinates[:, [0, -1]]
    # A local alignment stops short of a mutation near an end.
    ends[:, 0] -= start if (start := ends[:, 0].min()) <= _END else 0
    ends[:, 1] += rest if (rest := min([len(rows), len(places)] - ends[:, 1])) <= _END else 0
    own, theirs = ends
    rows, places = rows[slice(*own)], places[slice(*theirs)]
    aligned = align(template.select(rows), target.select(places))
    return _Match(score, rows[aligned.first], places[aligned.second])


def _body(
    name: str, template: Structure, target: Structure, mapping: Int[np.ndarray, " res"]
) -> RigidBody:
    mapping = _bridgeable(mapping, template, target)
    placed = mapping >= 0
    letters = np.where(placed, encode(template.sequence)[mapping], UNKNOWN)
    coordinates = np.where(placed[:, None, None], template.coordinates[mapping], np.nan)
    identity = (placed & (letters == encode(target.sequence))).sum() / max(placed.sum(), 1)
    return RigidBody(name, coordinates, letters, mapping, float(identity))


def _bridgeable(
    mapping: Int[np.ndarray, " res"], template: Structure, target: Structure
) -> Int[np.ndarray, " res"]:
    """Let go of the residues beside a gap, until the target's own can span it.

    Those with other letters go first: they are more likely another loop than a mutated one.
    """
    mapping, beads, chain = mapping.copy(), template.beads, target.chain_index
    differs = encode(template.sequence)[mapping] != encode(target.sequence)
    while True:
        placed = np.flatnonzero(mapping >= 0)
        i, j = placed[:-1], placed[1:]
        span = np.linalg.norm(beads[mapping[i], C4] - beads[mapping[j], P], axis=-1)
        apart = np.linalg.norm(beads[mapping[i], C4] - beads[mapping[j], C4], axis=-1)
        reach = MAX_VIRTUAL_BOND + _LOOP_STEP * (j - i - 1)
        too_far = np.where(np.isnan(span), apart > reach + 1, span > reach)
        indel = (j - i) != (mapping[j] - mapping[i])
        no_room = indel & (span < MAX_VIRTUAL_BOND) & (j - i > 1)
        strained = (too_far | no_room) & (chain[i] == chain[j])
        loose = np.r_[i[indel & differs[i]], j[indel & differs[j]]]
        if not len(loose) and not len(loose := np.r_[i[strained], j[strained]]):
            return mapping
        mapping[loose] = -1


def _yielding(body: RigidBody, earlier: RigidBody) -> RigidBody:
    """`body`, without the residues that `earlier` holds in another shape."""
    shared = body.placed & earlier.placed
    if not shared.any():
        return body
    own, other = (each.structure.beads[shared].reshape(-1, 3) for each in (body, earlier))
    if ((Frames.fit(own, other).apply(own) - other) ** 2).sum(1).mean() < _MAX_CONFLICT**2:
        return body
    # Its other residues could not follow those that they are bonded to, so those go as well.
    lost = np.convolve(shared, np.ones(3), "same") > 0
    coordinates = np.where(lost[:, None, None], np.nan, body.coordinates)
    return replace(body, coordinates=coordinates, mapping=np.where(lost, -1, body.mapping))
