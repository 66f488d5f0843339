import jax
import numpy as np
import pytest
from jax.test_util import check_grads

from jaxfs.kernels.products import host_gram, narrow_product, transposed_product

rng = np.random.default_rng(0)


@pytest.mark.parametrize("width", [1, 3, 8, 13])
def test_a_narrow_product_is_the_product_alone_or_in_any_batch(width, x64):
    A, V = rng.normal(size=(2, 7, 5)), rng.normal(size=(3, 2, 5, width))
    over_v = jax.vmap(narrow_product, in_axes=(None, 0))
    for found, expected in [
        (narrow_product(A[0], V[0, 0]), A[0] @ V[0, 0]),
        (jax.vmap(over_v, in_axes=(None, 0))(A[0], V), A[0] @ V),
        (jax.vmap(narrow_product)(A, V[0]), A @ V[0]),
        (jax.vmap(narrow_product, in_axes=(0, None))(A, V[0, 0]), A @ V[0, 0]),
    ]:
        np.testing.assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize("axes", [(None, 0), (None, 1), (None, 2), (1, None), (2, 0)])
def test_a_transposed_product_may_be_batched_along_any_axis(axes, x64):
    A, V = (
        rng.normal(size=shape if axis is None else np.insert(shape, axis, 3))
        for shape, axis in zip([(7, 5), (7, 4)], axes, strict=True)
    )
    expected = jax.vmap(lambda A, V: A.T @ V, axes)(A, V)
    np.testing.assert_allclose(jax.vmap(transposed_product, axes)(A, V), expected, atol=1e-12)


@pytest.mark.parametrize(("multiply", "rows"), [(narrow_product, 5), (transposed_product, 4)])
def test_a_product_has_second_derivatives_in_both_modes(multiply, rows, x64):
    check_grads(multiply, (rng.normal(size=(4, 5)), rng.normal(size=(rows, 3))), order=2)


def test_a_product_of_unlike_shapes_names_them():
    with pytest.raises(TypeError, match=r"\(4, 5\) by \(4, 3\)"):
        jax.jit(narrow_product)(np.ones((4, 5)), np.ones((4, 3)))


@pytest.mark.parametrize("shape", [(3, 2), (701, 200)])
def test_the_gram_matrix_is_exactly_symmetric(shape):
    X = rng.normal(size=shape)
    gram = host_gram(X)
    np.testing.assert_allclose(gram, np.einsum("ij,ik->jk", X, X), atol=1e-10)
    np.testing.assert_array_equal(gram, gram.T)
