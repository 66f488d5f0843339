"""Each kind of slip in a derivation is caught, by the check that should catch it."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxfs
from tests.verification import rules
from tests.verification.rules import GRAPH, NONNEGATIVE, SPARSE, verdicts, verify

X, Y = rules.problem()
POSITIVE = rules.problem(signed=False)
L = rules.lipschitz(X)
SAFE = 1 / (L * (1 + 0.1 * np.linalg.norm(rules.INCIDENCE, 2) ** 2))


@pytest.mark.parametrize(
    ("objective", "data", "solver"),
    [
        (SPARSE, (X, Y), rules.reweighting()),
        (GRAPH, (X, Y), rules.gradient_steps(SAFE)),
        (NONNEGATIVE, POSITIVE, rules.multiplicative()),
        (NONNEGATIVE, POSITIVE, rules.multiplicative(scale=7.0)),
    ],
)
def test_the_correct_rules_pass(objective, data, solver):
    found = verdicts(verify(objective, *data, solver=solver))
    assert all(found[name] for name in ("gradient", "descent", "stationarity", "optimality"))
    assert False not in found.values()


@pytest.mark.parametrize("gamma", [2.0, 0.01])
def test_a_dropped_factor_2_in_a_split_is_named(gamma):
    report = verify(NONNEGATIVE, *POSITIVE, solver=rules.multiplicative(factor=2.0), gamma=gamma)
    assert report.checks["gradient"].passed is False
    assert "0.5·loss + 1·sparsity" in report.checks["gradient"].reason


def test_a_dropped_factor_2_in_an_update_locks_short_of_the_minimum():
    report = verify(SPARSE, X, Y, solver=rules.reweighting(factor=2.0))
    assert {"stationarity", "optimality"} <= set(report.failures)

    # The wrong update solves the problem with twice the weight.
    def minimiser(gamma):
        return jaxfs.ObjectiveSelector(SPARSE.at(gamma=gamma), scale=None).fit(X, Y).coef_.T

    wrong, right = (
        ((X @ W - Y) ** 2).sum() + 2 * np.linalg.norm(W, axis=1).sum()
        for W in map(minimiser, (4.0, 2.0))
    )
    violation = report.checks["optimality"].witness.violation
    assert violation == pytest.approx((wrong - right) / wrong, rel=1e-2)


@pytest.mark.parametrize(
    ("slip", "diagnosis"),
    [
        ({"two": 1.0}, "0.5·loss + 1·labels"),
        ({"sign": -1.0}, "1·loss − 1·labels"),
        ({"transposed": True}, "transpose"),
    ],
)
def test_a_wrong_gradient_is_diagnosed(slip, diagnosis):
    report = verify(GRAPH, X, Y, solver=rules.gradient_steps(SAFE, **slip))
    assert {"gradient", "stationarity", "optimality"} <= set(report.failures)
    assert diagnosis in report.checks["gradient"].reason


def test_a_wrong_update_is_caught_long_before_it_settles():
    solver = rules.gradient_steps(SAFE / 10, two=1.0)
    report = verify(GRAPH, X, Y, solver=solver, checks="optimality", max_iter=40)
    assert "no fixed point" in report.checks["optimality"].reason
    assert not report.passed


def test_a_split_with_the_wrong_sign_is_no_positive_multiple():
    report = verify(NONNEGATIVE, *POSITIVE, solver=rules.multiplicative(scale=-1.0))
    assert report.failures == ["gradient"]


def test_a_step_too_long_fails_descent_where_a_literal_loop_first_rises():
    step = 2.2 / L
    report = verify(SPARSE, X, Y, solver=jaxfs.ProximalGradient(False, step))

    def f(W):
        return ((X @ W - Y) ** 2).sum() + 2 * np.linalg.norm(W, axis=1).sum()

    W, values = np.ones((6, 3)), []
    for _ in range(100):
        values.append(f(W))
        V = W - step * 2 * X.T @ (X @ W - Y)
        W = V * np.maximum(1 - 2 * step / np.linalg.norm(V, axis=1, keepdims=True), 0)
    first = int(np.argmax(np.diff(values) > 0))

    witness = report.checks["descent"].witness
    assert (witness.hyperparameters["gamma"], witness.iteration) == (2.0, first + 1)
    assert witness.violation == pytest.approx(values[first + 1] / values[first] - 1)
    np.testing.assert_allclose(report.runs[0].objective[:100], values)
    assert {"descent", "majorisation", "rate"} <= set(report.failures)


def test_a_step_that_descends_but_breaks_the_proof_fails_majorisation_alone():
    report = verify(SPARSE, X, Y, solver=jaxfs.ProximalGradient(False, 1.2 / L))
    assert report.failures == ["majorisation"]


def test_a_step_on_the_edge_of_stability_breaks_the_rate_bound():
    report = verify(SPARSE, X, Y, solver=jaxfs.ProximalGradient(False, 2 / L), gamma=0.0)
    assert "above the O(1/k) bound" in report.checks["rate"].reason


@pytest.mark.parametrize("max_iter", [20, None])
def test_a_run_that_blows_up_fails_descent_even_if_descent_is_not_claimed(max_iter):
    report = verify(SPARSE, X, Y, solver=jaxfs.ProximalGradient(True, 9 / L), max_iter=max_iter)
    assert report.checks["descent"].passed is False
    assert "diverged" in report.checks["descent"].reason


def test_nan_fails_descent():
    check = verify(SPARSE, X, Y, solver=rules.reweighting(factor=np.nan)).checks["descent"]
    assert (check.passed, check.witness.iteration) == (False, 1)


@pytest.mark.parametrize(
    ("slip", "finding"), [({"curve": 0.5}, "auxiliary"), ({"offset": 0.1}, "does not touch")]
)
def test_a_wrong_auxiliary_function_is_caught(slip, finding):
    report = verify(SPARSE, X, Y, solver=rules.reweighting(**slip))
    assert report.failures == ["majorisation"]
    assert finding in report.checks["majorisation"].reason


def test_autodiff_is_checked_term_by_term():
    def frozen(W):
        return (W * jax.lax.stop_gradient(W)).sum()

    def lopsided(data):
        return jaxfs.Quadratic(None, jnp.asarray(rules.INCIDENCE))

    for term in (frozen, lopsided):
        objective = SPARSE.replace(extra=jaxfs.Term(term, delta=1e-9))
        check = verify(objective, X, Y, checks="gradient", max_iter=1).checks["gradient"]
        assert check.passed is False
        assert "'extra'" in check.reason


def test_a_wrong_proximal_operator_fails_optimality():
    class Careless(jaxfs.Penalty):
        def value(self, W):
            return (W * W).sum()

        def shrink(self, V, step):
            return V / (1 + step)  # it should be 1 + 2·step

    report = verify(SPARSE.replace(sparsity=Careless(gamma=20.0)), X, Y, checks="optimality")
    assert "shrink" in report.checks["optimality"].reason
    assert not report.passed


def test_one_bad_setting_in_a_grid_is_the_witness():
    solver = rules.gradient_steps(SAFE)
    report = verify(GRAPH, X, Y, solver=solver, beta=[0.01, 5.0, 0.1], starts=2, checks="descent")
    check = report.checks["descent"]
    assert check.witness.hyperparameters["beta"] == 5.0
    assert "2 of 6 runs" in check.reason
