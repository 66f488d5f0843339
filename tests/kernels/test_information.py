import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from jaxfs.kernels.histograms import Histograms
from jaxfs.kernels.information import (
    entropy,
    equal_width,
    mutual_information,
    pairwise_information,
    symmetric_uncertainty,
)
from tests.baselines.literal import H, conditional, mutual


def uneven_codes(n, d):
    """Columns with one to seven values, and unused values among them."""
    rng = np.random.default_rng(n)
    return rng.integers(0, 1 + np.arange(d) % 7, size=(n, d)) * rng.integers(1, 3, size=d)


@pytest.mark.parametrize("shape", [(9, 20_000), (30_000, 3)])
@pytest.mark.parametrize("n_bins", [5, 10, 300])
def test_bins_follow_the_formula_on_their_edges(shape, n_bins):
    X = np.random.default_rng(0).integers(0, 31, size=shape) * 0.1
    low, high = X.min(axis=0), X.max(axis=0)
    expected = np.minimum(np.floor((X - low) / (high - low) * n_bins), n_bins - 1)
    assert_array_equal(equal_width(X, n_bins), expected)


def test_categories_are_only_recoded_and_constants_get_zero():
    squares = np.arange(300.0) ** 2
    X = np.column_stack([squares, squares, np.full(300, 7.0)])
    codes = equal_width(X, 2, np.array([True, False, False]))
    expected = [np.arange(300), squares >= squares[-1] / 2, np.zeros(300)]
    assert_array_equal(codes.T, expected)


@pytest.mark.parametrize(("n", "d"), [(64, 9), (2100, 261)])
def test_all_pairs_match_the_definitions(n, d):
    codes = uneven_codes(n, d)
    information, uncertainty = pairwise_information(codes), symmetric_uncertainty(codes)
    assert_array_equal(information, information.T)
    assert_allclose(entropy(codes), [H(a) for a in codes.T], atol=1e-13)
    for i, j in [(0, 0), (0, 7), (3, 3), *np.random.default_rng(0).integers(d, size=(40, 2))]:
        a, b = codes[:, i], codes[:, j]
        assert information[i, j] == pytest.approx(mutual(a, b), abs=1e-13)
        expected = 2 * mutual(a, b) / (H(a) + H(b) or 1)
        assert uncertainty[i, j] == pytest.approx(expected, abs=1e-13)


def test_constant_columns_hold_no_information():
    constant = np.ones((4, 2), dtype=int)
    assert_array_equal(symmetric_uncertainty(constant), 0)
    assert_array_equal(mutual_information(constant, constant), 0)
    assert_array_equal(Histograms(constant, constant).given_label(0), 0)


@pytest.mark.parametrize("sparse", [False, True])
def test_histograms_match_the_definitions(sparse):
    codes = uneven_codes(2100, 23) if sparse else uneven_codes(200, 23)
    if sparse:  # the commonest value is not the lowest, and one other fills two blocks
        codes[np.random.default_rng(0).random(codes.shape) < 0.85] = 3
    X, Y = codes[:, 6:], codes[:, :6]
    histograms = Histograms(X, Y)

    def check(actual, term):
        assert_allclose(actual, [[term(f, y) for y in Y.T] for f in X.T], atol=1e-13)

    check(histograms.information, mutual)
    check(histograms.given_feature(2), lambda f, y: conditional(f, y, X[:, 2]))
    check(histograms.given_label(0), lambda f, y: conditional(f, y, Y[:, 0]))
    check(histograms.given_label(2), lambda f, y: conditional(f, y, Y[:, 2]))
    assert_allclose(histograms.with_feature(3), [mutual(f, X[:, 3]) for f in X.T], atol=1e-13)
    assert (histograms._by_row is not None) == sparse
