"""Several blocks, and penalties that are not convex."""

import jax
import numpy as np
import pytest

import jaxfs
from jaxfs.solvers.choice import default_solver
from tests.solvers.problems import sample, solved

pytestmark = pytest.mark.usefixtures("x64")

X, Y = sample()


def test_orthogonal_labels_from_a_start_that_is_not_allowed():
    """With W eliminated, F is the bottom eigenvectors of a matrix, which gives the minimum."""
    objective = jaxfs.Objective(
        start=lambda data: {"W": np.zeros((12, 2)), "F": np.zeros((40, 2))},
        loss=lambda W, F, data: ((data.X @ W - F) ** 2).sum() + 20 * (W**2).sum(),
        orthogonal=jaxfs.Orthogonal(centred=True),
    )
    assert isinstance(default_solver(objective.prepare(jaxfs.Data(X))), jaxfs.Alternating)
    solution = solved(objective, X, None)
    top = np.linalg.eigvalsh(X.T @ X)[-2:]
    assert solution.value == pytest.approx((20 / (top + 20)).sum(), rel=1e-8)
    np.testing.assert_allclose(solution["F"].T @ solution["F"], np.eye(2), atol=1e-12)


def test_a_product_of_blocks_reaches_its_known_minimum():
    def start(data, key, *, rank=2):
        V = jax.random.normal(key, (len(data.Y), rank))
        return {"W": np.zeros((12, rank)), "V": V, "B": np.eye(rank, 3)}

    objective = jaxfs.Objective(
        start=start,
        loss=lambda W, V, data: ((data.X @ W - V) ** 2).sum(),
        factors=lambda V, B, data: ((V @ B - data.Y) ** 2).sum(),
        unit=jaxfs.Orthogonal(block="B"),
    ).at(rank=3)
    # B only rotates, and V lies midway between XW and YBᵀ.
    errors = np.linalg.lstsq(X, Y)[1].sum()
    assert solved(objective, X, Y).value == pytest.approx(errors / 2, rel=1e-8)


def test_top_rows_finds_the_features_and_fits_them_exactly():
    objective = jaxfs.Objective(loss=jaxfs.squared_loss, rows=jaxfs.TopRows(3))
    solution = solved(objective, X, Y)
    np.testing.assert_array_equal(np.flatnonzero(solution.scores), [0, 1, 2])
    np.testing.assert_allclose(solution["W"][:3], np.linalg.lstsq(X[:, :3], Y)[0], atol=1e-5)


def test_a_sweep_batches_k():
    selector = jaxfs.ObjectiveSelector(jaxfs.Objective(loss=jaxfs.squared_loss, k=jaxfs.TopRows(1)))
    assert "k" in selector.objective.traced
    grid = jaxfs.sweep(selector, X, Y, k=[1, 4, 12])
    np.testing.assert_array_equal((grid.scores > 0).sum("feature"), [1, 4, 12])


@pytest.mark.parametrize("solver", [None, jaxfs.Reweighted()], ids=["default", "reweighted"])
def test_the_half_norm_leaves_zero_although_that_is_a_local_minimum(solver):
    objective = jaxfs.Objective(loss=jaxfs.squared_loss, sparsity=jaxfs.L2Half(gamma=3.0))
    W = np.asarray(solved(objective, X, Y, solver)["W"])
    kept = W.any(axis=1)
    assert kept[:3].all()
    assert kept.sum() < 6
    pull = 1.5 * W[kept] / np.linalg.norm(W[kept], axis=1, keepdims=True) ** 1.5
    np.testing.assert_allclose(2 * X[:, kept].T @ (Y - X @ W), pull, atol=1e-3)
