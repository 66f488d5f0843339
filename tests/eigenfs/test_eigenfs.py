import itertools

import jax
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_digits, load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import normalized_mutual_info_score

import jaxfs
from jaxfs import EigenFS
from jaxfs.kernels.performance import best_subset, performance_matrix
from jaxfs.objectives.eigenfs import Performance, eigenfs_objective
from jaxfs.solvers.eigenfs import ExactSphere, ProjectedPower

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")

WINE = load_wine(return_X_y=True)
WINE_Z = [
    *(-0.234603, -0.7488, -0.741413, -0.714245, -0.778068, -0.866855, 2.71212),
    *(-0.78545, -0.801836, -0.526473, -0.514008, 0.105407, 0.894225),
]
UCI = "arrhythmia audiology balance_scale balloons letter musk2 zoo"


def random_matrix(seed, d=13):
    M = np.random.default_rng(seed).normal(size=(d, d))
    return M + M.T


def fit_matrix(M, k, **parameters):
    X = np.arange(2.0 * len(M)).reshape(2, -1)
    return EigenFS(matrix=M, n_features_to_select=k, **parameters).fit(X)


def relaxed_value(M, z):
    return z @ M @ z + 2 * M.sum(axis=0) @ z


def subset_values(M, k):
    return {s: M[np.ix_(s, s)].sum() for s in itertools.combinations(range(len(M)), k)}


@pytest.mark.parametrize("make", [EigenFS, EigenFS.paper])
def test_reference_values_on_wine(make):
    selector = make(n_features_to_select=5).fit(*WINE)
    np.testing.assert_allclose(selector.scores_, WINE_Z, atol=1e-6)
    assert selector.order_[:5].tolist() == [6, 12, 11, 0, 10]
    assert selector.status_ == "converged"
    assert len(selector.history_) == selector.n_iter_
    assert selector.history_[-1] == pytest.approx(selector.objective_)
    M = performance_matrix(*WINE)
    assert selector.objective_ == pytest.approx(relaxed_value(M, selector.scores_))


def test_performance_matrix_against_a_literal_loop():
    X, y = load_digits(return_X_y=True)
    X = X[:, 18:24]
    codes = np.minimum(np.floor((X - X.min(0)) / np.ptp(X, axis=0) * 10), 9).astype(int)
    expected = np.array(
        [[-normalized_mutual_info_score(a, b) / 5 for a in codes.T] for b in codes.T]
    )
    for i, x in enumerate(X.T):
        between = sum((y == c).sum() * (x[y == c].mean() - x.mean()) ** 2 for c in range(10))
        fisher = between / sum((y == c).sum() * x[y == c].var() for c in range(10))
        expected[i, i] = fisher / (1 + fisher)
    np.testing.assert_allclose(performance_matrix(X, y), expected, atol=1e-12)


def test_power_method_follows_the_papers_iteration():
    M, d, k = random_matrix(0), 13, 4
    sums = M.sum(axis=0)
    shift = (abs(M).sum(axis=0) - abs(M.diagonal()) - M.diagonal()).max()
    A = np.block([[0, sums], [sums[:, None], M]])
    B, c = np.array([np.ones(d + 1), np.eye(d + 1)[0]]), np.array([2 * k - d + 1, 1])
    P, centre = np.eye(d + 1) - np.linalg.pinv(B) @ B, np.linalg.pinv(B) @ c
    z, values = centre, []
    for _ in range(8):
        u = P @ (A + shift * np.eye(d + 1)) @ z
        z = np.sqrt(d + 1 - centre @ centre) * u / np.linalg.norm(u) + centre
        values.append(z @ A @ z)
    with pytest.warns(ConvergenceWarning):
        selector = fit_matrix(M, k, solver="power", max_iter=7)
    np.testing.assert_allclose(selector.scores_, z[1:], atol=1e-10)
    np.testing.assert_allclose(selector.history_, values[1:], rtol=1e-10)


@given(st.integers(0, 10**6), st.integers(1, 13), st.sampled_from([1e-6, 1, 1e6]))
def test_exact_is_certified_and_never_below_power_or_any_subset(seed, k, unit):
    M = unit * random_matrix(seed)
    exact, power = fit_matrix(M, k), fit_matrix(M, k, solver="power")
    slack, z = 1e-9 * unit, exact.scores_
    assert (z.sum(), z @ z) == pytest.approx((2 * k - 13, 13))
    assert exact.objective_ >= power.objective_ - slack
    assert np.diff(power.history_).min(initial=0) >= -slack
    assert exact.gap_ <= slack
    best = best_subset(M, k)
    assert exact.bound_ >= M[np.ix_(best, best)].sum() - slack
    assert 4 * exact.bound_ - M.sum() == pytest.approx(exact.objective_, abs=slack)


@pytest.mark.parametrize("slope", [0, 1e-12, 0.05])
def test_hard_case(slope):
    """The top eigenvector is orthogonal to the gradient, so the power method cannot find it."""
    basis = np.linalg.qr(np.c_[np.ones(13), random_matrix(1)[:, :12]])[0]
    plane, values = basis[:, 1:], np.linspace(0, 1, 12)
    g = slope * plane[:, 0]
    M = plane * values @ plane.T + (g + g[:, None]) / 13
    selector = fit_matrix(M, 5)
    g_norm, radius2 = slope * 10 / 13, 4 * 5 * 8 / 13
    assert selector.objective_ == pytest.approx(radius2 + g_norm**2, abs=1e-9)
    assert selector.gap_ < 1e-8


@pytest.mark.parametrize("solver", ["exact", "power"])
@pytest.mark.parametrize("M", [np.eye(13), np.ones((13, 13)) - 3 * np.eye(13)])
def test_interchangeable_features_rank_by_index(M, solver):
    assert fit_matrix(M, 4, solver=solver).order_.tolist() == list(range(13))


@pytest.mark.parametrize("hidden", [0, 5])
def test_wide_problem_equals_the_full_decomposition(hidden, monkeypatch):
    """With `hidden`, the top eigenvector lies outside the Krylov subspace."""
    rng = np.random.default_rng(0)
    M = np.diag(rng.random(200)) - rng.random((200, 200)) / 400
    M = M + M.T
    M[:2], M[:, :2] = 0, 0
    M[:2, :2] = hidden * np.array([[1, -1], [-1, 1]])
    full = fit_matrix(M, 40)
    monkeypatch.setattr("jaxfs.solvers.eigenfs._WIDE", 200)
    wide = fit_matrix(M, 40)
    np.testing.assert_allclose(wide.scores_, full.scores_, atol=1e-6)
    assert wide.bound_ == pytest.approx(full.bound_, rel=1e-10)


def test_zero_matrix():
    selector = fit_matrix(np.zeros((13, 13)), 4)
    assert (selector.objective_, selector.status_) == (0, "converged")
    assert selector.order_.tolist() == list(range(13))


@pytest.mark.parametrize("solver", ["exact", "power"])
def test_all_features_and_one_or_two_columns(solver):
    X, y = WINE
    everything = EigenFS(n_features_to_select=13, solver=solver).fit(X, y)
    np.testing.assert_allclose(everything.scores_, 1)
    assert (everything.order_[0], everything.status_) == (6, "converged")
    pair = EigenFS(n_features_to_select=1, solver=solver).fit(X[:, [2, 6]], y)
    np.testing.assert_allclose(pair.scores_, [-1, 1])
    assert EigenFS(solver=solver).fit(X[:, :1], y).scores_.tolist() == [1]


def test_every_size_and_weight_from_one_matrix_and_one_compilation(compilations, monkeypatch):
    calls = []
    monkeypatch.setattr(
        "jaxfs.selectors.eigenfs.performance_matrix",
        lambda *arguments: calls.append(1) or performance_matrix(*arguments),
    )
    axes = {"n_features_to_select": range(1, 14), "redundancy_weight": [0, 1, 4]}
    grid = jaxfs.sweep(EigenFS(), *WINE, **axes)
    assert len(calls) == 1
    assert sum("solve_sizes" in name for name in compilations) <= 1
    EigenFS().fit(*WINE)
    compilations.clear()
    for k, weight in itertools.product(*axes.values()):
        single = EigenFS(weight, n_features_to_select=k).fit(*WINE)
        point = grid.sel(n_features_to_select=k, redundancy_weight=weight)
        np.testing.assert_allclose(point.scores, single.scores_, atol=1e-9)
        assert (point.n_selected, point.objective) == (k, pytest.approx(single.objective_))
    assert compilations == []


def test_power_method_sweeps_to_the_exact_values():
    exact, power = (jaxfs.sweep(selector, *WINE) for selector in (EigenFS(), EigenFS.paper()))
    np.testing.assert_allclose(power.scores, exact.scores, atol=1e-5)


@pytest.mark.parametrize("change", [np.negative, lambda x: 1000 * x, lambda x: x + 1e4])
def test_units_do_not_change_the_selection(change):
    X, y = WINE
    expected = EigenFS(n_features_to_select=5).fit(X, y).get_support()
    for column in range(13):
        changed = X.copy()
        changed[:, column] = change(X[:, column])
        assert (EigenFS(n_features_to_select=5).fit(changed, y).get_support() == expected).all()


def test_negation_moves_no_value_across_a_bin_edge():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 21, (200, 6)) - np.array([0, 0, 3, 10, 10, 17.0])
    y = rng.integers(0, 3, 200)
    expected = performance_matrix(X, y)
    for signs in ([-1] * 6, [1, -1, -1, 1, -1, -1]):
        np.testing.assert_allclose(performance_matrix(X * signs, y), expected, atol=1e-14)


def test_own_matrix_with_constant_text_and_identical_columns():
    M = np.triu(random_matrix(2, 14))
    X = pd.DataFrame(np.tile([[0.0], [1], [2]], 14)).add_prefix("x")
    X["x3"], X["x5"] = 7.0, ["a", "b", "c"]
    selector = EigenFS(matrix=M, n_features_to_select=4).fit(X)
    kept = np.delete(np.arange(14), 3)
    expected = fit_matrix((M + M.T)[np.ix_(kept, kept)] / 2, 4)
    np.testing.assert_allclose(selector.scores_[kept], expected.scores_, atol=1e-9)
    assert selector.order_.tolist() == [*kept[expected.order_], 3]


def test_sparse_input():
    X, y = WINE
    scores = EigenFS(n_features_to_select=5).fit(sp.csc_array(X), y).scores_
    np.testing.assert_allclose(scores, WINE_Z, atol=1e-6)


def test_enumeration():
    X, y = WINE
    M = performance_matrix(X, y)
    values = subset_values(3 * M - 2 * np.diag(M.diagonal()), 5)
    selector = EigenFS(3, n_features_to_select=5)
    X = np.c_[np.ones(len(X)), X]
    found = selector.enumerate(X, y)
    assert tuple(found.best - 1) == max(values, key=values.get)
    assert found.best_value == pytest.approx(max(values.values()))
    assert found.selected_value == pytest.approx(values[tuple(found.selected - 1)])
    assert found.selected.tolist() == selector.fit(X, y).get_support(indices=True).tolist()
    with pytest.raises(ValueError, match="up to 20 features that vary, not 26"):
        selector.enumerate(np.c_[X, X], y)


@pytest.mark.parametrize("solver", [ExactSphere(), ProjectedPower(tol=1e-9)])
def test_pure_function_under_vmap_with_a_bound(solver, x64):
    M = random_matrix(3)
    problem = eigenfs_objective().prepare(Performance(M))
    sizes = np.array([2.0, 7.0])
    solutions = jax.vmap(lambda k: jaxfs.solve(problem.at(size=k), solver))(sizes)
    for k, z, value in zip(sizes, solutions["z"], solutions.value.tolist(), strict=True):
        assert value == pytest.approx(-relaxed_value(M, np.asarray(z)))
        bound = jax.jit(solver.bound)(problem.at(size=k), problem.evaluate({"z": z}))
        assert float(bound) == pytest.approx(value, rel=1e-10)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"redundancy_weight": -1}, "redundancy_weight must be a number of at least 0"),
        ({"solver": "exakt"}, "Did you mean 'exact'"),
        ({"n_bins": 1}, "n_bins must be a whole number from 2"),
        ({"n_features_to_select": 14}, "from 1 to 13"),
        ({"matrix": np.eye(3)}, "13×13"),
        ({"matrix": np.diag([1] * 12 + [np.nan])}, "holds nan at 12, 12"),
    ],
)
def test_bad_parameters(parameters, message):
    with pytest.raises(ValueError, match=message):
        EigenFS(**parameters).fit(*WINE)


def test_one_class():
    with pytest.raises(ValueError, match="only one class"):
        EigenFS().fit(WINE[0], np.ones(178))


@pytest.mark.parametrize("name", UCI.split())
def test_the_papers_awkward_sets(benchmark_set, name):
    data = benchmark_set(name)
    X = np.where(np.isnan(data.X), np.nanmedian(data.X, axis=0), data.X)
    selector = EigenFS().fit(X, data.Y, data.categorical)
    assert selector.status_ == "converged"
    assert selector.gap_ < 1e-7
    # The residual is relative to the objective, which on Balance Scale's full factorial is 0.
    assert selector.residual_ * min(abs(selector.objective_), 1) ** 0.5 < 1e-6
