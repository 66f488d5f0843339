import jax
import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.preprocessing import minmax_scale, scale

import jaxfs
from jaxfs.inputs import operators
from tests.rmlfs.oracle import random_problem, similarity

pytestmark = pytest.mark.usefixtures("x64")
rng = np.random.default_rng(0)


@pytest.fixture
def stay_sparse(monkeypatch):
    monkeypatch.setattr(operators, "_DENSE_CELLS", 0)


@pytest.mark.usefixtures("stay_sparse")
@pytest.mark.parametrize("kind", [np.asarray, sp.csr_array])
@pytest.mark.parametrize(
    ("name", "scaler"), [("standard", scale), ("minmax", minmax_scale), (None, np.asarray)]
)
def test_the_operator_is_the_scaled_matrix(kind, name, scaler):
    X = rng.normal(size=(9, 5)) * (rng.random((9, 5)) < 0.6)
    X[:, 0] = 1 + rng.random(9)
    operator, expected = operators.as_features(kind(X)).scaled(name), scaler(X)
    W, R = rng.normal(size=(5, 2)), rng.normal(size=(9, 2))
    np.testing.assert_allclose(operator @ W, expected @ W, atol=1e-12)
    np.testing.assert_allclose(operator.T @ R, expected.T @ R, atol=1e-12)
    np.testing.assert_allclose(operator.gram() @ W, expected.T @ expected @ W, atol=1e-12)
    np.testing.assert_allclose(operator.gram().diagonal(), (expected**2).sum(axis=0))
    np.testing.assert_allclose(operator.row_norms(), np.linalg.norm(expected, axis=1), atol=1e-7)
    assert (abs(operator).dense() >= abs(expected) - 1e-12).all()


@pytest.mark.parametrize(("n", "d", "formed"), [(600, 400, True), (20, 400, False)])
def test_gram_matrices_tall_and_wide(n, d, formed):
    X, W = rng.normal(size=(n, d)), rng.normal(size=(d, 2))
    laplacian = jaxfs.knn_graph(X).laplacian
    gram = jaxfs.Data(X).X.gram(laplacian)
    assert (gram.formed is not None) == formed
    np.testing.assert_allclose(gram @ W, X.T @ np.asarray(laplacian.dense()) @ X @ W, atol=1e-8)


def test_sparse_data_that_stays_sparse_gives_the_dense_answer(request):
    X, Y = random_problem(0, signed=True)
    X *= rng.random(X.shape) < 0.7
    dense = jaxfs.RMLFS().fit(X, Y)
    request.getfixturevalue("stay_sparse")
    sparse = jaxfs.RMLFS().fit(sp.csr_array(X), Y)
    assert sparse.objective_ == pytest.approx(dense.objective_, rel=1e-9)
    assert sparse.order_.tolist() == dense.order_.tolist()


@pytest.mark.parametrize("weights", ["heat", "cosine", "binary"])
def test_graph_with_identical_rows_equals_a_literal_loop(weights):
    points = rng.normal(size=(12, 3))
    points[:6], points[-1] = points[0], 0
    graph = jaxfs.knn_graph(points, 5, weights)
    expected = similarity(points, 5, weights, "auto")
    np.testing.assert_allclose(graph.similarity.dense(), expected, atol=1e-12)
    np.testing.assert_allclose(
        graph.laplacian.dense(), np.diag(expected.sum(1)) - expected, atol=1e-12
    )


def test_a_graph_of_identical_rows_has_a_positive_bandwidth():
    np.testing.assert_array_equal(
        jaxfs.knn_graph(np.ones((3, 2))).similarity.dense(), 1 - np.eye(3)
    )


def test_quadratic_derivatives_equal_those_of_its_formula():
    A, B = (M @ M.T for M in (rng.normal(size=(4, 4)), rng.normal(size=(3, 3))))
    C, W = rng.normal(size=(2, 4, 3))

    def ours(W, t):
        return jaxfs.Quadratic(t * A, B, C, 7.0)(W)

    def literal(W, t):
        return (W.T @ (t * A) @ W @ B).trace() - 2 * (W.T @ C).trace() + 7

    for derive in (jax.value_and_grad, jax.hessian):
        found, expected = (jax.jit(derive(f, argnums=(0, 1)))(W, 1.5) for f in (ours, literal))
        jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-10), found, expected)


def test_relative_gamma_on_a_large_gram_matrix():
    """Some releases of XLA miscompile this size of product with a constant."""
    X, Y = rng.normal(size=(500, 462)), rng.normal(size=(500, 26))
    problem = jaxfs.rmlfs_objective(alpha=0, beta=0, centre_labels=False).prepare(jaxfs.Data(X, Y))
    expected = 0.1 * 2 * np.linalg.norm(X.T @ Y, axis=1).max()
    assert problem.weights["sparsity"] == pytest.approx(expected)


@pytest.mark.parametrize("weights", ["heat", "cosine"])
def test_a_graph_is_the_same_under_jit(weights):
    def laplacian(points):
        return jaxfs.knn_graph(points, 3, weights).laplacian.dense()

    points = np.random.default_rng(0).normal(size=(12, 3))
    np.testing.assert_allclose(jax.jit(laplacian)(points), laplacian(points), atol=1e-12)
