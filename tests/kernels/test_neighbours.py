import jax
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from jaxfs.kernels import neighbours
from jaxfs.kernels.neighbours import nearest_neighbours

pytestmark = pytest.mark.usefixtures("x64")


def awkward(kind, n, d=12):
    rng = np.random.default_rng(0)
    normal, bits = rng.normal(size=(n, d)), (rng.random((n, d)) < 0.15).astype(float)
    return {
        "normal": normal,
        "bits": bits,
        "unit rows": bits / np.maximum(np.linalg.norm(bits, axis=1, keepdims=True), 1),
        "duplicates": normal[rng.integers(5, size=n)],
        "offset": bits + 1e9 * np.eye(d)[0],
        "two far clusters": normal + 1e6 * bits[:, :1],
        "outlier": np.vstack([np.full(d, 1e12), normal[1:]]),
        "identical": np.ones((n, d)),
    }[kind]


def by_sorting(points, k, queries=None):
    distances = cdist(points if queries is None else queries, points, "sqeuclidean")
    if queries is None:
        np.fill_diagonal(distances, np.inf)
    indices = np.argsort(distances.round(9), axis=1, kind="stable")[:, :k]
    return indices, np.take_along_axis(distances, indices, axis=1)


def assert_same(found, expected, start=0):
    np.testing.assert_array_equal(found[0][start:], expected[0][start:])
    np.testing.assert_allclose(found[1][start:], expected[1][start:], rtol=1e-11)


KINDS = ["normal", "bits", "unit rows", "duplicates", "offset", "two far clusters", "identical"]


compiled = jax.jit(nearest_neighbours, static_argnums=1)


@pytest.mark.parametrize("search", [nearest_neighbours, compiled])
@pytest.mark.parametrize("kind", [*KINDS, "outlier"])
def test_neighbours_equal_a_stable_sort(kind, search):
    X = awkward(kind, 601)
    assert_same(search(X, 7), by_sorting(X, 7), start=kind == "outlier")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("factor", [1, 2.0**-100, 2.0**100])
def test_indices_alone_are_as_exact_in_any_unit(kind, factor):
    X = awkward(kind, 700)
    found = nearest_neighbours(factor * X[:601], 7, factor * X[601:], measured=False)
    np.testing.assert_array_equal(found[0], by_sorting(X[:601], 7, X[601:])[0])


def test_distances_too_close_for_float32_are_told_apart():
    X = np.random.default_rng(0).permutation(1 + 1e-9 * np.arange(30))[:, None]
    X = np.vstack([X, 5 + np.arange(200.0)[:, None]])
    found = nearest_neighbours(X, 5, np.zeros((1, 1)), measured=False)
    np.testing.assert_array_equal(found[0][0], np.argsort(X[:, 0])[:5])


def test_a_search_of_concrete_points_compiles_nothing(compilations):
    nearest_neighbours(awkward("normal", 77), 5)
    assert not compilations


@pytest.mark.parametrize("kind", KINDS)
def test_many_points_searched_in_float32_and_in_several_calls(kind, monkeypatch):
    monkeypatch.setattr(neighbours, "_WORK_PER_CALL", 5e7)
    X = awkward(kind, 5300)
    expected = by_sorting(X[:5000], 4, X[5000:])
    assert_same(neighbours._compiled_neighbours(X[:5000], 4, X[5000:], 300), expected)
    assert_same(nearest_neighbours(X[:5000], 4, X[5000:]), expected)


def test_works_under_jit_and_takes_every_other_row():
    X = awkward("bits", 6)
    assert_same(jax.jit(lambda X: nearest_neighbours(X, 5))(X), by_sorting(X, 5))


def test_follows_float32_input():
    X = awkward("bits", 40).astype(np.float32)
    found = nearest_neighbours(X, 3)
    assert found[1].dtype == np.float32
    assert_same(found, by_sorting(X, 3))


def test_too_many_neighbours_are_refused():
    with pytest.raises(ValueError, match="from 1 to 3, not 4"):
        nearest_neighbours(np.eye(4), 4)
