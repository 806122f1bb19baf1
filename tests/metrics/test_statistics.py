import numpy as np
import pytest
from scipy import stats

from drfold_lib.metrics.statistics import bootstrap_interval, casp_z_scores, paired_test


@pytest.mark.parametrize("seed", range(5))
def test_the_paired_test_is_scipys(seed):
    first, second = np.random.default_rng(seed).random((2, 3 + 9 * seed))
    expected = stats.ttest_rel(first, second)
    assert paired_test(first - second) == pytest.approx((expected.statistic, expected.pvalue))


@pytest.mark.parametrize("differences", [[], [0.3], [0.0, 0.0], [0.3 - 0.2, 0.1, 0.8 - 0.7]])
def test_differences_without_spread_have_no_p(differences):
    assert np.isnan(paired_test(np.array(differences))).all()


def test_the_interval_of_independent_targets_is_scipys():
    values = np.random.default_rng(0).beta(2, 5, 150)
    expected = stats.bootstrap((values,), np.mean, method="percentile").confidence_interval
    assert bootstrap_interval(values, np.arange(150), 0) == pytest.approx(expected, abs=0.003)


def test_copies_of_a_target_do_not_narrow_the_interval():
    values, clusters = np.random.default_rng(1).random(20), np.arange(20)
    copied = bootstrap_interval(np.tile(values, 9), np.tile(clusters, 9), 3)
    assert copied == pytest.approx(bootstrap_interval(values, clusters, 3))
    assert np.isnan(bootstrap_interval(values, np.zeros(20), 3)).all()


@pytest.mark.parametrize("floor", [-2.0, 0.0])
def test_z_scores_leave_out_the_outlier_and_penalise_the_absent(floor):
    # Without the 0 (raw Z -2.4), the mean is 0.6 and the standard deviation 0.1.
    scores = np.array([0.5, 0.7] * 4 + [0.0, np.nan])
    assert casp_z_scores(scores, floor) == pytest.approx([max(-1, floor), 1] * 4 + [floor] * 2)


def test_z_scores_of_equal_or_absent_models():
    assert casp_z_scores(np.array([0.1, 0.1, 0.1, np.nan]), -2).tolist() == [0, 0, 0, -2]
    assert casp_z_scores(np.full(2, np.nan), -2).tolist() == [-2, -2]
