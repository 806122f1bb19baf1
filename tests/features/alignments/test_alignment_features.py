import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax

from drfold_lib.features.alignments import couplings, features
from drfold_lib.features.alignments.alignment import (
    Alignment,
    encode_rows,
    one_hot,
    sequence_weights,
)
from drfold_lib.features.alignments.features import alignment_features
from drfold_lib.features.evidence import stem_strengths
from drfold_lib.features.inputs import target_inputs
from drfold_lib.features.secondary import predict_pairs
from drfold_lib.metrics.contacts import ranked_pairs

#: The first stretch can pair with the second or with the third, and alone prefers the second.
SWITCH = "GGCAGC" + "GAAA" + "GCUGCC" + "AAAAA" + "GUUGUC"
FAR_PAIRS = [(k, 26 - k) for k in range(6)]


def family(count, seed=0):
    """Relatives of `SWITCH` in which only the far stem is kept."""
    rng = np.random.default_rng(seed)
    rows = rng.integers(4, size=(count, len(SWITCH)), dtype=np.uint8)
    for i, j in FAR_PAIRS:
        rows[:, j] = 3 - rows[:, i]
    return Alignment(np.r_[encode_rows([SWITCH]), rows])


def test_weights_match_a_plain_count_across_blocks():
    rows = np.random.default_rng(0).choice(5, (1100, 10), p=[0.7, 0.1, 0.1, 0.05, 0.05])
    copies = ((rows[:, None] == rows).sum(-1) >= 8).sum(1)
    np.testing.assert_allclose(sequence_weights(rows.astype(np.uint8)), 1 / copies)


def test_neff_and_the_profile():
    rows = encode_rows(["AAAAAAAAAA", "AAAAAAAAAC", "CCCCCGGGG-"])
    found = alignment_features(Alignment(rows))
    assert (float(found.neff), found.depth) == (2, 3)
    assert found.counts[-1].tolist() == [1, 1, 0, 0, 1]
    np.testing.assert_allclose(found.profile[0], [2 / 3, 1 / 3, 0, 0], atol=0.03)


def test_couplings_are_the_optimum_that_scipy_finds():
    rng = np.random.default_rng(0)
    rows = rng.integers(5, size=(300, 3), dtype=np.uint8)
    rows[:200, 2] = 4 - rows[:200, 0]
    observed, weights, pairs = one_hot(rows), rng.uniform(0.3, 1, 300), [(0, 1), (0, 2), (1, 2)]

    def objective(x):
        fields, blocks = x[:15].reshape(5, 3), x[15:].reshape(3, 5, 5)
        logits = np.tile(fields, (300, 1, 1))
        for block, (i, j) in zip(blocks, pairs, strict=True):
            logits[:, :, i] += block[:, rows[:, j]].T
            logits[:, :, j] += block[rows[:, i]]
        likelihood = weights @ (log_softmax(logits, 1) * observed).sum((1, 2))
        return 20 * (blocks**2).sum() + 0.01 * (fields**2).sum() - likelihood

    expected = minimize(objective, np.zeros(90), method="L-BFGS-B").x[15:].reshape(3, 5, 5)
    fitted = couplings.fit_couplings(observed, weights.astype(np.float32))
    np.testing.assert_allclose([fitted[:, i, :, j] for i, j in pairs], expected, atol=0.01)


@pytest.mark.parametrize("bounded", [False, True])
def test_covarying_columns_score_highest(monkeypatch, bounded):
    if bounded:
        monkeypatch.setattr(features, "_MAX_COMPARISONS", 27 * 150**2)
        monkeypatch.setattr(features, "_MAX_PRODUCTS", 100 * 27**2)
    found = alignment_features(family(200))
    assert sorted(list(zip(*ranked_pairs(found.couplings), strict=True))[:6]) == FAR_PAIRS
    assert (found.depth, round(float(found.neff))) == (201, 150 if bounded else 201)


def test_only_the_most_varied_columns_are_fitted_in_a_long_alignment(monkeypatch):
    monkeypatch.setattr(couplings, "MAX_COLUMNS", 12)
    rows = family(100).rows
    rows[10:, 6:21] = rows[0, 6:21]
    scores = couplings.coupling_scores(rows, np.ones(len(rows)))
    assert not scores[6:21].any()
    assert all(scores[i].argmax() == j for i, j in FAR_PAIRS)


def test_an_alignment_gives_its_consensus_beside_the_fold_of_the_target_alone():
    alone = predict_pairs((SWITCH,))
    assert [1, 14] in alone.pairs[alone.values[:, 0] == 1].tolist()
    found = predict_pairs((SWITCH,), None, alignment_features(family(60)))
    assert set(FAR_PAIRS) <= set(map(tuple, found.pairs[found.values[:, 0] == 1].tolist()))
    np.testing.assert_array_equal(found.partners(27), alone.partners(27))


@pytest.mark.parametrize("rows", [[SWITCH], [SWITCH, SWITCH, "A" + SWITCH[1:-1] + "-"], ["A"]])
def test_a_shallow_alignment_changes_nothing(rows):
    chains, found = (rows[0],), alignment_features(Alignment(encode_rows(rows)))
    assert not found.informative
    np.testing.assert_equal(
        target_inputs(chains, predict_pairs(chains, None, found), alignment=found),
        target_inputs(chains, predict_pairs(chains)),
    )


@pytest.mark.parametrize("seed", range(3))
def test_stem_strengths_match_a_walk_along_each_stem(seed):
    bonds = np.random.default_rng(seed).integers(3, size=(12, 12)).astype(float)
    expected, padded = bonds.copy(), np.pad(bonds, 1)
    for i, j in np.argwhere(bonds):
        for step in (1, -1):
            row, column = i + 1 + step, j + 1 - step
            while padded[row, column]:
                expected[i, j] += padded[row, column]
                row, column = row + step, column - step
    np.testing.assert_array_equal(stem_strengths(bonds), expected)
