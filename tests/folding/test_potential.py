import numpy as np
import pytest
from scipy.optimize import rosen, rosen_der
from scipy.spatial.transform import Rotation

from drfold_lib.folding import lbfgs, sources, terms
from drfold_lib.folding.potential import Potential, to_variables
from drfold_lib.folding.restraints import KNOTS, EnergyTerms, Tables, bead_index
from drfold_lib.structure.frames import Frames
from drfold_lib.structure.geometry import dihedral_angle

LENGTH = 9


def random_frames(rng, spread=5.0):
    return Frames(Rotation.random(LENGTH, rng=rng).as_matrix(), rng.normal(0, spread, (LENGTH, 3)))


def random_tables(rng, beads, knots):
    residues = np.array([rng.permutation(LENGTH)[:beads] for _ in range(30)])
    energies = rng.normal(size=(30, knots)).astype(np.float32)
    return Tables.of(bead_index(residues, rng.integers(3, size=residues.shape)), energies)


TERMS = {
    "clash": lambda rng: EnergyTerms(),
    "distance": lambda rng: EnergyTerms(distances=[random_tables(rng, 2, len(KNOTS))]),
    "dihedral": lambda rng: EnergyTerms(dihedrals=[random_tables(rng, 4, 36)]),
    "bound": lambda rng: sources.chain_restraints(np.arange(LENGTH - 1) + [[0], [1]], 3.0),
    "position": lambda rng: sources.model_restraints(
        random_frames(rng).beads, rng.random((LENGTH, LENGTH)), rng
    ),
}


@pytest.mark.parametrize("term", TERMS)
@pytest.mark.parametrize("seed", range(3))
def test_gradient_matches_finite_differences(term, seed):
    rng = np.random.default_rng(seed)
    potential = Potential(TERMS[term](rng), clash_weight=float(term == "clash"))
    x = to_variables(random_frames(rng)) * rng.uniform(0.8, 1.2, 7 * LENGTH)
    gradient = potential(x)[1]
    numeric = [(potential(x + d)[0] - potential(x - d)[0]) / 2e-5 for d in 1e-5 * np.eye(len(x))]
    assert np.abs(gradient).max() > 0.1
    np.testing.assert_allclose(gradient, numeric, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("term", TERMS)
def test_energy_ignores_rigid_motion(term):
    rng = np.random.default_rng(4)
    potential = Potential(TERMS[term](rng), clash_weight=1.0)
    frames = random_frames(rng)
    moved = Frames.from_beads(frames.beads @ Rotation.random(rng=rng).as_matrix() + 17)
    assert potential(to_variables(moved))[0] == pytest.approx(potential(to_variables(frames))[0])


def test_spline_passes_through_its_knots():
    energies = np.random.default_rng(0).normal(size=(1, len(KNOTS))).astype(np.float32)
    tables = Tables.of(np.array([[0, 1]], dtype=np.int32), energies)
    for distance, expected in [
        *zip(KNOTS[1:], energies[0, 1:], strict=True),
        (500, energies[0, -1]),
    ]:
        points = np.array([[0, 0, 0], [distance, 0, 0.0]])
        energy = terms.distance_energy(tables, points, np.zeros((2, 3)))
        assert energy == pytest.approx(expected, abs=1e-5)


def test_dihedral_bins_follow_the_iupac_sign():
    turn = np.radians(65)
    points = 50 * np.array([[1, 0, 0], [0, 0, 0], [0, 0, 1], [np.cos(turn), np.sin(turn), 1]])
    assert dihedral_angle(*points) == pytest.approx(turn)
    centres = np.arange(-175, 180, 10, dtype=np.float32)
    tables = Tables.of(np.arange(4, dtype=np.int32)[None], centres[None])
    assert terms.dihedral_energy(tables, points, np.zeros((4, 3))) == pytest.approx(65, abs=0.1)


def test_lbfgs_solves_rosenbrock():
    x, energy = lbfgs.minimise(lambda x: (rosen(x), rosen_der(x)), np.zeros(6), 500)
    np.testing.assert_allclose(x, 1, atol=1e-4)
    assert energy < 1e-8
