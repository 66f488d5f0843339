"""Small problems, and their minima by CVXPY."""

import cvxpy as cp
import numpy as np

import jaxfs


def sample(n=40, d=12, q=3, seed=0):
    """Correlated standardised features, and 0/1 labels that follow the first q of them."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d)) + 0.7 * rng.normal(size=(n, 1))
    Y = X[:, :q] + 0.5 * rng.normal(size=(n, q)) > 0.4
    return (X - X.mean(axis=0)) / X.std(axis=0), Y.astype(float)


def l21(M):
    return cp.sum(cp.norm(M, 2, axis=1))


def minimum(expression, *constraints):
    return cp.Problem(cp.Minimize(expression), list(constraints)).solve(cp.CLARABEL)


def solved(objective, X, Y, solver=None):
    """The solution, which must have converged, and without a rise if the solver claims so."""
    solution = jaxfs.solve(objective.prepare(jaxfs.Data(X, Y)), solver)
    assert solution.status == jaxfs.Status.CONVERGED
    if solver is None or solver.descends:
        history = np.asarray(solution.history.objective)[: int(solution.n_iter)]
        assert np.diff(history).max(initial=0) < 1e-10 * abs(history[0])
    return solution
