"""Correct solvers are never called wrong, however slow they are or however early they are cut."""

import numpy as np
import pytest

import jaxfs
from tests.verification import rules
from tests.verification.rules import GRAPH, NONNEGATIVE, SPARSE, verdicts, verify

#: The objective, the solver for given features, and the shape of the problem.
FAMILIES = {
    "default": (SPARSE, lambda X: None, {}),
    "ista": (SPARSE, lambda X: jaxfs.ProximalGradient(False, 1 / rules.lipschitz(X)), {}),
    "fista": (SPARSE, lambda X: jaxfs.ProximalGradient(True, 1 / rules.lipschitz(X)), {}),
    "reweighting": (SPARSE, lambda X: rules.reweighting(), {}),
    "split": (NONNEGATIVE, lambda X: rules.multiplicative(), {"signed": False}),
    "derived": (NONNEGATIVE, lambda X: jaxfs.Multiplicative(), {}),
    "wide split": (NONNEGATIVE, lambda X: rules.multiplicative(), {"signed": False, "n": 4}),
    "wide reweighting": (SPARSE, lambda X: rules.reweighting(), {"n": 4}),
}


def alarms(family, seeds):
    """The reports with a failure, and how many runs were shown to reach the minimum."""
    objective, solver, shape = FAMILIES[family]
    failures, optimal = [], 0
    for seed in seeds:
        X, Y = rules.problem(seed, **shape)
        rng = np.random.default_rng(seed)
        X = X * 10 ** rng.uniform(-1, 1, X.shape[1]) * 10 ** rng.uniform(-2, 2)
        gamma = abs(X.T @ Y).max() * 10 ** rng.uniform(-3, 0.7)
        max_iter = int(rng.choice([5, 100, 3000, 3000]))
        report = verify(
            objective, X, Y, solver=solver(X), gamma=gamma, max_iter=max_iter, seed=seed
        )
        failures += [(seed, report)] * (not report.passed)
        optimal += report.checks["optimality"].passed is True
    return failures, optimal


@pytest.mark.parametrize("family", FAMILIES)
def test_no_false_alarm_on_25_problems_in_each_of_8_families(family):
    first = 25 * list(FAMILIES).index(family)
    failures, optimal = alarms(family, range(first, first + 25))
    assert failures == []
    assert optimal >= 5


@pytest.mark.parametrize("step", [1e-5, 1e-11])
def test_a_slow_solver_is_undecided(step):
    report = verify(GRAPH, *rules.problem(), solver=rules.gradient_steps(step), max_iter=500)
    assert report.passed
    for name in ("stationarity", "optimality"):
        assert report.checks[name].verdict == "undecided"
        assert "max_iter" in report.checks[name].reason


def test_a_row_that_is_coming_back_from_near_zero_is_not_a_lock():
    def faint(data):
        return rules.ones(data).at[0].set(1e-300)

    X, Y = rules.problem(signed=False)
    X[:, 0] = Y[:, 0]
    objective = NONNEGATIVE.replace(sparsity=jaxfs.NonNegative(), start=faint)
    split = jaxfs.Multiplicative(lambda W, data: (data.X.T @ data.Y, data.gram @ W))
    resting = verify(objective, X, Y, solver=split, max_iter=700).checks["optimality"]
    back = verify(objective, X, Y, solver=split).checks["optimality"]
    assert resting.verdict == "undecided"
    assert back.measures["gap"] < 1e-3 < 0.1 < resting.measures["gap"]


@pytest.mark.parametrize(("accelerated", "bound"), [(False, "O(1/k)"), (True, "O(1/k²)")])
def test_the_textbook_methods_keep_their_bounds(accelerated, bound):
    X, Y = rules.problem()
    solver = jaxfs.ProximalGradient(accelerated, 1 / rules.lipschitz(X))
    report = verify(SPARSE, X, Y, solver=solver)
    assert bound in report.checks["rate"].reason
    assert verdicts(report) == dict.fromkeys(report.checks, True) | {
        "descent": None if accelerated else True
    }


def test_the_observed_rate_is_that_of_the_smallest_eigenvalue():
    X, Y = rules.problem()
    step = 0.1 / rules.lipschitz(X)
    report = verify(SPARSE, X, Y, solver=jaxfs.ProximalGradient(False, step), gamma=0.0)
    expected = (1 - 2 * step * np.linalg.eigvalsh(X.T @ X)[0]) ** 2
    assert 1 - report.checks["rate"].measures["factor"] == pytest.approx(1 - expected, rel=0.1)
