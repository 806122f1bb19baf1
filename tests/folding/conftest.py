from itertools import permutations

import numpy as np
import pytest
from Bio.PDB.vectors import Vector, calc_dihedral

from drfold_lib.folding.work_folder import read_frames, read_geometry
from drfold_lib.metrics.tm import tm_score


@pytest.fixture(scope="session")
def native(predicted):
    """A 27-nt pseudoknot."""
    structure = predicted("knot")
    return structure.select(np.arange(1, len(structure)))


@pytest.fixture(scope="session")
def work_folder(native, tmp_path_factory):
    """Blurred restraints and bent models in DRfold's format, made without our own geometry."""
    folder, beads, rng = tmp_path_factory.mktemp("work"), native.beads, np.random.default_rng(0)
    (folder / "seq.fasta").write_text(f">knot\n{native.sequence}\n")
    along = np.linspace(0, 2 * np.pi, len(beads))[:, None, None]
    for index in range(6):
        bend = 4 * np.sin(along + rng.uniform(0, 2 * np.pi, 3))
        np.save(folder / f"e2e_{index}.npy", beads + bend + rng.normal(0, 0.5, beads.shape))
    maps, within = {}, {}
    for bead, (name, limit) in enumerate({"pp": 30, "cc": 24, "nn": 18}.items()):
        apart = np.linalg.norm(beads[:, None, bead] - beads[:, bead], axis=-1)
        middles = np.arange(1.75, limit + 0.5, 0.5)
        maps[name] = np.exp(-((middles - apart[..., None].clip(max=limit + 5)) ** 2) / 2)
        maps[name][..., -1] += 10 * (apart > limit)
        within[name] = apart < limit
    middles = np.radians(np.arange(-175, 180, 10))
    for name, outer, inner, gate in (
        ("pccp", 0, 1, "cc"),
        ("cnnc", 1, 2, "nn"),
        ("pnnp", 0, 2, "nn"),
    ):
        maps[name] = np.tile(np.eye(37)[-1], (len(beads), len(beads), 1))
        for i, j in permutations(range(len(beads)), 2):
            if within[gate][i, j]:
                angle = calc_dihedral(
                    *map(Vector, beads[[i, i, j, j], [outer, inner, inner, outer]])
                )
                maps[name][i, j] = [*np.exp(8 * np.cos(middles - angle)), 0]
    np.save(folder / "geo.npy", {name: m / m.sum(-1, keepdims=True) for name, m in maps.items()})
    return folder


@pytest.fixture(scope="session")
def predictions(work_folder, native):
    return read_frames(work_folder, len(native)), [read_geometry(work_folder, len(native))]


@pytest.fixture(scope="session")
def tm(native):
    return lambda beads: tm_score(beads[:, 1], native.beads[:, 1], len(native))
