"""The worked examples in the top-level objectives/ and solvers/."""

import runpy
from pathlib import Path

import cvxpy as cp
import numpy as np
import pytest
from scipy.special import softmax

import jaxfs
from tests.solvers.problems import sample

ROOT = Path(__file__).parents[2]
X, Y = sample(n=100)


def example(folder, name):
    return runpy.run_path(str(ROOT / folder / f"{name}.py"))


def fitted(objective, X, Y, solver=None):
    selector = jaxfs.ObjectiveSelector(objective, solver).fit(X, Y)
    assert selector.status_ == "converged"
    return selector


def test_rarity_solves_the_weighted_problem_that_it_states():
    sparse = X * (np.random.default_rng(0).random(X.shape) < np.linspace(0.1, 1, X.shape[1]))
    selector = fitted(example("objectives", "rarity")["objective"], sparse, Y)
    Z, centred = (sparse - sparse.mean(axis=0)) / sparse.std(axis=0), Y - Y.mean(axis=0)
    costs = (sparse != 0).mean(axis=0) ** 0.2
    gamma = 0.1 * 2 * (np.linalg.norm(Z.T @ centred, axis=1) / costs).max()
    W = cp.Variable(selector.coef_.T.shape)
    value = cp.sum_squares(Z @ W - centred) + gamma * costs @ cp.norm(W, axis=1)
    assert selector.objective_ == pytest.approx(cp.Problem(cp.Minimize(value)).solve(), rel=1e-6)


def test_logistic_finds_the_planted_features():
    assert set(fitted(example("objectives", "logistic")["objective"], X, Y).order_[:3]) == {0, 1, 2}


def test_distribution_finds_the_planted_features():
    selector = fitted(example("objectives", "distribution")["objective"], X, softmax(X[:, :3], 1))
    assert set(np.flatnonzero(selector.scores_)) == {0, 1, 2}


def test_robust_ignores_wrong_rows_that_mislead_rmlfs():
    wrong, high, low = X[:, :3].copy(), X[:, 5].argmax(), X[:, 5].argmin()
    wrong[high], wrong[low] = 100, -100
    assert jaxfs.RMLFS().fit(X, wrong).order_[0] == 5
    robust = fitted(example("objectives", "robust")["objective"], X, wrong)
    assert set(robust.order_[:3]) == {0, 1, 2}


def test_redundancy_drops_a_near_copy_that_rmlfs_keeps():
    noise = 0.3 * np.random.default_rng(1).normal(size=(100, 2))
    copies = np.column_stack([X[:, :1] + noise, X[:, 1:]])
    selector = jaxfs.ObjectiveSelector(example("objectives", "redundancy")["objective"])
    scores = jaxfs.sweep(selector, copies, Y, delta=[0, 1]).scores[:, :2]
    balance = scores.min("feature") / scores.max("feature")
    assert balance[0] > 0.4
    assert balance[1] < 0.1


@pytest.mark.parametrize("path", sorted((ROOT / "solvers").glob("*.py")), ids=lambda p: p.stem)
def test_each_solver_reaches_the_default_solver_s_minimum(path):
    found = example("solvers", path.stem)
    selector = fitted(found["objective"], X, Y, found["solver"])
    assert selector.objective_ == pytest.approx(fitted(found["objective"], X, Y).objective_, 1e-7)
    if found["solver"].descends:
        assert np.diff(selector.history_).max() < 1e-9
