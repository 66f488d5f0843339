"""Solving (diag(h) + β·Λ)·x = b for many h and β, without factorising an n×n matrix.

Similarity matrices are close to a low rank plus a diagonal. That approximation is found once, and
its inverse at each h and β, by Woodbury's identity, preconditions conjugate gradients.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.scipy.linalg import solve_triangular
from jaxtyping import Array, Float, Scalar

from jaxfs.kernels.devices import full_precision
from jaxfs.kernels.products import narrow_product
from jaxfs.objectives.operators import Operator, Symmetric, as_array
from jaxfs.objectives.similarities import Laplacian, SquaredProducts
from jaxfs.solvers.linear.cholesky import weighted_cholesky
from jaxfs.solvers.linear.conjugate import conjugate_gradients

Block = Float[Array, "n m"]

_RANK = 96
_UNFORMED_RANK = 200  # a product with Λ then costs far more, so steps are dearer
_MOST_STEPS = 1000


class Sketch(NamedTuple):
    """Λ ≈ UᵀU + diag(rest)."""

    U: Float[Array, "k n"]
    rest: Float[Array, " n"]


@jax.jit
@full_precision()
def sketch(matrix: Symmetric) -> Sketch:
    """Nyström's approximation of a positive semi-definite matrix."""
    diagonal = matrix.diagonal()
    n, small = len(diagonal), jnp.finfo(diagonal.dtype).eps ** 0.5
    if isinstance(matrix, Laplacian):  # near its diagonal already
        return Sketch(jnp.zeros((1, n), diagonal.dtype), diagonal)
    rank = _UNFORMED_RANK if isinstance(matrix, SquaredProducts) else _RANK
    chosen = np.linspace(0, n - 1, min(n, rank)).astype(int)
    if isinstance(matrix, SquaredProducts):
        image = matrix.columns(chosen)
        core = image[chosen]
    else:  # one step of subspace iteration
        basis = jnp.linalg.qr(as_array(matrix)[:, chosen])[0]
        image = matrix @ basis
        core = basis.T @ image
    values, vectors = jnp.linalg.eigh(core)
    U = image @ (vectors * jnp.where(values > small * values[-1], lax.rsqrt(values), 0))
    return Sketch(U.T, jnp.maximum(diagonal - (U * U).sum(axis=1), small * diagonal))


def similarity_product(matrix: Symmetric, V: Block) -> Block:
    """Λ·V."""
    return matrix @ V if isinstance(matrix, Operator) else narrow_product(matrix, V)


def solve_shifted(
    h: Float[Array, " n"], beta: Scalar, matrix: Symmetric, near: Sketch, b: Block, slack: Scalar
) -> Block:
    """An x at which xᵀ(diag(h) + β·Λ)x − 2·bᵀx is within about `slack` of its minimum."""
    U, inverse = near.U, 1 / (h + beta * near.rest)[:, None]
    identity, transposed = jnp.eye(len(U), dtype=h.dtype), lax.optimization_barrier(U.T)
    root = solve_triangular(
        weighted_cholesky(U, beta * inverse[:, 0], 1.0, identity), identity, lower=True
    )

    def precondition(V: Block) -> Block:
        along = ((root @ narrow_product(U, inverse * V)).T @ root).T
        return inverse * (V - beta * narrow_product(transposed, along))

    def times(V: Block) -> Block:
        return h[:, None] * V + beta * similarity_product(matrix, V)

    return conjugate_gradients(times, precondition, b, _MOST_STEPS, slack=slack)
