import cvxpy as cp
import jax
import numpy as np
import pytest
from scipy.linalg import solve_sylvester as scipy_sylvester
from scipy.spatial.distance import cdist

import jaxfs
from jaxfs.baselines import MDFS, MIFS, RALMFS, RFS
from jaxfs.solvers.linear.sylvester import solve_sylvester
from jaxfs.solvers.scheduler import solve_all

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


def make(n, d):
    """Five labels that depend on columns 2 and 6 only."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, d))
    logits = X[:, [2, 6]] @ [[2, 0, 1, -1, 1], [0, 2, 1, 1, -2]] + 0.3 * rng.normal(size=(n, 5))
    return X * rng.uniform(0.5, 2, d) + 3, (logits > 0.5).astype(float)


TALL, WIDE = make(60, 10), make(16, 40)
SHAPES = pytest.mark.parametrize(("X", "Y"), [TALL, WIDE], ids=["tall", "wide"])


def standard(X):
    return (X - X.mean(axis=0)) / X.std(axis=0)


def norms(M):
    return np.linalg.norm(M, axis=1)


def l21(M):
    return cp.sum(cp.norm(M, axis=1))


def neighbours(points, k):
    """The squared distances, and a mask of each row's k nearest others."""
    squares = cdist(points, points, "sqeuclidean") + np.diag(np.full(len(points), np.inf))
    return squares, np.argsort(np.argsort(squares, axis=1, kind="stable"), axis=1) < k


def laplacian(S):
    return np.diag(S.sum(axis=1)) - S


def uniform(seed, shape):
    with jax.enable_x64(True):
        return np.array(jax.random.uniform(jax.random.key(seed), shape))


def test_sylvester_against_scipy(x64):
    rng = np.random.default_rng(0)
    A, B, C = rng.normal(size=(30, 30)), rng.normal(size=(4, 2)), rng.normal(size=(30, 4))
    M, N = A @ A.T + np.eye(30), B @ B.T
    solve = jax.jit(lambda M: solve_sylvester(lambda F: M @ F, M.diagonal(), N, C, 0 * C))
    np.testing.assert_allclose(solve(M), scipy_sylvester(M, N, C), atol=1e-8)


@SHAPES
def test_rfs_against_cvxpy(X, Y):
    W = cp.Variable((X.shape[1], 5))
    objective = l21(standard(X) @ W - (Y - Y.mean(axis=0))) + l21(W)
    minimum = cp.Problem(cp.Minimize(objective)).solve(cp.CLARABEL)
    # Where the published stopping rule fires depends on rounding: from 3e-6 to 5e-5 above.
    assert RFS().fit(X, Y).objective_ == pytest.approx(minimum, rel=2e-4)
    selector = RFS(tol=1e-11).fit(X, Y)
    assert selector.objective_ == pytest.approx(minimum, rel=2e-6)
    np.testing.assert_allclose(selector.coef_.T, W.value, atol=5e-3)
    assert set(selector.order_[:2]) == {2, 6}


@pytest.mark.parametrize("solver", ["proximal", "alternating"])
@SHAPES
def test_mdfs_against_cvxpy(X, Y, solver):
    alpha, beta, gamma, (n, d) = 2.0, 0.3, 1.5, X.shape
    W, F = cp.Variable((d, 5)), cp.Variable((n, 5))

    def roughness(points, G):
        pairs = np.argwhere(neighbours(points, 4)[1])
        return cp.sum_squares(G[pairs[:, 0]] - G[pairs[:, 1]]) / 2

    objective = (
        roughness(X / np.ptp(X, axis=0), F)
        + alpha * cp.sum_squares(standard(X) @ W - (np.eye(n) - 1 / n) @ F)
        + alpha * cp.sum_squares(F - (2 * Y - 1))
        + beta * roughness(Y.T, F.T)
        + gamma * l21(W)
    )
    minimum = cp.Problem(cp.Minimize(objective)).solve(cp.CLARABEL)
    selector = MDFS(alpha, beta, gamma, solver=solver, tol=1e-8).fit(X, Y)
    assert selector.objective_ == pytest.approx(minimum, rel=1e-6)
    np.testing.assert_allclose(selector.coef_.T, W.value, atol=2e-3)
    assert np.diff(selector.history_).max() <= 1e-10


@SHAPES
def test_mifs_against_a_literal_loop(X, Y):
    alpha, beta, gamma, (n, d) = 0.7, 0.5, 0.3, X.shape
    selector = MIFS(alpha, beta, gamma, random_state=3).fit(X, Y)

    squares, near = neighbours(X / np.ptp(X, axis=0), 5)
    L = laplacian(np.exp(-squares) * (near | near.T))
    X, Y = standard(X), Y - Y.mean(axis=0)
    W, V, B = np.split(uniform(3, (d + n + 5, 2)), [d, d + n])
    B, values = B.T, []
    while len(values) < 2 or values[-2] - values[-1] >= 1e-3 * values[-2]:
        W = np.linalg.solve(X.T @ X + gamma * np.diag(1 / (2 * norms(W))), X.T @ V)
        V = scipy_sylvester(np.eye(n) + beta * L, alpha * B @ B.T, X @ W + alpha * Y @ B.T)
        B = np.linalg.lstsq(V, Y)[0]
        errors = ((X @ W - V) ** 2).sum() + alpha * ((Y - V @ B) ** 2).sum()
        values.append(errors + beta * np.trace(V.T @ L @ V) + gamma * norms(W).sum())
    np.testing.assert_allclose(selector.history_, values, rtol=1e-7)
    np.testing.assert_allclose(selector.scores_, norms(W), atol=1e-7)
    assert selector.status_ == "stalled"


@pytest.mark.parametrize("scale", ["standard", None])
@SHAPES
def test_ralmfs_against_a_literal_loop(X, Y, scale):
    selector = RALMFS(3, scale=scale, max_iter=80, random_state=1).fit(X, Y)

    n, d = X.shape
    X, unit = (standard(X), n**-0.5) if scale else (X - X.mean(axis=0), 1)
    X = unit * X
    V, E = np.split(uniform(1, (d + n, 5)), [d])
    Lambda, Sigma, mu, values = 0, 0, 0.1, []
    for _ in range(80):
        Z = Y + E - Sigma / mu
        b = Z.mean(axis=0)
        W = np.linalg.solve(X.T @ X + np.eye(d), V - Lambda / mu + X.T @ Z)
        V = W + Lambda / mu
        V[np.argsort(-norms(V))[3:]] = 0
        R = X @ W + b - Y
        E = R + Sigma / mu
        E *= np.maximum(0, 1 - 1 / (mu * norms(E)))[:, None]
        Lambda, Sigma, mu = Lambda + mu * (W - V), Sigma + mu * (R - E), 1.02 * mu
        values.append(norms(X @ V + b - Y).sum())
    tolerance = 1e-5 if scale else 1e-8  # standardised columns are iterated on in float32
    np.testing.assert_allclose(selector.history_, values, rtol=tolerance)
    np.testing.assert_allclose(selector.coef_.T, unit * V, atol=tolerance)


@pytest.mark.parametrize("data", [TALL, WIDE], ids=["tall", "wide"])
def test_ralmfs_in_float32_ends_where_float64_does(data, x64):
    selector = RALMFS(4).fit(*data)
    problem = selector.problem(*data)
    ((_, exact),) = solve_all(problem, selector._solver(problem), [{}])
    np.testing.assert_array_equal(selector.scores_ > 0, exact.scores > 0)
    assert selector.objective_ == pytest.approx(float(exact.value), rel=1e-5)
    assert np.isfinite(selector.residual_)


def test_ralmfs_restarts_keep_the_lowest_objective():
    singles = [RALMFS(4, max_iter=30, random_state=seed).fit(*WIDE) for seed in (5, 6, 7)]
    assert len({single.objective_ for single in singles}) == 3
    best = min(singles, key=lambda single: single.objective_)
    restarted = RALMFS(4, n_init=3, max_iter=30, random_state=5).fit(*WIDE)
    np.testing.assert_array_equal(restarted.scores_, best.scores_)


def test_ralmfs_sweeps_its_sizes_and_recompiles_for_none(compilations):
    grid = jaxfs.sweep(RALMFS(), *TALL, n_features_to_select=[2, 5, 10])
    assert (grid.scores > 0).sum("feature").values.tolist() == [2, 5, 10]
    RALMFS(1).fit(*TALL)
    compilations.clear()
    for k, objective in zip([2, 5, 10], grid.objective.values, strict=True):
        assert RALMFS(k).fit(*TALL).objective_ == pytest.approx(objective, rel=1e-7)
    assert compilations == []


@pytest.mark.parametrize("method", [RFS, MIFS, MDFS, RALMFS])
def test_defaults_find_the_signal_whatever_the_units(method):
    X, Y = TALL
    changed = X * np.r_[1, 1, -1, 1000, 1, 1, 1e-3, 1, 1, 1] + 1e4 * (np.arange(10) == 4)
    assert set(method().fit(changed, Y).order_[:2]) == {2, 6}


@pytest.mark.parametrize(
    ("method", "names"),
    [(RFS, "gamma"), (MIFS, "alpha beta gamma"), (MDFS, "alpha beta gamma"), (RALMFS, "")],
)
def test_default_grid(method, names):
    values = [0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 1]
    assert method().default_grid() == dict.fromkeys(names.split(), values)


@pytest.mark.parametrize("method", [MIFS, MDFS])
def test_a_graph_of_weight_zero_is_the_same_in_a_sweep_as_left_out(method):
    grid = jaxfs.sweep(method(gamma=1.0), *TALL, beta=[0, 0.5])
    single = method(beta=0, gamma=1.0).fit(*TALL)
    np.testing.assert_allclose(grid.scores[0], single.scores_, atol=1e-5)
    assert not np.allclose(grid.scores[1], single.scores_, atol=1e-5)


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        (RFS(gamma=0), "gamma must be a number of at least 1e-12"),
        (MIFS(n_components=6), "n_components must be a whole number from 1 to 5"),
        (MDFS(n_neighbors=0), "n_neighbors"),
        (RALMFS(rho=0.5), "rho must be a number of at least 1"),
        (RALMFS(11), "from 1 to 10"),
    ],
)
def test_bad_parameters(selector, message):
    with pytest.raises(ValueError, match=message):
        selector.fit(*TALL)
