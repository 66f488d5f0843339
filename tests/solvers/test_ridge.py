import numpy as np
import pytest

from jaxfs.objectives.features import DenseFeatures
from jaxfs.objectives.operators import Diagonal
from jaxfs.solvers.linear.ridge import factor_ridge


@pytest.mark.usefixtures("x64")
@pytest.mark.parametrize("d", [4, 20])
@pytest.mark.parametrize("middle", ["identity", "diagonal", "singular"])
def test_matches_a_dense_solve_and_zeroes_rows_without_variance(d, middle):
    rng = np.random.default_rng(0)
    X, B, variances = rng.normal(size=(6, d)), rng.normal(size=(d, 2)), rng.random(d)
    variances[0] = 0
    h, centring = rng.random(6), np.eye(6) - 1 / 6
    given, M = {
        "identity": (None, np.eye(6)),
        "diagonal": (Diagonal(h), np.diag(h)),
        "singular": (centring, centring),
    }[middle]
    W = factor_ridge(DenseFeatures(X).gram(given), variances)(B)
    A = X[:, 1:].T @ M @ X[:, 1:] + np.diag(1 / variances[1:])
    np.testing.assert_allclose(W, np.vstack([[0, 0], np.linalg.solve(A, B[1:])]), atol=1e-10)
