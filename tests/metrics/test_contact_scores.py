import math

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from drfold_lib.metrics.contacts import best_threshold, classify, contact_pairs, top_precision


def test_contacts_match_a_comparison_of_all_atoms(predicted):
    structure = predicted("knot")
    atoms = [xyz[mask] for xyz, mask in zip(structure.coordinates, structure.present, strict=True)]
    nearest = np.array([[cdist(a, b).min() for b in atoms] for a in atoms])
    np.testing.assert_array_equal(contact_pairs(structure), np.argwhere(np.triu(nearest < 8, 1)))


@pytest.mark.parametrize("seed", range(3))
def test_pooled_scores_match_their_definitions(seed):
    rng = np.random.default_rng(seed)
    maps = [rng.random((n, n)) for n in (12, 20)]
    labels = [np.where(rng.random(m.shape) < 0.1, -1, rng.random(m.shape) < m) for m in maps]
    called, true = np.array(
        [
            (scores[i, j] >= 0.6, label[i, j])
            for scores, label in zip(maps, labels, strict=True)
            for i, j in np.argwhere(label >= 0)
            if j - i >= 4
        ]
    ).T
    precision, sensitivity = true[called == 1].mean(), called[true == 1].mean()
    f1, mcc = 2 / (1 / precision + 1 / sensitivity), np.corrcoef(called, true)[0, 1]
    assert classify(maps, labels, 0.6) == pytest.approx((precision, sensitivity, f1, mcc))


def test_top_precision_skips_near_and_unknown_pairs():
    scores, labels = np.zeros((30, 30)), np.zeros((30, 30), int)
    assert math.isnan(top_precision(scores, labels, 2))
    scores[0, 23:28], labels[0, 23:28] = [0.9, 0.8, 0.7, 0.6, 0.5], [0, -1, 1, 0, 1]
    assert [top_precision(scores, labels, count) for count in (1, 2, 3)] == [1, 1 / 2, 2 / 3]


@pytest.mark.parametrize(("split", "f1"), [("TS1", 0.717), ("TS2", 0.612), ("TS3", 0.749)])
def test_the_published_maps_get_their_known_scores(shared, split, f1):
    rows = [row.split("\t") for row in (shared / "contacts/chains.tsv").read_text().splitlines()]
    maps, labels = (
        [file[row[1]] for row in rows if row[0] == split]
        for file in (
            np.load(shared / "contacts" / name)
            for name in ("pred_SPOT-RNA-2D.npz", "contact_labels.npz")
        )
    )
    assert classify(maps, labels, best_threshold(maps, labels)).f1 == pytest.approx(f1, abs=0.001)
