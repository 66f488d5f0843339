"""Every proximal operator, against minimising its definition directly."""

import itertools

import cvxpy as cp
import numpy as np
import pytest
from scipy.linalg import null_space, sqrtm
from scipy.optimize import minimize
from scipy.stats import ortho_group

import jaxfs

pytestmark = pytest.mark.usefixtures("x64")

RNG = np.random.default_rng(0)
V = RNG.normal(size=(8, 3)) * np.geomspace(0.1, 4, 8)[:, None]
V[3] = 0
STEPS = RNG.uniform(0.2, 2, size=(8, 1))

CONVEX = {
    jaxfs.L21: ({}, lambda w: cp.norm(w, 2)),
    jaxfs.L1: ({}, lambda w: cp.norm(w, 1)),
    jaxfs.SparseGroup: ({"l1_ratio": 0.3}, lambda w: 0.3 * cp.norm(w, 1) + 0.7 * cp.norm(w, 2)),
    jaxfs.RowElasticNet: (
        {"l1_ratio": 0.3},
        lambda w: 0.3 * cp.norm(w, 2) + 0.35 * cp.sum_squares(w),
    ),
}
either_sign = pytest.mark.parametrize("nonnegative", [False, True])


def distance(W, steps=STEPS):
    return ((np.asarray(W) - V) ** 2 / (2 * steps)).sum()


@either_sign
@pytest.mark.parametrize("kind", CONVEX)
def test_convex_prox_and_value_match_cvxpy(kind, nonnegative):
    options, of_row = CONVEX[kind]
    W = cp.Variable(V.shape, nonneg=nonnegative)
    value = sum(of_row(W[i]) for i in range(len(V)))
    direct = cp.Problem(cp.Minimize(value + cp.sum_squares(cp.multiply(W - V, STEPS**-0.5)) / 2))
    direct.solve(cp.CLARABEL)
    penalty = kind(nonnegative=nonnegative, **options)
    found = penalty.prox(V, STEPS)
    np.testing.assert_allclose(found, W.value, atol=1e-3)
    assert penalty.value(found) + distance(found) == pytest.approx(direct.value, rel=1e-7)


@either_sign
@pytest.mark.parametrize("kind", CONVEX)
def test_pull_is_the_weight_at_which_a_row_enters(kind, nonnegative):
    penalty = kind(nonnegative=nonnegative, **CONVEX[kind][0])
    pull = np.asarray(penalty.pull(V))[:, None]
    assert not penalty.prox(-V, pull * (1 + 1e-9)).any()
    np.testing.assert_array_equal(penalty.prox(-V, pull * (1 - 1e-9)).any(axis=1), pull[:, 0] > 0)


def test_nonnegative_clips():
    np.testing.assert_array_equal(jaxfs.NonNegative().prox(V, STEPS), V.clip(0))


@either_sign
def test_half_thresholding_matches_a_search_from_several_starts(nonnegative):
    penalty = jaxfs.L2Half(nonnegative=nonnegative)
    found = np.asarray(penalty.prox(V, STEPS))
    assert 1 < found.any(axis=1).sum() < 7
    assert penalty.value(V) == pytest.approx(np.sqrt(np.linalg.norm(V, axis=1)).sum())
    for v, step, w in zip(V, STEPS[:, 0], found, strict=True):

        def cost(w, v=v, step=step):
            return np.linalg.norm(w) ** 0.5 + ((w - v) ** 2).sum() / (2 * step)

        bounds = [(0 if nonnegative else None, None)] * 3
        ends = [minimize(cost, abs(v) * by, bounds=bounds).x for by in (0.3, 1)]
        ends += [minimize(cost, v, bounds=bounds).x, np.zeros(3)]
        np.testing.assert_allclose(w, min(ends, key=cost), atol=1e-4)


def test_half_thresholding_jumps_where_zero_stops_being_best():
    lengths, grid = np.linspace(0, 3, 61)[:, None], np.linspace(0, 3, 30001)
    best = grid[np.argmin(np.sqrt(grid) + (grid - lengths) ** 2 / (2 * 0.7), axis=1)]
    np.testing.assert_allclose(jaxfs.L2Half().prox(lengths, 0.7)[:, 0], best, atol=1e-4)


@either_sign
@pytest.mark.parametrize("k", [1, 3, 8])
def test_top_rows_is_the_best_of_all_subsets(k, nonnegative):
    steps = np.geomspace(1e-3, 1e2, 8)[:, None]  # so that the longest rows are not the best
    kept = V.clip(0) if nonnegative else V
    masks = (np.isin(range(8), rows)[:, None] for rows in itertools.combinations(range(8), k))
    best = min((kept * mask for mask in masks), key=lambda W: distance(W, steps))
    np.testing.assert_array_equal(jaxfs.TopRows(k, nonnegative=nonnegative).prox(V, steps), best)


def test_top_rows_keeps_exactly_k_of_equal_rows():
    kept = jaxfs.TopRows(2).prox(np.ones(8), 1.0)
    np.testing.assert_array_equal(kept, [1, 1, 0, 0, 0, 0, 0, 0])


@pytest.mark.parametrize("centred", [False, True])
def test_orthogonal_is_the_nearest_allowed_matrix(centred):
    basis = null_space(np.ones((1, 8))) if centred else np.eye(8)

    def allowed(free):
        A = free.reshape(-1, 3)
        return basis @ A @ np.linalg.inv(sqrtm(A.T @ A))

    start = ortho_group.rvs(basis.shape[1], random_state=0)[:, :3].ravel()
    direct = minimize(lambda free: distance(allowed(free), 1), start)
    found = jaxfs.Orthogonal(centred=centred).prox(V, 1.0)
    np.testing.assert_allclose(found, allowed(direct.x), atol=1e-4)


@pytest.mark.parametrize("degenerate", [np.zeros((8, 3)), np.ones((8, 3))])
def test_orthogonal_projects_a_matrix_that_lacks_rank(degenerate):
    F = jaxfs.Orthogonal(centred=True).project(degenerate)
    np.testing.assert_allclose(F.T @ F, np.eye(3), atol=1e-12)
    np.testing.assert_allclose(F.sum(axis=0), 0, atol=1e-12)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: jaxfs.TopRows(0), "k must be a number from 1"),
        (lambda: jaxfs.SparseGroup(gamma=1, l1_ratio=2), "l1_ratio must be a number from 0 to 1"),
        (lambda: jaxfs.RowElasticNet().at({"l1_ratio": -1}), "l1_ratio must be"),
        (lambda: jaxfs.SparseGroup(gamma=1, l1ratio=0.2), "Did you mean 'l1_ratio'"),
        (lambda: jaxfs.L2Half(gamma=0.1, relative=True), "Leave out relative"),
        (lambda: jaxfs.Orthogonal(centred=True).project(np.eye(3)), "fewer columns"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()
