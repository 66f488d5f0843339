import jax
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import minmax_scale

from jaxfs import UMLFS, sweep
from jaxfs.solvers import scheduler
from tests.umlfs.literal import umlfs

N, D = 30, 12  # one shape for most tests, since each shape compiles
pytestmark = pytest.mark.filterwarnings("error")


def table(seed=0, n=N, d=D):
    return np.random.default_rng(seed).random((n, d))


def five_steps(alpha=1.0, beta=1.0, m=5, **more):
    return UMLFS(alpha, beta, m, max_iter=5, tol=0, **more)


def assert_literal(selector, X, **more):
    W, history = umlfs(X, selector.alpha, selector.beta, selector.n_pseudo_labels, **more)
    assert_allclose(selector.history_, history, rtol=1e-6, atol=len(X) * 5e-9)  # the floor
    assert_allclose(selector.coef_, W.T, atol=1e-6 * abs(W).max())
    assert_allclose(selector.scores_, np.linalg.norm(W, axis=1), atol=1e-5 * abs(W).max())


def test_reference_values(benchmark_set):
    selector = five_steps(m=6).fit(minmax_scale(benchmark_set("emotions").train.X))
    expected = [29981.4735, 787.0694, 279.8955, 158.2364, 116.7449]
    assert_allclose(selector.history_, expected, atol=1e-4)
    assert selector.order_[:10].tolist() == [71, 69, 42, 64, 54, 26, 56, 44, 47, 63]


@pytest.mark.parametrize(("alpha", "beta", "m"), [(1, 1, 5), (1e-3, 1e3, 1), (1e3, 0.1, 14)])
def test_equals_the_printed_algorithm(alpha, beta, m):
    X = table()
    X[3], X[4], X[6] = 0, 0.7, X[5]  # constant rows, and a repeated one
    assert_literal(five_steps(alpha, beta, m).fit(X), X)


def test_laplacian_option():
    assert_literal(five_steps(laplacian=True).fit(table()), table(), laplacian=True)


@pytest.mark.parametrize("alpha", [1, 0])
def test_duplicate_columns_get_the_shortest_solution(alpha):
    X = table()
    X[:, 7], X[:, 8], X[:, 9] = X[:, 2], X[:, 2], 3 * X[:, 1]  # only α = 0 leaves the last free
    selector = five_steps(alpha).fit(X)
    assert_literal(selector, X)
    assert selector.ranking_[2] < selector.ranking_[7] < selector.ranking_[8]


def test_tall_data_needs_no_matrix_over_the_rows():
    X = table(n=400, d=24)
    assert_literal(five_steps().fit(X), X)
    with jax.enable_x64(True):
        problem = UMLFS().problem(table(n=20_000, d=4))
    assert max(np.size(leaf) for leaf in jax.tree.leaves(problem)) == 20_000 * 4


def test_own_similarities_follow_the_columns_past_a_constant_one():
    X = table()
    X[:, 5] = X[:, 4]  # identical, but the user's L tells them apart
    points = table(1, D + 1, 3)
    L, Lambda = rbf_kernel(points) + np.diag(np.arange(D + 1.0)[::-1]), rbf_kernel(X)
    selector = five_steps(feature_similarity=L, row_similarity=rbf_kernel)
    selector.fit(np.insert(X, 0, 2.0, axis=1))
    W, history = umlfs(X, L=L[1:, 1:], Lambda=Lambda)
    assert_allclose(selector.history_, history, rtol=1e-6)
    assert_allclose(selector.coef_[:, 1:], W.T, rtol=1e-5)
    assert_array_equal(selector.order_, [*1 + np.argsort(-abs(W[:, 0])), 0])


def test_a_sparse_graph_serves_as_a_laplacian():
    ring = np.roll(np.eye(N), 1, axis=0) + np.roll(np.eye(N), -1, axis=0)
    selector = five_steps(row_similarity=sp.csr_array(ring), laplacian=True)
    assert_literal(selector.fit(sp.csr_array(table())), table(), Lambda=ring, laplacian=True)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"row_similarity": np.eye(4)}, "must be 30×30"),
        ({"feature_similarity": np.triu(np.ones((D, D)))}, "symmetric"),
        ({"feature_similarity": 1 - np.eye(D)}, "semi-definite.*laplacian=True"),
        ({"feature_similarity": np.eye(D) - 1, "laplacian": True}, "no negative entry"),
        ({"feature_similarity": np.full((D, D), np.nan)}, "NaN"),
        ({"n_pseudo_labels": 0}, "n_pseudo_labels"),
        ({"beta": -1}, "beta"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises(ValueError, match=message):
        UMLFS(**parameters).fit(table())


def test_a_table_that_is_too_wide_is_refused():
    with pytest.raises(ValueError, match="up to 50,000 features, but was given 400,000"):
        UMLFS().fit(table(n=3, d=400_000))


@given(st.integers(0, 99), st.floats(-3, 3), st.floats(-3, 3), st.integers(0, 4))
def test_never_ascends(seed, log_alpha, log_beta, decades):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(N, D)) * 10 ** rng.uniform(-decades, decades, D)
    history = UMLFS(10**log_alpha, 10**log_beta, tol=0).fit(X).history_
    assert (np.diff(history) <= 1e-9 * history[:-1]).all()


@pytest.mark.parametrize("change", [lambda X: X + 1e9, lambda X: 1e-12 * X, lambda X: X > 0.9])
def test_awkward_tables_give_finite_scores(change):
    assert np.isfinite(UMLFS().fit(change(table())).scores_).all()


@pytest.mark.parametrize(("n", "d"), [(2, 1), (4, 20)])
def test_tiny_and_wide_tables(n, d):
    selector = UMLFS().fit(table(n=n, d=d))
    assert_allclose(selector.history_[0], umlfs(table(n=n, d=d), steps=1)[1][0], atol=1e-7)


def test_stops_by_the_published_rule_and_never_claims_convergence():
    selector = UMLFS.paper().fit(table())
    changes = -np.diff(selector.history_) / selector.history_[:-1]
    assert selector.status_ == "stalled"
    assert changes[-1] < 1e-3 <= changes[:-1].min()
    assert five_steps().fit(table()).status_ == "max_iter"
    assert UMLFS(0, 0, tol=0).fit(table()).status_ != "converged"  # though this is the minimum


def test_sweep_equals_single_fits():
    X, weights = table(), UMLFS().default_grid()
    assert_allclose(list(weights.values()), [np.logspace(-3, 3, 7)] * 2)
    grid = sweep(five_steps(), X, alpha=[0, *weights["alpha"]], beta=weights["beta"][2:])
    for alpha in grid.alpha.values:
        for beta in grid.beta.values:
            point, single = grid.sel(alpha=alpha, beta=beta), five_steps(alpha, beta).fit(X)
            assert_allclose(point.scores, single.scores_, atol=1e-5 * single.scores_.max())
            assert_allclose(point.objective, single.objective_, rtol=1e-6)


def test_one_compilation(compilations):
    UMLFS().fit(table())
    compilations.clear()
    for step in range(1, 11):
        UMLFS(0.1 * step, step, max_iter=step, tol=10.0**-step).fit(table(step))
    assert compilations == []


def test_a_first_step_on_large_values_keeps_its_digits():
    X = 300 * np.random.default_rng(0).random((900, 60))
    system = np.eye(len(X)) + 1000 * np.corrcoef(X) ** 2
    f = np.linalg.solve(system, X.sum(axis=1))
    w = np.linalg.solve(X.T @ X + np.corrcoef(X.T) ** 2, X.T @ f)
    found = UMLFS(beta=1000, n_pseudo_labels=1, max_iter=1).fit(X).coef_[0]
    np.testing.assert_allclose(found, w, atol=1e-10 * abs(w).max())


@pytest.mark.parametrize(("n", "apart"), [(1500, 0), (1500, 1e-3), (800, 1e-3)])
def test_twin_rows_of_large_values_follow_the_printed_algorithm(n, apart):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 60))[rng.integers(500, size=n)] + apart * rng.normal(size=(n, 60))
    W, _ = umlfs(1e4 * X, beta=1000, m=1, steps=2)
    found = UMLFS(beta=1000, n_pseudo_labels=1, max_iter=2, tol=0).fit(1e4 * X)
    assert_allclose(found.coef_, W.T, atol=1e-3 * abs(W).max())


def test_a_sweep_does_not_depend_on_the_clock(monkeypatch):
    def scores(seconds):
        monkeypatch.setattr(scheduler, "_CHUNK_SECONDS", seconds)
        monkeypatch.setattr(scheduler, "_STRAGGLER_SECONDS", seconds)
        return sweep(UMLFS(), table(), progress=False).scores.values

    assert_array_equal(scores(0), scores(1e6))
