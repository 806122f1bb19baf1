import numpy as np
import pytest
import RNA
from scipy.sparse.csgraph import shortest_path

from drfold_lib.features.inputs import path_lengths, target_inputs
from drfold_lib.features.secondary import predict_pairs
from drfold_lib.structure.pairs import greedy_partners


def dense(sequence, **options):
    predicted = predict_pairs((sequence,), **options)
    maps = np.zeros((len(sequence), len(sequence), 4))
    maps[tuple(predicted.pairs.T)] = predicted.values
    return maps


@pytest.mark.parametrize("seed", range(3))
def test_turner_channels_match_a_plain_viennarna_call(seed):
    sequence = "".join(np.random.default_rng(seed).choice(list("ACGU"), 70))
    maps = dense(sequence)
    compound = RNA.fold_compound(sequence)
    table = RNA.ptable(compound.mfe()[0])
    compound.pf()
    assert np.argwhere(maps[..., 0]).tolist() == [
        [i - 1, j - 1] for i, j in enumerate(table) if 0 < i < j
    ]
    np.testing.assert_allclose(maps[..., 1], np.array(compound.bpp())[1:, 1:], atol=0.02)
    assert np.abs(maps[..., 1] - maps[..., 3]).max() > 0.02


@pytest.mark.parametrize("sequence", ["A", "AAAAAAAAAA", "NNNNNNNN"])
def test_a_sequence_that_cannot_pair(sequence):
    assert predict_pairs((sequence,)).partners(len(sequence)).tolist() == [-1] * len(sequence)


def test_a_very_stable_rna_does_not_overflow():
    assert dense("G" * 150 + "AAAA" + "C" * 150)[..., 1].sum() == pytest.approx(150, abs=3)


def test_chains_pair_with_each_other():
    partners = predict_pairs(("GGACGUCG", "CGACGUCC")).partners(16)
    assert partners.tolist() == list(range(15, -1, -1))


def test_known_pairs_override_the_prediction_even_in_a_pseudoknot():
    sequence = "GGGGAAACCCCCCCAAAGGGAA"
    known = greedy_partners(len(sequence), np.array([0, 1, 7, 8]), np.array([13, 12, 19, 18]))
    channels = target_inputs((sequence,), predict_pairs((sequence,), known), known)["channels"]
    for residue in np.flatnonzero(known >= 0):
        assert np.flatnonzero(channels[residue].any(-1)).tolist() == [known[residue]]


@pytest.mark.parametrize("seed", range(4))
def test_path_lengths_match_scipy(seed):
    rng = np.random.default_rng(seed)
    linked = rng.random(59) > 0.05
    partners = greedy_partners(60, *rng.permutation(60)[:16].reshape(2, -1))
    graph = np.diag(linked, 1) | (partners[:, None] == np.arange(60))
    expected = np.minimum(shortest_path(graph, directed=False), 101)
    np.testing.assert_array_equal(path_lengths(linked, partners), expected)


def test_reactivities_match_viennarnas_own_shape_method():
    rng = np.random.default_rng(0)
    sequence, reactivities = "".join(rng.choice(list("ACGU"), 60)), rng.exponential(0.6, 60)
    reactivities[::7] = np.nan
    compound = RNA.fold_compound(sequence)
    compound.sc_add_SHAPE_deigan([-999.0, *np.nan_to_num(reactivities, nan=-999)], 1.8, -0.6)
    compound.pf()
    guided = dense(sequence, reactivities=reactivities)[..., 1]
    np.testing.assert_allclose(guided, np.array(compound.bpp())[1:, 1:], atol=0.03)
    assert np.abs(guided - dense(sequence)[..., 1]).max() > 0.3


def test_reactivities_follow_their_chain_and_none_changes_nothing():
    chains = ("AAAA", "GGGGAAAACCCC")
    plain = predict_pairs(chains)
    unknown = predict_pairs(chains, reactivities=np.full(16, np.nan))
    np.testing.assert_array_equal(unknown.values, plain.values)
    reactive = np.r_[np.full(12, np.nan), np.full(4, 50.0)]
    assert plain.partners(16)[4] == 15
    assert (predict_pairs(chains, reactivities=reactive).partners(16) < 0).all()
