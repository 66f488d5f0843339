import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxfs

pytestmark = pytest.mark.usefixtures("x64")

TIGHT = jaxfs.ProximalGradient(tol=1e-12)
rng = np.random.default_rng(0)
X, X_HELD = rng.normal(size=(2, 30, 8))
Y, Y_HELD = np.array([X, X_HELD])[..., :3] @ rng.normal(size=(3, 3)) + rng.normal(size=(2, 30, 3))


def outputs(problem, solver=TIGHT):
    """A validation loss, the objective and a mix of the scores, as a function of the setting."""

    def measure(values):
        at = problem.at(**dict(zip(sorted(problem.hyperparameters), values, strict=True)))
        solution = jaxfs.solve(at, solver, history=1)
        loss = ((X_HELD @ solution["W"] - Y_HELD) ** 2).sum()
        return jnp.array([loss, solution.value, solution.scores @ jnp.arange(8.0)])

    return measure, np.array([value for _, value in sorted(problem.hyperparameters.items())])


def differences(function, at, step=1e-5):
    moves = np.diag(step * at)
    return np.transpose([(function(at + h) - function(at - h)) / (2 * h.sum()) for h in moves])


def huber(W, data, *, delta=0.7):
    return (jnp.sqrt(delta**2 + (data.X @ W - data.Y) ** 2)).sum()


class Box(jaxfs.Constraint):
    options = {"limit": 0.4}  # noqa: RUF012

    def shrink(self, V, step):
        return jnp.clip(V, -self.hyperparameters["limit"], self.hyperparameters["limit"])


OBJECTIVES = {
    "absolute and non-negative": jaxfs.rmlfs_objective(nonnegative=True, relative=False, gamma=9.0),
    "an option, sparse group": jaxfs.Objective(loss=huber, sparsity=jaxfs.SparseGroup(gamma=4.0)),
    "a user's moving constraint": jaxfs.Objective(loss=jaxfs.squared_loss, box=Box()),
}


@pytest.fixture(scope="module")
def rmlfs():
    with jax.enable_x64(True):
        return jaxfs.rmlfs_objective(gamma=0.2).prepare(jaxfs.Data(X, Y))


def test_forward_and_reverse_match_finite_differences_under_jit_and_vmap(rmlfs):
    measure, at = outputs(rmlfs)
    assert 0 < np.count_nonzero(jaxfs.solve(rmlfs, TIGHT, history=1).scores) < 8
    points = np.array([at, [0.5, 0.02, 0.05]])
    expected = [differences(measure, point) for point in points]
    for jacobian in (jax.jacfwd, jax.jacrev):
        found = jax.jit(jax.vmap(jacobian(measure)))(points)
        np.testing.assert_allclose(found, expected, rtol=1e-5)


@pytest.mark.parametrize("name", OBJECTIVES)
def test_other_objectives_match_finite_differences(name):
    measure, at = outputs(OBJECTIVES[name].prepare(jaxfs.Data(X, Y)))
    np.testing.assert_allclose(jax.jacrev(measure)(at), differences(measure, at), rtol=1e-5)


def test_duplicate_columns_that_validation_rows_tell_apart():
    twins = X[:, [0, 1, 2, 0, 1, 5, 6, 7]]
    measure, at = outputs(jaxfs.rmlfs_objective(gamma=0.2).prepare(jaxfs.Data(twins, Y)))
    found = jax.jit(jax.vmap(jax.jacrev(measure)))(np.array([at, at]))[0]
    np.testing.assert_allclose(found, differences(measure, at), rtol=1e-5)


def test_float32_is_close(rmlfs):
    measure, at = outputs(rmlfs)
    expected = differences(measure, at)
    with jax.enable_x64(False):
        problem = jaxfs.rmlfs_objective(gamma=0.2).prepare(jaxfs.Data(X, Y))
        found = jax.jacrev(outputs(problem, None)[0])(at)
    np.testing.assert_allclose(found, expected, rtol=5e-3)


def test_an_unfinished_run_has_no_derivative_and_zero_weights_have_a_flat_one(rmlfs):
    slope = jax.jit(jax.grad(lambda g, solver: jaxfs.solve(rmlfs.at(gamma=g), solver)["W"].sum()))
    assert np.isnan(slope(0.01, jaxfs.ProximalGradient(max_iter=1)))
    assert slope(1.5, jaxfs.ProximalGradient()) == 0


def test_a_penalty_that_is_not_convex_is_refused():
    objective = jaxfs.Objective(loss=jaxfs.squared_loss, sparsity=jaxfs.L2Half(gamma=1.0))
    measure, at = outputs(objective.prepare(jaxfs.Data(X, Y)))
    with pytest.raises(ValueError, match=r"'sparsity' \(L2Half\) is not convex"):
        jax.eval_shape(jax.jacfwd(measure), at)
