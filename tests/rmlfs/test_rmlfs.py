import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from jaxfs import RMLFS
from jaxfs.learners import BRkNN
from tests.rmlfs.oracle import Oracle, random_problem

seeds, weights = st.integers(0, 1000), st.floats(0.01, 1)


@pytest.mark.parametrize(
    ("selector", "minimum", "nonzero_rows", "top_10"),
    [
        (RMLFS(), 390.3244, 40, [4, 3, 7, 57, 2, 24, 5, 38, 69, 46]),
        (RMLFS.paper(solver="proximal"), 354.38102, 46, [1, 47, 0, 45, 17, 60, 49, 68, 38, 41]),
    ],
    ids=["defaults", "published"],
)
def test_reference_values_on_emotions(benchmark_set, selector, minimum, nonzero_rows, top_10):
    train = benchmark_set("emotions").train
    selector.fit(train.X, train.Y)
    assert selector.status_ == "converged"
    assert selector.objective_ == pytest.approx(minimum, rel=2e-7)
    assert np.count_nonzero(selector.scores_) == nonzero_rows
    assert selector.order_[:10].tolist() == top_10


@pytest.mark.parametrize("edge_weights", ["heat", "cosine", "binary"])
@given(
    seed=seeds,
    signed=st.booleans(),
    alpha=weights,
    beta=weights,
    gamma=weights,
    paper=st.booleans(),
)
def test_objective_equals_a_literal_loop(edge_weights, seed, signed, alpha, beta, gamma, paper):
    X, Y = random_problem(seed, signed)
    make = RMLFS.paper if paper else RMLFS
    selector = make(alpha=alpha, beta=beta, gamma=gamma, edge_weights=edge_weights, n_neighbors=2)
    W = np.random.default_rng(seed).random((6, 4))
    with jax.enable_x64(True):
        value = float(selector.problem(X, Y)(W))
    assert value == pytest.approx(Oracle(selector, X, Y).value(W), rel=1e-11)


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "selector",
    [RMLFS(), RMLFS.paper(solver="proximal"), RMLFS.paper(tol=1e-14, max_iter=200_000)],
    ids=["defaults", "proximal", "multiplicative"],
)
def test_solvers_reach_cvxpy_minimum_and_never_ascend(selector, seed, signed):
    X, Y = random_problem(seed, signed)
    selector.fit(X, Y)
    oracle = Oracle(selector, X, Y)
    assert selector.objective_ == pytest.approx(oracle.minimum(), rel=1e-6)
    assert selector.objective_ == pytest.approx(oracle.value(selector.coef_.T), rel=1e-11)
    assert np.diff(selector.history_).max() <= 1e-11 * selector.objective_


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("solver", "signed"), [("multiplicative", False), ("printed", True)])
def test_a_step_is_the_printed_update(solver, signed):
    X, Y = random_problem(0, signed)
    first, second = (RMLFS.paper(solver=solver, max_iter=n, tol=0).fit(X, Y) for n in (1, 2))
    expected = Oracle(first, X, Y).printed_step(first.coef_.T)
    np.testing.assert_allclose(second.coef_.T, expected, rtol=1e-9)


def test_published_rule_stops_at_the_first_small_change_and_says_stalled():
    selector = RMLFS.paper().fit(*random_problem(1, signed=False))
    changes = -np.diff(selector.history_) / selector.history_[:-1]
    assert selector.status_ == "stalled"
    assert changes[-1] < 1e-3 <= changes[:-1].min()
    assert len(selector.history_) == selector.n_iter_
    np.testing.assert_allclose(sum(selector.part_history_.values()), selector.history_)


@pytest.mark.parametrize("nonnegative", [False, True])
def test_relative_gamma_of_one_zeroes_w_and_the_gradient_orders_the_rows(nonnegative):
    X, Y = random_problem(2, signed=True)
    selector = RMLFS(gamma=1 + 1e-9, nonnegative=nonnegative).fit(X, Y)
    oracle = Oracle(selector, X, Y)
    pull = oracle.X.T @ oracle.Y
    pull = np.maximum(pull, 0) if nonnegative else pull
    assert not selector.coef_.any()
    assert selector.order_.tolist() == np.argsort(-np.linalg.norm(pull, axis=1)).tolist()
    assert np.count_nonzero(RMLFS(gamma=0.99, nonnegative=nonnegative).fit(X, Y).scores_) >= 1


@pytest.mark.parametrize("gamma", [0, 1e-6])
def test_five_rows_twenty_columns_and_almost_no_penalty(gamma, recwarn):
    X, Y = random_problem(3, signed=True, n=5, d=20)
    selector = RMLFS(gamma=gamma).fit(X, Y)
    assert np.isfinite(selector.scores_).all()
    if selector.status_ == "converged":
        assert selector.objective_ == pytest.approx(Oracle(selector, X, Y).minimum(), rel=1e-5)
    else:
        assert recwarn.pop(ConvergenceWarning)


def test_one_label_makes_beta_vanish():
    X, Y = random_problem(4, signed=True)
    with_beta, without = (RMLFS(beta=beta).fit(X, Y[:, :1]) for beta in (1, 0))
    assert with_beta.objective_ == pytest.approx(without.objective_, rel=1e-9)


@pytest.mark.parametrize(
    ("gamma", "d"),
    [(0.5, 700), (0.02, 700), (0.02, 1600)],
    ids=["few rows", "more than the working set", "the larger working set"],
)
def test_wide_data_meets_the_optimality_conditions(gamma, d):
    X, Y = random_problem(5, signed=True, n=60, d=d, q=12)
    selector = RMLFS(alpha=0.1, beta=0, gamma=gamma).fit(X, Y)
    o, W, active = Oracle(selector, X, Y), selector.coef_.T, selector.scores_ > 0
    laplacian = np.diag(o.S_X.sum(axis=1)) - o.S_X
    gradient = 2 * o.X.T @ (o.X @ W - o.Y + 0.1 * laplacian @ o.X @ W) / o.gamma
    assert (active.sum() > 256) == (gamma < 0.1)
    assert np.linalg.norm(gradient[~active], axis=1).max() <= 1 + 1e-4
    np.testing.assert_allclose(
        gradient[active], -W[active] / selector.scores_[active, None], atol=1e-3
    )


def test_ten_fits_with_different_hyperparameters_compile_once(compilations):
    X, Y = random_problem(6, signed=True)
    RMLFS().fit(X, Y)
    compilations.clear()
    for i in range(1, 11):
        RMLFS(i, np.float32(0.1 * i), np.float64(0.05 * i), tol=1e-7 * i, max_iter=900 * i).fit(
            X, Y
        )
    assert compilations == []


def test_running_out_of_iterations_warns():
    with pytest.warns(ConvergenceWarning, match="did not converge in 2 iterations"):
        selector = RMLFS(max_iter=2).fit(*random_problem(7, signed=True))
    assert (selector.status_, selector.n_iter_) == ("max_iter", 2)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"alpha": -1}, "alpha must be a number of at least 0"),
        ({"gamma": float("nan")}, "gamma must be a number"),
        ({"beta": "0.1"}, "beta must be a number"),
        ({"solver": "proximl"}, "Did you mean 'proximal'"),
        ({"solver": "multiplicative"}, "nonnegative=True"),
        ({"sigma": 0}, "sigma"),
        ({"n_neighbors": 0}, "n_neighbors"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises(ValueError, match=message):
        RMLFS(**parameters).fit(*random_problem(0, signed=True))


def test_pipeline_in_a_grid_search():
    X = np.random.default_rng(0).normal(size=(60, 6))
    Y = (X[:, [1, 4]] > 0).astype(int)
    pipeline = make_pipeline(RMLFS(n_features_to_select=2), BRkNN())
    search = GridSearchCV(pipeline, {"rmlfs__gamma": [0.1, 0.3]}, cv=2, scoring="f1_micro").fit(
        X, Y
    )
    assert search.best_estimator_[0].get_support(indices=True).tolist() == [1, 4]
    assert search.best_score_ > 0.85


@pytest.mark.parametrize("name", ["flags", "genbase", "medical", "enron", "arts"])
def test_each_kind_of_set_in_the_paper_under_both_settings(benchmark_set, name):
    train = benchmark_set(name).train
    default, paper = RMLFS().fit(train.X, train.Y), RMLFS.paper().fit(train.X, train.Y)
    assert (default.status_, paper.status_) == ("converged", "stalled")
    assert default.objective_ < ((train.Y - train.Y.mean(axis=0)) ** 2).sum()
    assert (np.diff(paper.history_) <= 0).all()
    assert paper.coef_.min() >= 0
