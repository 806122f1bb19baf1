import itertools

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import pdist, squareform
from scipy.spatial.transform import Rotation

from drfold_lib.atoms import energy
from drfold_lib.atoms.conformers import _viterbi
from drfold_lib.atoms.fitting import misfits, superpose
from drfold_lib.atoms.neighbours import NeighbourList
from drfold_lib.metrics.soundness import required_links
from drfold_lib.structure.nucleotides import encode


@pytest.mark.parametrize("count", [3, 4, 9])
def test_misfits_agree_with_scipy(count):
    random = np.random.default_rng(count)
    templates, observed = random.normal(size=(2, 6, count + 1, 3)) * 3
    observed[:, -1], weights = np.nan, random.uniform(0.2, 1, count + 1)
    found = misfits(templates, observed, weights)
    for row, column in np.ndindex(6, 6):
        a, b = (x[:-1] for x in (observed[row], templates[column]))
        a, b = (x - np.average(x, axis=0, weights=weights[:-1]) for x in (a, b))
        expected = Rotation.align_vectors(a, b, weights[:-1])[1] ** 2
        assert found[row, column] == pytest.approx(expected, rel=1e-5)


def test_superposing_on_some_points_places_the_rest():
    shape = np.random.default_rng(0).normal(size=(7, 3))
    placed = Rotation.random(rng=1).apply(shape) + 40
    assert superpose(shape, np.r_[placed[:3], np.full((4, 3), np.nan)]) == pytest.approx(placed)


@pytest.mark.parametrize("term", ["shape", "tether", "repulsion"])
def test_gradients_match_finite_differences(term):
    random = np.random.default_rng(1)
    members = np.array([[0, 1, 2, -1, -1], [2, 3, 4, 5, 6], [0, 6, 7, 1, -1]])
    fragments = energy.Fragments.pack([(members, random.normal(size=(3, 5, 3)))])
    pairs = np.array(list(itertools.combinations(range(8), 2)), np.uint32)
    function, *arguments = {
        "shape": (energy.shape_energy, fragments, np.array([1.0, 2, 3]), 0.5, np.zeros(3)),
        "tether": (energy.tether_energy, np.arange(4), np.ones((4, 3)), np.ones(4), 0.7),
        "repulsion": (energy.repulsion_energy, pairs, np.full(len(pairs), 2.5), 2.0),
    }[term]
    x, gradient = random.normal(size=(8, 3)), np.zeros((8, 3))
    assert function(x, gradient, *arguments) > 0
    numeric = approx_fprime(
        x.ravel(), lambda flat: function(flat.reshape(8, 3), np.zeros((8, 3)), *arguments), 1e-6
    )
    assert gradient.ravel() == pytest.approx(numeric, abs=1e-3)


def test_neighbour_list_misses_no_overlap(helix):
    x, residue = helix.coordinates[helix.present] * 0.6, np.nonzero(helix.present)[0]
    pairs, _ = NeighbourList(encode(helix.sequence), required_links(helix)).at(x)
    close = (squareform(pdist(x)) < 3.5) & (residue[:, None] + 1 < residue)
    assert close.sum() > 100
    assert set(map(tuple, np.argwhere(close).tolist())) <= set(map(tuple, pairs.tolist()))


def test_viterbi_finds_the_cheapest_path():
    random = np.random.default_rng(2)
    costs, transitions = random.random((6, 3)), random.random((3, 3))
    starts = np.array([True, False, False, True, False, False])

    def total(path):
        path = np.array(path)
        return costs[range(6), path].sum() + transitions[path[:-1], path[1:]] @ ~starts[1:]

    best = min(itertools.product(range(3), repeat=6), key=total)
    assert tuple(_viterbi(costs, transitions, starts)) == best
