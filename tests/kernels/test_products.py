import jax
import numpy as np
import pytest
from jax.test_util import check_grads

from jaxfs.kernels.products import host_gram, narrow_product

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


def test_a_narrow_product_has_second_derivatives_in_both_modes(x64):
    check_grads(narrow_product, (rng.normal(size=(4, 5)), rng.normal(size=(5, 3))), order=2)


@pytest.mark.parametrize("shape", [(3, 2), (701, 200)])
def test_the_gram_matrix_is_exactly_symmetric(shape):
    X = rng.normal(size=shape)
    gram = host_gram(X)
    np.testing.assert_allclose(gram, np.einsum("ij,ik->jk", X, X), atol=1e-10)
    np.testing.assert_array_equal(gram, gram.T)
