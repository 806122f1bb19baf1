"""Derive folding/base_pair_geometry.npz: the shapes of base pairs and of stacked G-tetrads.

python benchmarks/base_pair_geometry.py FOLDER [FOLDER ...]
"""

import itertools
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from drfold_lib.atoms import skeleton as sk
from drfold_lib.atoms.fitting import misfits, superpose
from drfold_lib.folding.base_pairs import FORMAT, GEOMETRY, spans
from drfold_lib.metrics.interactions import STACK, interactions
from drfold_lib.structure.frames import Frames
from drfold_lib.structure.model import Structure
from drfold_lib.structure.nucleotides import (
    ATOM_INDEX,
    ATOM_MASK,
    BASE_ATOMS,
    PAIR_CLASSES,
    UNKNOWN,
    encode,
)
from drfold_lib.structure.pairs import canonical_partners
from drfold_lib.structure.reading import read_structure, structure_files

#: A pair seen less often than this borrows from those of its class with the most similar letters.
MIN_MEMBERS = 6
#: A mean is taken over the largest group of shapes within this RMSD of one of them, in Å.
SAME_SHAPE = 0.8
MAX_CANDIDATES = 200
TETRAD_ATOMS = (*BASE_ATOMS["G"], "C1'", "C4'", "P")
BASE_POINTS = sk.points("C1'", "N", "CA", "CB")


def commonest(shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean of the largest group of like shapes, and which shapes are in that group."""
    candidates = shapes[:: len(shapes) // MAX_CANDIDATES + 1].copy()
    alike = misfits(candidates, shapes, np.ones(shapes.shape[1])) < SAME_SHAPE**2 * shapes.shape[1]
    centre = alike.sum(0).argmax()
    mean = superpose(shapes[alike[:, centre]], candidates[centre]).mean(0)
    return mean - mean.mean(0), alike[:, centre]


def stacked_tetrads(hoogsteen: dict[int, int], linked: np.ndarray) -> list[list[int]]:
    """Two tetrads on parallel strands, 5' first. Each G gives its Watson-Crick edge to the next."""
    tetrads = []
    for first in hoogsteen:
        ring = [first]
        for _ in range(4):
            ring.append(hoogsteen.get(ring[-1], -1))
        if ring[4] == first and len(set(ring)) == 4:
            tetrads.append(ring[:4])
    return [
        ring + above
        for ring in tetrads
        if (above := [residue + 1 for residue in ring]) in tetrads and linked[ring].all()
    ]


def derive(structures: list[Structure]) -> dict[str, np.ndarray]:
    seen, stacks = defaultdict(list), []
    also_paired = np.zeros((len(PAIR_CLASSES), 4, 4))
    for whole in structures:
        letters = encode(whole.sequence)
        complete = (whole.present >= ATOM_MASK[letters]).all(1) & (letters != UNKNOWN)
        if complete.sum() < 2:
            continue
        structure, letters = whole.select(np.flatnonzero(complete)), letters[complete]
        skeletons = sk.skeletons(sk.with_standard_phosphates(structure.coordinates), letters)
        hoogsteen, linked = {}, np.r_[structure.linked, False]
        partners = canonical_partners(structure)
        for pair in sorted(each for each in interactions(structure) if each.kind != STACK):
            ends = (pair.first, pair.first_side), (pair.second, pair.second_side)
            for (i, own), (j, other) in (ends, ends[::-1]):
                name = "tc"[pair.cis] + own + other
                seen[name, letters[i], letters[j]].append(skeletons[[i, j]])
                place = PAIR_CLASSES.index(name), letters[i], letters[j]
                also_paired[place] += partners[i] not in (-1, j)
                if name == "cWH" and structure.sequence[i] + structure.sequence[j] == "GG":
                    hoogsteen[i] = j
        stacks += [structure.coordinates[rows] for rows in stacked_tetrads(hoogsteen, linked)]

    rows = []
    for name, a, b in itertools.product(PAIR_CLASSES, range(4), range(4)):
        members: list[np.ndarray] = []
        # A and G are even, and C and U odd.
        unlike = {
            (c, d): (c != a) + (d != b) + 2 * ((c - a) % 2 + (d - b) % 2)
            for c, d in np.ndindex(4, 4)
        }
        for other in sorted(unlike, key=unlike.__getitem__):
            if len(members) < MIN_MEMBERS:
                members += seen[name, *other]
        pairs = np.array(members)
        bases, kept = commonest(pairs[:, :, BASE_POINTS].reshape(len(pairs), -1, 3))
        frames = Frames.from_beads(pairs[kept][:, :, sk.points("P", "C4'", "N")].reshape(-1, 3, 3))
        across = spans(frames, *np.arange(2 * kept.sum()).reshape(-1, 2).T)
        rows.append(
            (len(seen[name, a, b]), bases.reshape(2, -1, 3), np.percentile(across, (16, 84), 0))
        )
    counts, bases, ranges = (
        np.reshape(column, (len(PAIR_CLASSES), 4, 4, *np.shape(column[0])))
        for column in zip(*rows, strict=True)
    )
    atoms = np.array(stacks)[:, :, [ATOM_INDEX[name] for name in TETRAD_ATOMS]]
    base = len(BASE_ATOMS["G"])
    bases_alone, kept = commonest(atoms[:, :, :base].reshape(len(atoms), -1, 3))
    motions = Frames.fit(atoms[kept, :, :base].reshape(kept.sum(), -1, 3), bases_alone)
    laid = motions.apply(atoms[kept].reshape(kept.sum(), -1, 3))
    stack = np.full((8, len(ATOM_INDEX), 3), np.nan)
    stack[:, [ATOM_INDEX[name] for name in TETRAD_ATOMS]] = laid.mean(0).reshape(8, -1, 3)
    print(f"{counts.sum() // 2} pairs; {kept.sum() // 4} of {len(stacks) // 4} tetrad steps")
    arrays = {"counts": counts, "triples": also_paired, "bases": bases, "ranges": ranges}
    return arrays | {"tetrads": stack.reshape(2, 4, -1, 3)}


if __name__ == "__main__":
    paths = [path for folder in sys.argv[1:] for path in structure_files(Path(folder))]
    derived = derive([read_structure(path) for path in paths])
    np.savez_compressed(
        GEOMETRY, format=FORMAT, **{name: x.astype(np.float32) for name, x in derived.items()}
    )
