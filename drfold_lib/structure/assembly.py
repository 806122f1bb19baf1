"""The biological assembly: a crystal's chains with the symmetry mates that complete them."""

from collections.abc import Sequence
from dataclasses import replace

import gemmi
import numpy as np
from scipy.spatial import KDTree

from drfold_lib.structure.model import Structure
from drfold_lib.structure.residues import Residue

#: Mates are added up to this many nucleotides. A virus repeats its RNA sixty times.
_MAX_ADDED = 10_000
#: A mate with this share of its C4' atoms this near another's, in Å, is the same strand disordered.
_OVERLAID_SHARE, _OVERLAID = 0.2, 2.5


def assemble(
    structure: Structure, residues: Sequence[Residue], assemblies: Sequence[gemmi.Assembly]
) -> Structure:
    """Each chain as the first assembly that has it places it. Its mates are named A-2, A-3, ..."""
    segments = np.array([residue.segment for residue in residues])
    chains = np.array([residue.chain for residue in residues])
    free, copies = np.ones(len(structure), bool), np.zeros(len(structure), int)
    parts: list[Structure] = []
    moved, added = False, 0
    for assembly in assemblies:
        listed = [
            np.isin(segments, generator.subchains) | np.isin(chains, generator.chains)
            for generator in assembly.generators
        ]
        for generator, members in zip(assembly.generators, listed, strict=True):
            rows = np.flatnonzero(members & free)
            for operator in generator.operators if len(rows) else ():
                part = _copy(structure.select(rows), operator.transform, copies[rows])
                is_mate = bool(copies[rows].all())
                if is_mate and (added + len(rows) > _MAX_ADDED or _overlaid(part, parts)):
                    continue
                parts.append(part)
                copies[rows] += 1
                added += is_mate * len(rows)
                moved |= not operator.transform.is_identity()
        free = copies == 0
    if not moved:
        return structure
    parts.append(structure.select(np.flatnonzero(free)))
    arrays = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in ("coordinates", "chain_names", "numbers", "insertion_codes")
    }
    pieces = np.concatenate([part.chain_index[: len(part)] for part in parts])
    return Structure("".join(part.sequence for part in parts), **arrays, pieces=pieces)


def _copy(part: Structure, motion: gemmi.Transform, earlier: np.ndarray) -> Structure:
    names = [f"{n}-{k + 1}" if k else n for n, k in zip(part.chain_names, earlier, strict=True)]
    coordinates = part.coordinates @ np.array(motion.mat.tolist()).T + motion.vec.tolist()
    return replace(part, coordinates=coordinates, chain_names=np.array(names))


def _overlaid(part: Structure, others: list[Structure]) -> bool:
    own, theirs = part.atom("C4'"), np.concatenate([other.atom("C4'") for other in others])
    own, theirs = own[np.isfinite(own).all(1)], theirs[np.isfinite(theirs).all(1)]
    return bool((KDTree(theirs).query(own)[0] < _OVERLAID).sum() > _OVERLAID_SHARE * len(own))
