import jax
import numpy as np
import pytest

from jaxfs.solvers.linear.shifted import solve_shifted
from jaxfs.solvers.linear.sketch import sketch

_solve_at_each_beta = jax.jit(jax.vmap(solve_shifted, (None, 0, None, None, None, 0)))


@pytest.mark.parametrize("betas", [[1e-3, 1e-2], [1e3, 1e4], [1e-3, 1e4]], ids=str)
def test_easy_and_hard_systems_match_a_dense_solve_in_one_batch(betas, x64):
    rng = np.random.default_rng(0)
    similarity = np.corrcoef(rng.normal(size=(400, 30))) ** 2
    h, b = 10 ** rng.uniform(-2, 3, 400), rng.normal(size=(400, 1))
    sketches = sketch(similarity)
    found = _solve_at_each_beta(h, np.array(betas), similarity, sketches, b, np.full(2, 1e-24))
    for beta, x in zip(betas, found, strict=True):
        expected = np.linalg.solve(np.diag(h) + beta * similarity, b)
        np.testing.assert_allclose(x, expected, atol=1e-8 * abs(expected).max())


@pytest.mark.parametrize(("unit", "size"), [(1, 1), (1e-50, 1e-60), (1e50, 1e100)])
def test_float32_products_keep_the_accuracy_and_the_range_of_float64(unit, size, x64):
    rng = np.random.default_rng(0)
    similarity = unit * np.corrcoef(rng.normal(size=(1500, 60))) ** 2
    h, b = unit * 10 ** rng.uniform(-2, 7, 1500), size * rng.normal(size=(1500, 1))
    sketches = sketch(similarity)
    assert {near.remainder.entries.dtype for near in sketches} == {np.dtype("float32")}
    betas = np.array([0.1, 1e3])
    solutions = np.linalg.solve(np.diag(h) + betas[:, None, None] * similarity, b)
    slack = 1e-24 * (solutions * b).sum(axis=(1, 2))
    found = _solve_at_each_beta(h, betas, similarity, sketches, b, slack)
    for x, expected in zip(found, solutions, strict=True):
        np.testing.assert_allclose(x, expected, atol=1e-10 * abs(expected).max())
