"""Derive the library of mean shapes: `python -m drfold_lib.atoms.derive FOLDER`."""

import itertools
from dataclasses import dataclass
from pathlib import Path

import gemmi
import numpy as np
import typer
from jaxtyping import Bool, Float, Int
from scipy.cluster.vq import kmeans2, vq

from drfold_lib.atoms import skeleton as sk
from drfold_lib.atoms.fitting import misfits, superpose
from drfold_lib.atoms.library import LIBRARY_PATH, PAIR_TYPES, Library
from drfold_lib.structure.geometry import dihedral_angle
from drfold_lib.structure.model import Structure
from drfold_lib.structure.nucleotides import ATOM_INDEX, ATOM_MASK, BACKBONE_ATOMS, UNKNOWN, encode
from drfold_lib.structure.pairs import canonical_partners
from drfold_lib.structure.reading import read_structure

#: Resolution limits in Å: for conformers, and for bond lengths and angles.
_RESOLUTION, _SHARP_RESOLUTION = 3.3, 2.2
_RESOLUTION_TAGS = ("_refine.ls_d_res_high", "_em_3d_reconstruction.resolution")
#: Conformers for the puckers 3'3', 3'2', 2'3' and 2'2', before rare ones are dropped.
_CLUSTERS = (200, 80, 80, 50)
_MIN_MEMBERS = 6
#: δ is near 82° in C3'-endo sugars and near 147° in C2'-endo ones.
_PUCKER_DIVIDE = np.radians(115.0)
_BACKBONE = ("C4'", "C3'", "O3'", "P+", "O5'+", "C5'+", "C4'+", "C3'+")
_TORSIONS = [_BACKBONE[k : k + 4] for k in range(5)]
_TORSIONS += [("O4'", "C1'", "N", "CA"), ("O4'+", "C1'+", "N+", "CA+")]
#: In clustering, a change of this many Å between the two residues counts like a radian.
_DISTANCE_SCALE = 2.5
#: The atoms that a suite's own torsions place.
_CORE = sk.points(*sk.POINTS[4:], *sk.SUITE_POINTS[sk.SIZE : -1])
#: Pseudo-counts that draw a rare class's statistics towards the general ones.
_PRIOR_COUNT = 20.0


@dataclass(frozen=True, eq=False)
class _Sample:
    """Complete residues of many structures, end to end."""

    atoms: Float[np.ndarray, "res atom 3"]
    letters: Int[np.ndarray, " res"]
    links: Bool[np.ndarray, " res-1"]
    partners: Int[np.ndarray, " res"]
    sharp: Bool[np.ndarray, " res"]


def derive_library(entries: list[tuple[Structure, float]]) -> Library:
    """The library of these structures, each given with its resolution in Å."""
    sample = _pool(entries)
    skeleton = sk.skeletons(sample.atoms, sample.letters)
    suites = sk.suites(skeleton, sample.links)
    pucker = (np.abs(_torsion(suites, ("C5'", "C4'", "C3'", "O3'"))) > _PUCKER_DIVIDE).astype(int)
    labels = _cluster(suites, pucker, sample.links)
    members = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
    conformers = np.array([_mean_shape(suites[rows], _CORE) for rows in members])
    ends = np.array([pucker[[rows[0], rows[0] + 1]] for rows in members])
    sharp = suites[sample.sharp & (labels >= 0)]
    sugar = skeleton[:, sk.points(*sk.SUGAR)]
    letter_pairs = 4 * sample.letters + sk.following(sample.letters, sample.links, 0)
    states = sk.pairing_states(sample.partners, sample.links)
    pairs, steps = _pairs_and_steps(skeleton, sample)
    return Library(
        bases=_bases(sample),
        sugars=np.array([_mean_shape(sugar[sample.sharp & (pucker == p)]) for p in range(2)]),
        phosphate=_mean_shape(sharp[:, sk.points(*sk.PHOSPHATE)]),
        hinges=np.array([_mean_shape(sharp[:, sk.points(*hinge)]) for hinge in sk.HINGES]),
        conformers=conformers,
        puckers=ends[:, 0],
        variances=np.array([_variance(conformers[k], suites[r]) for k, r in enumerate(members)]),
        start_costs=-np.log(np.bincount(labels[labels >= 0]) / (labels >= 0).sum()),
        transition_costs=_transition_costs(labels, conformers, ends),
        pairing_costs=_context_costs(states, labels, sk.PAIRING_STATES),
        letter_costs=_context_costs(letter_pairs, labels, 16).reshape(4, 4, -1),
        pairs=pairs,
        steps=steps,
    )


def _pool(entries: list[tuple[Structure, float]]) -> _Sample:
    atoms, letters, links, partners, sharp = [], [], [], [], []
    offset = 0
    for whole, resolution in entries:
        codes = encode(whole.sequence)
        complete = (whole.present == ATOM_MASK[codes]).all(-1) & (codes != UNKNOWN)
        if complete.sum() < 2:
            continue
        part = whole.select(np.flatnonzero(complete))
        bonds = np.linalg.norm(part.atom("P")[1:] - part.atom("O3'")[:-1], axis=-1)
        paired = canonical_partners(part)
        atoms.append(sk.with_standard_phosphates(part.coordinates))
        letters.append(codes[complete])
        links.append(np.r_[np.abs(bonds - 1.6) < 0.1, False])
        partners.append(np.where(paired < 0, -1, paired + offset))
        sharp.append(np.full(len(part), resolution <= _SHARP_RESOLUTION))
        offset += len(part)
    joined = [np.concatenate(parts) for parts in (atoms, letters, links, partners, sharp)]
    return _Sample(joined[0], joined[1], joined[2][:-1], joined[3], joined[4])


def _torsion(suites: np.ndarray, names: tuple[str, ...]) -> Float[np.ndarray, " res"]:
    return dihedral_angle(*suites[:, sk.points(*names)].swapaxes(0, 1))


def _mean_shape(
    shapes: Float[np.ndarray, "member point 3"], core: list[int] | slice = slice(None)
) -> Float[np.ndarray, "point 3"]:
    """The mean after superposing the members on their `core` points."""
    mean = shapes[0]
    for _ in range(3):
        target = np.full_like(mean, np.nan)
        target[core] = mean[core]
        fitted = superpose(shapes, target)
        mean = np.nansum(fitted, 0) / np.maximum(np.isfinite(fitted).sum(0), 1)
    return mean - mean[core].mean(0)


def _variance(mean: np.ndarray, members: np.ndarray) -> float:
    squares = misfits(mean[None], members, np.isin(np.arange(len(mean)), _CORE).astype(float))
    return squares.mean() / (3 * len(_CORE))


def _bases(sample: _Sample) -> Float[np.ndarray, "letter atom 3"]:
    bases = np.full((4, *sample.atoms.shape[1:]), np.nan)
    for letter, base in enumerate(bases):
        slots = np.flatnonzero(ATOM_MASK[letter])[len(BACKBONE_ATOMS) :]
        slots = np.r_[ATOM_INDEX["C1'"], slots]
        mean = _mean_shape(sample.atoms[sample.sharp & (sample.letters == letter)][:, slots])
        base[slots] = mean @ np.linalg.svd(mean)[2].T * [1.0, 1.0, 0.0]
    return bases


def _cluster(
    suites: np.ndarray, pucker: Int[np.ndarray, " res"], links: Bool[np.ndarray, " res-1"]
) -> Int[np.ndarray, " res"]:
    """Each suite's conformer by k-means, numbered from the commonest; -1 at a chain's end."""
    angles = np.stack([_torsion(suites, names) for names in _TORSIONS], axis=1)
    first, second = suites[:, sk.points("C4'", "N")], suites[:, sk.points("C4'+", "N+")]
    spans = np.linalg.norm(first[:, :, None] - second[:, None], axis=-1).reshape(-1, 4)
    features = np.c_[np.cos(angles), np.sin(angles), spans / _DISTANCE_SCALE]
    labels, random = np.full(len(suites), -1), np.random.default_rng(0)
    for kind, count in enumerate(_CLUSTERS):
        rows = np.flatnonzero(links & (2 * pucker[:-1] + pucker[1:] == kind))
        count = min(count, len(rows) // (2 * _MIN_MEMBERS))
        centres, found = kmeans2(features[rows], count, iter=15, minit="++", rng=random)
        centres = centres[np.bincount(found, minlength=count) >= _MIN_MEMBERS]
        labels[rows] = labels.max() + 1 + vq(features[rows], centres)[0]
    rank = np.argsort(np.argsort(-np.bincount(labels[labels >= 0]), kind="stable"))
    return np.where(labels < 0, -1, rank[labels])


def _transition_costs(
    labels: Int[np.ndarray, " res"], conformers: np.ndarray, ends: Int[np.ndarray, "conformer 2"]
) -> Float[np.ndarray, "conformer conformer"]:
    """Observed successions, smoothed by how alike two conformers make the residue they share."""
    counts = np.zeros((len(conformers),) * 2)
    seen = (labels[:-1] >= 0) & (labels[1:] >= 0)
    np.add.at(counts, (labels[:-1][seen], labels[1:][seen]), 1)
    nucleoside = (np.arange(sk.SIZE) >= sk.POINTS.index("C5'")).astype(float)
    first, second = (conformers[:, k : k + sk.SIZE].copy() for k in (0, sk.SIZE))
    alike = np.exp(-2 * misfits(first, second, nucleoside)) * (ends[:, 1:] == ends[:, 0])
    expected = alike * np.bincount(labels[labels >= 0]) ** 0.75
    counts += _PRIOR_COUNT * expected / expected.sum(1, keepdims=True)
    return -np.log(counts / counts.sum(1, keepdims=True) + 1e-12)


def _context_costs(
    contexts: Int[np.ndarray, " res"], labels: Int[np.ndarray, " res"], count: int
) -> Float[np.ndarray, "context conformer"]:
    counts = np.zeros((count, labels.max() + 1))
    np.add.at(counts, (contexts[labels >= 0], labels[labels >= 0]), 1)
    counts += _PRIOR_COUNT / count
    return -np.log(counts / counts.sum(0))


def _pairs_and_steps(skeleton: np.ndarray, sample: _Sample) -> tuple[np.ndarray, np.ndarray]:
    def mean(residues: Int[np.ndarray, "member res"], core: list[int]) -> np.ndarray:
        shapes = skeleton[residues].reshape(len(residues), -1, 3)
        cores = [k + sk.SIZE * part for part in range(residues.shape[1]) for k in core]
        return _mean_shape(shapes, cores).reshape(-1, sk.SIZE, 3)

    kinds = np.where(
        sample.partners < 0, -1, PAIR_TYPES[sample.letters, sample.letters[sample.partners]]
    )
    steps = sk.stacked_pairs(sample.partners, sample.links)
    steps = np.r_[steps, np.roll(steps, 2, axis=1)]
    pairs, base = np.unique(steps[:, [0, 3]], axis=0), sk.points("C1'", "N", "CA", "CB")
    mean_steps = []
    for outer, inner in itertools.product(range(6), repeat=2):
        matches = (kinds[steps[:, 0]] == outer).astype(int) + (kinds[steps[:, 1]] == inner)
        # A rare step is made up with the steps most like it.
        kept = np.argsort(-matches, kind="stable")[: max((matches == 2).sum(), _MIN_MEMBERS)]
        mean_steps.append(mean(steps[kept], [*base, *sk.points("C4'")]))
    mean_pairs = [mean(pairs[kinds[pairs[:, 0]] == kind], base) for kind in range(6)]
    return np.array(mean_pairs), np.reshape(mean_steps, (6, 6, 4, sk.SIZE, 3))


def read_entries(folder: Path) -> list[tuple[Structure, float]]:
    """The well-resolved structures among a folder's mmCIF files, with their resolutions."""
    entries = []
    for path in sorted(folder.glob("*.cif")):
        block = gemmi.cif.read(str(path))[0]
        stated = [value for tag in _RESOLUTION_TAGS for value in block.find_values(tag)]
        resolution = min(map(gemmi.cif.as_number, stated), default=np.inf)
        if resolution <= _RESOLUTION:
            entries.append((read_structure(path), resolution))
    return entries


def main(folder: Path, output: Path = LIBRARY_PATH) -> None:
    """Derive the library from the mmCIF files in FOLDER."""
    derive_library(read_entries(folder)).save(output)


if __name__ == "__main__":
    typer.run(main)
