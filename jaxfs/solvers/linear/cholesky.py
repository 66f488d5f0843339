"""Factorising a weighted Gram matrix that may be singular to working precision."""

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, ScalarLike

from jaxfs.kernels.products import lower_gram


def rounding(matrix: Float[Array, "d d"]) -> float:
    """How far rounding can move the eigenvalues of a matrix with a unit diagonal."""
    return (len(matrix) + 64) * float(jnp.finfo(matrix.dtype).eps)


def weighted_cholesky(
    R: Float[Array, "d n"], h: Float[Array, " n"], alpha: ScalarLike, L: Float[Array, "d d"]
) -> Float[Array, "d d"]:
    """The lower factor of R·diag(h)·Rᵀ + αL, its diagonal raised by rounding so that one exists."""
    matrix = lower_gram(R, h[:, None] * R.T) + alpha * L
    matrix *= 1 + rounding(matrix) * jnp.eye(len(R), dtype=R.dtype)
    return lax.linalg.cholesky(matrix, symmetrize_input=False)
