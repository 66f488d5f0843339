"""Every convex loss, graph term and penalty, under the default solver, against CVXPY."""

import cvxpy as cp
import numpy as np
import pytest
from scipy.special import logit, xlogy
from sklearn.neighbors import kneighbors_graph

import jaxfs
from tests.solvers.problems import l21, minimum, sample, solved

pytestmark = pytest.mark.usefixtures("x64")

X, Y = sample()
ONES = np.ones((len(X), 1))
SHARES = Y / Y.sum(axis=1, keepdims=True).clip(1)


def logistic(W):
    Z = X @ W + ONES * logit(Y.mean(axis=0))
    return cp.sum(cp.logistic(Z) - cp.multiply(Y, Z))


def divergence(W):
    Z = X @ W + ONES * np.log(SHARES.mean(axis=0))
    cross = SHARES.sum(axis=1) @ cp.log_sum_exp(Z, axis=1) - cp.sum(cp.multiply(SHARES, Z))
    return cross + xlogy(SHARES, SHARES).sum()


LOSSES = {
    jaxfs.squared_loss: lambda W: cp.sum_squares(X @ W - Y),
    jaxfs.l21_loss: lambda W: l21(X @ W - Y),
    jaxfs.logistic_loss: logistic,
    jaxfs.kl_loss: divergence,
}
PENALTIES = {
    jaxfs.L21: l21,
    jaxfs.L1: lambda W: cp.sum(cp.abs(W)),
    jaxfs.SparseGroup: lambda W: (cp.sum(cp.abs(W)) + l21(W)) / 2,
    jaxfs.RowElasticNet: lambda W: l21(W) / 2 + cp.sum_squares(W) / 4,
}


@pytest.mark.parametrize(
    ("loss", "penalty", "nonnegative"),
    [
        (jaxfs.squared_loss, jaxfs.L1, True),
        (jaxfs.squared_loss, jaxfs.RowElasticNet, False),
        (jaxfs.logistic_loss, jaxfs.SparseGroup, False),
        (jaxfs.kl_loss, jaxfs.L21, False),
        (jaxfs.l21_loss, jaxfs.SparseGroup, True),
    ],
)
def test_loss_and_penalty(loss, penalty, nonnegative):
    objective = jaxfs.Objective(loss=loss, sparsity=penalty(gamma=1.5, nonnegative=nonnegative))
    W = cp.Variable((12, 3), nonneg=nonnegative)
    expected = minimum(LOSSES[loss](W) + 1.5 * PENALTIES[penalty](W))
    solution = solved(objective, X, Y)
    assert solution.value == pytest.approx(expected, rel=1e-7)
    np.testing.assert_allclose(solution["W"], W.value, atol=2e-3)


def test_feature_graph_sums_over_the_edges():
    edges = kneighbors_graph(X.T, 3).toarray()
    pairs = np.argwhere(np.triu(edges + edges.T))
    graph = jaxfs.Term(jaxfs.feature_graph, beta=2.0, n_neighbors=3, edge_weights="binary")
    objective = jaxfs.Objective(loss=jaxfs.squared_loss, graph=graph, sign=jaxfs.NonNegative())
    W = cp.Variable((12, 3), nonneg=True)
    rough = cp.sum_squares(W[pairs[:, 0]] - W[pairs[:, 1]])
    expected = minimum(cp.sum_squares(X @ W - Y) + 2 * rough)
    assert solved(objective, X, Y).value == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize("loss", [jaxfs.logistic_loss, jaxfs.kl_loss])
def test_a_label_that_never_occurs_costs_nothing(loss):
    more, W = np.column_stack([Y, np.zeros(len(Y))]), np.random.default_rng(0).normal(size=(12, 4))
    with_it = jaxfs.Objective(loss=loss).prepare(jaxfs.Data(X, more))(W / 10)
    without = jaxfs.Objective(loss=loss).prepare(jaxfs.Data(X, Y))(W[:, :3] / 10)
    assert with_it == pytest.approx(float(without), rel=1e-9)


@pytest.mark.parametrize(
    ("loss", "at_zero"),
    [
        (jaxfs.logistic_loss, Y.size * np.log(2)),
        (jaxfs.kl_loss, xlogy(SHARES, 3 * SHARES).sum()),
    ],
)
def test_without_the_offset_zero_weights_predict_even_odds(loss, at_zero):
    problem = jaxfs.Objective(loss=jaxfs.Term(loss, prior_offset=False)).prepare(jaxfs.Data(X, Y))
    assert problem(np.zeros((12, 3))) == pytest.approx(at_zero)


@pytest.mark.parametrize("loss", [jaxfs.logistic_loss, jaxfs.kl_loss])
def test_negative_labels_are_refused(loss):
    with pytest.raises(ValueError, match="needs labels from 0"):
        jaxfs.Objective(loss=loss).prepare(jaxfs.Data(X, 2 * Y - 1))
