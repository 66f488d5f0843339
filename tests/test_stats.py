import math

import numpy as np
import pytest
import scipy.stats

from jaxfs import stats


def test_ranks_share_ties_and_put_nan_last():
    scores = [[0.9, 0.5, 0.9, np.nan]]
    assert stats.ranks(scores, higher_is_better=True).tolist() == [[1.5, 3, 1.5, 4]]
    assert stats.ranks(scores, higher_is_better=False).tolist() == [[2.5, 1, 2.5, 4]]


@pytest.mark.parametrize("shape", [(4, 3), (13, 8), (30, 5)])
def test_friedman_equals_scipy_without_ties(shape):
    scores = np.random.default_rng(0).normal(size=shape) + 0.3 * np.arange(shape[1])
    assert stats.friedman(scores) == pytest.approx(tuple(scipy.stats.friedmanchisquare(*scores.T)))


def test_friedman_has_no_tie_correction():
    scores = np.array([[1, 1, 2], [1, 2, 3], [2, 1, 3], [1, 2, 3]])
    correction = 1 - (2**3 - 2) / (4 * 3 * (3**2 - 1))
    expected = scipy.stats.friedmanchisquare(*scores.T).statistic * correction
    assert stats.friedman(scores).statistic == pytest.approx(expected)


def test_iman_davenport_is_the_analysis_of_variance_of_the_ranks():
    scores = np.random.default_rng(1).normal(size=(9, 4)) + 0.5 * np.arange(4)
    ranks = scipy.stats.rankdata(scores, axis=1)
    between = 9 * ((ranks.mean(0) - ranks.mean()) ** 2).sum() / 3
    within = ((ranks - ranks.mean(0)) ** 2).sum() / 24
    expected = between / within, 1 - scipy.stats.f.cdf(between / within, 3, 24)
    assert stats.iman_davenport(scores) == pytest.approx(expected)


@pytest.mark.parametrize("k", [2, 3, 7, 11])
def test_iman_davenport_at_the_extremes(k):
    assert stats.iman_davenport(np.tile(np.arange(k), (7, 1))) == (math.inf, 0)
    assert stats.iman_davenport(np.ones((7, k))) == (0, 1)


@pytest.mark.parametrize(
    ("test", "alpha", "table"),  # for k = 2 to 10; the widely copied 2.724 should be 2.734
    [
        (stats.nemenyi, 0.05, [1.960, 2.343, 2.569, 2.728, 2.850, 2.949, 3.031, 3.102, 3.164]),
        (stats.nemenyi, 0.1, [1.645, 2.052, 2.291, 2.459, 2.589, 2.693, 2.780, 2.855, 2.920]),
        (
            stats.bonferroni_dunn,
            0.05,
            [1.96, 2.241, 2.394, 2.498, 2.576, 2.638, 2.69, 2.734, 2.773],
        ),
    ],
)
def test_critical_values_match_the_tables(test, alpha, table):
    found = [test(k, 10, alpha) / math.sqrt(k * (k + 1) / 60) for k in range(2, 11)]
    assert found == pytest.approx(table, abs=1e-3)


def test_the_critical_difference_of_the_umlfs_paper():
    assert stats.bonferroni_dunn(5, 5, 0.1) == pytest.approx(2.241, abs=5e-4)


def test_win_tie_loss():
    ours, theirs = [3, 2, 1, 1.05, np.nan, np.nan], [1, 2, 2, 1, 0, np.nan]
    assert stats.win_tie_loss(ours, theirs, higher_is_better=True) == (2, 2, 2)
    assert stats.win_tie_loss(ours, theirs, higher_is_better=False, tolerance=0.1) == (1, 3, 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: stats.friedman([[1, 2, 3]]), "at least two data sets"),
        (lambda: stats.friedman([1, 2, 3]), "a row for each data set"),
        (lambda: stats.nemenyi(1, 5), "n_methods"),
        (lambda: stats.bonferroni_dunn(3, 5, alpha=5), "alpha"),
        (lambda: stats.win_tie_loss([1], [1, 2], higher_is_better=True), "shapes"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
