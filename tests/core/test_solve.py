import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxfs
from tests.rmlfs.oracle import Oracle, random_problem

X, Y = random_problem(0, signed=True)


def minimum(X, Y, gamma):
    problem = jaxfs.rmlfs_objective().prepare(jaxfs.Data(X, Y, scale="standard"))
    return jaxfs.solve(problem.at(gamma=gamma))


@pytest.mark.usefixtures("x64")
def test_preparing_and_solving_work_under_jit_and_vmap():
    gammas = [0.05, 0.5]
    solution = jax.jit(jax.vmap(minimum, in_axes=(None, None, 0)))(X, Y, jnp.array(gammas))
    expected = [Oracle(jaxfs.RMLFS(gamma=gamma), X, Y).minimum() for gamma in gammas]
    np.testing.assert_allclose(solution.value, expected, rtol=1e-6)
    assert (solution.status == jaxfs.Status.CONVERGED).all()
    for history, n_iter, value in zip(
        solution.history.objective, solution.n_iter, solution.value, strict=True
    ):
        assert history[n_iter - 1] == pytest.approx(value)
        assert np.isnan(history[n_iter:]).all()


def test_pure_functions_follow_float32():
    solution = minimum(X.astype("float32"), Y.astype("float32"), 0.1)
    assert solution["W"].dtype == "float32"
    assert solution.value == pytest.approx(Oracle(jaxfs.RMLFS(), X, Y).minimum(), rel=1e-4)


@pytest.mark.usefixtures("x64")
def test_each_status():
    problem = jaxfs.RMLFS().problem(X, Y)
    solvers = {
        "converged": jaxfs.ProximalGradient(),
        "stalled": jaxfs.ProximalGradient(stall=1e-2),
        "max_iter": jaxfs.ProximalGradient(max_iter=2),
        "not_finite": jaxfs.ProximalGradient(step_size=1e3),
    }
    found = [str(jaxfs.Status(int(jaxfs.solve(problem, s).status))) for s in solvers.values()]
    assert found == list(solvers)


def test_a_weight_that_was_zero_when_preparing_cannot_change():
    problem = jaxfs.RMLFS(alpha=0).problem(X, Y)
    with pytest.raises(ValueError, match="alpha was fixed at 0"):
        problem.at(alpha=0.5)


def test_importing_changes_no_global_setting():
    script = (
        "import jax; before = dict(jax.config.values); from jaxfs import *; "
        "assert before.items() <= jax.config.values.items()"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
