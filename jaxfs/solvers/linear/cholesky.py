"""Factorising a weighted Gram matrix that may be singular to working precision."""

import jax.numpy as jnp
from jax import lax
from jax.custom_batching import sequential_vmap
from jaxtyping import Array, Float, Scalar

from jaxfs.objectives.operators import product


def rounding(matrix: Float[Array, "d d"]) -> float:
    """How far rounding can move the eigenvalues of a matrix with a unit diagonal."""
    return (len(matrix) + 64) * float(jnp.finfo(matrix.dtype).eps)


@sequential_vmap  # a batch would hold a weighted copy of R for each setting, and be no faster
def weighted_cholesky(
    R: Float[Array, "d n"], h: Float[Array, " n"], alpha: Scalar, L: Float[Array, "d d"]
) -> Float[Array, "d d"]:
    """The lower factor of R·diag(h)·Rᵀ + αL, its diagonal raised by rounding so that one exists."""
    d, matrix, end = len(R), alpha * L, 0
    for rows in jnp.array_split(R, 3 if d > 256 else 1):  # on and below the diagonal only
        start, end = end, end + len(rows)
        matrix = matrix.at[start:, start:end].add(product(R[start:], (rows * h).T))
    matrix *= 1 + rounding(matrix) * jnp.eye(d, dtype=R.dtype)
    return lax.linalg.cholesky(matrix, symmetrize_input=False)
