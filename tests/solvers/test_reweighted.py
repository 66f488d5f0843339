import cvxpy as cp
import numpy as np
import pytest

import jaxfs
from tests.solvers.problems import l21, minimum, sample, solved

pytestmark = pytest.mark.usefixtures("x64")

ROBUST = jaxfs.Objective(loss=jaxfs.l21_loss, sparsity=jaxfs.L21(gamma=1.0))


@pytest.mark.parametrize(("n", "d"), [(40, 12), (15, 50)], ids=["tall", "wide"])
@pytest.mark.parametrize("gamma", [0.05, 1.0, 4.0])
def test_l21_loss_reaches_the_minimum_and_its_zero_rows(n, d, gamma):
    X, Y = sample(n, d)
    W = cp.Variable((d, 3))
    expected = minimum(l21(X @ W - (Y - Y.mean(axis=0))) + gamma * l21(W))
    solution = solved(ROBUST.at(gamma=gamma, centre_labels=True), X, Y)
    assert solution.value == pytest.approx(expected, rel=1e-6)
    np.testing.assert_array_equal(solution.scores > 0, np.linalg.norm(W.value, axis=1) > 1e-5)


def test_a_step_without_acceleration_is_the_textbook_update():
    X, Y = sample()
    W = np.random.default_rng(0).normal(size=(12, 3))
    solver = jaxfs.Reweighted(accelerated=False, max_iter=3)
    found = jaxfs.solve(ROBUST.prepare(jaxfs.Data(X, Y)), solver, start=W)["W"]
    for _ in range(3):
        weighted = X.T / np.linalg.norm(X @ W - Y, axis=1)
        W = np.linalg.solve(weighted @ X + np.diag(1 / np.linalg.norm(W, axis=1)), weighted @ Y)
    np.testing.assert_allclose(found, W, atol=1e-6)


def test_graph_terms_and_a_plain_function_reach_the_proximal_minimum():
    X, Y = sample()
    objective = jaxfs.rmlfs_objective().replace(quartic=lambda W: 100 * (W**4).sum())
    expected = float(solved(objective, X, Y, jaxfs.ProximalGradient()).value)
    assert solved(objective, X, Y, jaxfs.Reweighted()).value == pytest.approx(expected, rel=1e-9)


def test_several_blocks_move_together():
    def start(data):
        return {"W": np.zeros((12, 3)), "b": np.zeros(3), "F": data.Y}

    objective = ROBUST.replace(
        start=start,
        loss=lambda data: jaxfs.RowNorms(lambda W, b, F, data: data.X @ W + b - F),
        anchor=lambda data: jaxfs.Quadratic(None, None, data.Y, (data.Y**2).sum(), block="F"),
    )
    X, Y = sample()
    W, b, F = cp.Variable((12, 3)), cp.Variable((1, 3)), cp.Variable(Y.shape)
    expected = minimum(l21(X @ W + np.ones((40, 1)) @ b - F) + cp.sum_squares(F - Y) + l21(W))
    assert solved(objective, X, Y).value == pytest.approx(expected, rel=1e-6)


def test_a_penalty_that_it_cannot_bound_is_refused():
    problem = ROBUST.replace(sparsity=jaxfs.Orthogonal(block="W")).prepare(jaxfs.Data(*sample()))
    with pytest.raises(ValueError, match=r"cannot bound 'sparsity'.*Use Alternating"):
        jaxfs.solve(problem, jaxfs.Reweighted())
