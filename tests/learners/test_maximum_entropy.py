import numpy as np
import pytest
import scipy.sparse as sp
from scipy.optimize import brentq
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from jaxfs.learners import SABFGS, SAIIS

rng = np.random.default_rng(0)
X = rng.normal(size=(40, 4))
D = softmax(X @ rng.normal(size=(4, 3)) + rng.normal(size=(40, 3)), axis=1)


def scale_by_loop(X, D, iterations):
    theta, lengths = np.zeros((X.shape[1], D.shape[1])), np.abs(X).sum(axis=1)

    def gap(delta, x, p, d):
        return (p * x) @ np.exp(delta * np.sign(x) * lengths) - d @ x

    for _ in range(iterations):
        P, bound = softmax(X @ theta, axis=1), 50 / lengths.max()
        for k, j in np.ndindex(theta.shape):
            if X[:, k].any():
                theta[k, j] += brentq(gap, -bound, bound, (X[:, k], P[:, j], D[:, j]), xtol=1e-15)
    return theta.T


@pytest.mark.parametrize(
    "X",
    [X, np.abs(X), X * [1, 0, 100, 1e-2], np.eye(4)[X.argmax(1)], np.maximum(X - 1, 0) ** 2],
    ids=["signed", "positive", "uneven columns", "equal lengths", "sparse"],
)
def test_saiis_equals_a_loop_over_its_equation(X):
    np.testing.assert_allclose(SAIIS(8).fit(X, D).coef_, scale_by_loop(X, D, 8), atol=1e-9)


@pytest.mark.parametrize("model", [SABFGS(), SAIIS(max_iter=2000, tol=1e-12)])
def test_both_reach_weighted_logistic_regression(model):
    regression = LogisticRegression(alpha=1e-12, fit_intercept=False, tol=1e-10)
    regression.fit(X.repeat(3, axis=0), np.tile(range(3), 40), sample_weight=D.ravel())
    np.testing.assert_allclose(model.fit(X, D).predict(X), regression.predict_proba(X), atol=1e-5)
    assert model.n_iter_ < model.max_iter


def test_sabfgs_is_the_same_without_whitening_and_with_a_repeated_column():
    expected = SABFGS().fit(X, D).predict(X)
    for other in (sp.csr_array(X), X[:, [0, 1, 2, 3, 3]]):
        np.testing.assert_allclose(SABFGS().fit(other, D).predict(other), expected, atol=1e-6)


@pytest.mark.parametrize("model", [SABFGS(), SAIIS()])
def test_a_label_that_never_occurs_and_a_row_without_labels(model):
    Y = D * [1, 0, 1] * (np.arange(40) > 0)[:, None]
    np.testing.assert_allclose(model.fit(np.abs(X), Y).predict(np.abs(X))[:, 1], 0, atol=1e-5)
