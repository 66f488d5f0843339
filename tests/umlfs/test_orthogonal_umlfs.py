import jax
import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import minmax_scale, scale

import jaxfs
from experiments.orthogonal_umlfs import laplacian_score
from jaxfs import OrthogonalUMLFS

N, D, M = 90, 10, 2
pytestmark = pytest.mark.filterwarnings("error")


def clusters(seed=0):
    """Three groups of rows, which only columns 2 and 6 tell apart."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(N, D))
    X[:, [2, 6]] += 10 * np.eye(3, 2)[np.arange(N) % 3]
    return X


def normalised_laplacian(X):
    S = kneighbors_graph(minmax_scale(X), 10, mode="distance")
    S.data = np.exp(-(S.data**2) / np.mean(S.data**2))
    S = S.maximum(S.T).toarray()
    return np.eye(len(X)) - S / np.sqrt(np.outer(S.sum(axis=0), S.sum(axis=0)))


@pytest.mark.parametrize("seed", range(4))
def test_finds_the_columns_that_hold_the_groups(seed):
    selector = OrthogonalUMLFS().fit(clusters(seed))
    assert selector.get_support(indices=True).tolist() == [2, 6]
    assert selector.status_ == "converged"
    assert (np.diff(selector.history_) <= 1e-12 * selector.history_[0]).all()


def test_start_is_the_spectral_embedding(x64):
    F = np.asarray(OrthogonalUMLFS().problem(clusters()).start["F"])
    centred = scipy.linalg.null_space(np.ones((1, N)))
    expected = centred @ np.linalg.eigh(centred.T @ normalised_laplacian(clusters()) @ centred)[1]
    assert_allclose(F @ F.T, expected[:, :M] @ expected[:, :M].T, atol=1e-8)


def test_value_and_first_order_conditions_written_out(x64):
    alpha, beta, gamma, X, rho = 0.1, 5.0, 0.2, scale(clusters()), (M / N) ** 0.5
    problem = OrthogonalUMLFS(alpha, beta, gamma).problem(clusters())
    solution = jaxfs.solve(problem, jaxfs.ProximalGradient(tol=1e-8))
    W, F, start = jax.device_get((solution["W"], solution["F"], problem.start["F"]))

    def norms(rows, floor=0):
        return np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), floor)

    L, graph = alpha * N / rho * np.corrcoef(X.T) ** 2, beta / rho * normalised_laplacian(X)
    gamma *= norms(X.T @ (start / norms(start, rho / 10))).max()
    R = X @ W - F
    floored = norms(R, rho / 10)
    value = ((norms(R) ** 2 / floored + floored) / 2).sum() + gamma * norms(W).sum()
    assert_allclose(solution.value, value + np.trace(W.T @ L @ W + F.T @ graph @ F))
    assert_allclose(F.T @ F, np.eye(M), atol=1e-12)
    assert_allclose(F.sum(axis=0), 0, atol=1e-12)

    pull, active = -X.T @ (R / floored) - 2 * L @ W, W.any(axis=1)
    assert 0 < active.sum() < D
    assert_allclose(pull[active], gamma * W[active] / norms(W[active]), atol=1e-5 * gamma)
    assert (norms(pull[~active]) <= gamma).all()
    slope = 2 * graph @ F - R / floored
    assert_allclose(slope - slope.mean(axis=0), F @ slope.T @ F, atol=1e-5)


def test_units_and_order_of_the_columns_do_not_matter():
    X = clusters()
    changed = X * [1e3, -1, 1e-6, 1, 1, 1, -1e3, 1, 1, 1] + 1e4 * (np.arange(D) > 5)
    plain, other = OrthogonalUMLFS().fit(X), OrthogonalUMLFS().fit(changed[:, ::-1])
    assert_array_equal(other.ranking_[::-1], plain.ranking_)
    assert_allclose(other.scores_[::-1], plain.scores_, atol=1e-3 * plain.scores_.max())


def test_repeated_rows_an_outlier_and_a_constant_column():
    X = np.column_stack([np.ones(N), clusters()])
    X[:30], X[-1, 1:] = X[0], 1e6
    selector = OrthogonalUMLFS().fit(X)
    assert (selector.status_, selector.order_[-1]) == ("converged", 0)


@pytest.mark.parametrize(("n", "d"), [(2, 1), (12, 300)])
def test_tiny_and_wide_tables_converge(n, d):
    selector = OrthogonalUMLFS().fit(np.random.default_rng(0).normal(size=(n, d)))
    assert selector.status_ == "converged"
    assert selector.scores_.max() > 0


def test_sweep_equals_single_fits():
    grid = jaxfs.sweep(OrthogonalUMLFS(), clusters(), beta=[5, 20], gamma=[0.05, 2])
    for beta in (5, 20):
        for gamma in (0.05, 2):
            single = OrthogonalUMLFS(beta=beta, gamma=gamma).fit(clusters())
            assert_array_equal(grid.order.sel(beta=beta, gamma=gamma), single.order_)
            assert set(single.order_[:2]) == {2, 6}  # also where γ keeps W at zero


def test_one_compilation(compilations):
    OrthogonalUMLFS().fit(clusters())
    compilations.clear()
    OrthogonalUMLFS(beta=3, gamma=0.2, tol=1e-3).fit(clusters(1))
    assert compilations == []


@pytest.mark.parametrize(
    ("parameters", "message"),
    [({"n_pseudo_labels": N}, "at most 89"), ({"scale": None}, "scale"), ({"gamma": -1}, "gamma")],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises(ValueError, match=message):
        OrthogonalUMLFS(**parameters).fit(clusters())


def test_the_experiments_laplacian_score_finds_the_groups_too():
    assert set(np.argsort(laplacian_score(minmax_scale(clusters())))[:2]) == {2, 6}
