"""Solving (diag(h) + β·Λ)·x = b for many h and β, without factorising an n×n matrix.

Similarity matrices are close to a low rank plus a diagonal. That approximation is found once, and
its inverse at each h and β, by Woodbury's identity, preconditions conjugate gradients. Where
h is small beside β·Λ, as on unscaled data, a higher rank saves most of the steps.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.custom_batching import custom_vmap
from jax.scipy.linalg import solve_triangular
from jaxtyping import Array, Bool, Float, Scalar

from jaxfs.kernels.devices import full_precision
from jaxfs.kernels.products import narrow_product
from jaxfs.objectives.operators import Symmetric, apply, as_array
from jaxfs.objectives.similarities import Laplacian, SquaredProducts
from jaxfs.solvers.linear.cholesky import weighted_cholesky
from jaxfs.solvers.linear.conjugate import conjugate_gradients

Block = Float[Array, "n m"]

_LOW_RANK, _HIGH_RANK = 96, 320
_HARD = 50  # a condition number that takes the low rank some 100 steps, so that the high one pays
_MOST_STEPS = 1000


class Sketch(NamedTuple):
    """Λ ≈ UᵀU + diag(rest)."""

    U: Float[Array, "k n"]
    rest: Float[Array, " n"]


@jax.jit
@full_precision()
def sketch(matrix: Symmetric) -> tuple[Sketch, ...]:
    """Nyström's approximation of a positive semi-definite matrix, at one rank or at two."""
    diagonal = matrix.diagonal()
    n, small = len(diagonal), jnp.finfo(diagonal.dtype).eps ** 0.5
    if isinstance(matrix, Laplacian):  # near its diagonal already
        return (Sketch(jnp.zeros((1, n), diagonal.dtype), diagonal),)
    is_unformed = isinstance(matrix, SquaredProducts)
    rank = min(n, _unformed_rank(*matrix.Z.shape) if is_unformed else _HIGH_RANK)  # type: ignore[union-attr]
    chosen = np.linspace(0, n - 1, rank).astype(int)
    if isinstance(matrix, SquaredProducts):
        image = matrix.columns(chosen)
        core = image[chosen]
    else:  # one step of subspace iteration
        basis = jnp.linalg.qr(as_array(matrix)[:, chosen])[0]
        image = matrix @ basis
        core = basis.T @ image
    values, vectors = jnp.linalg.eigh(core)
    U = (image @ (vectors * jnp.where(values > small * values[-1], lax.rsqrt(values), 0))).T
    parts = [U] if is_unformed or rank <= _LOW_RANK else [U[-_LOW_RANK:], U]
    return tuple(
        Sketch(part, jnp.maximum(diagonal - (part * part).sum(axis=0), small * diagonal))
        for part in parts
    )


def _unformed_rank(n: int, d: int) -> int:
    """One rank serves: factorising at 6d costs only nine products with Λ. Memory caps it."""
    return max(200, min(6 * d, 1200, 20_000_000 // n))


def solve_shifted(
    h: Float[Array, " n"],
    beta: Scalar,
    matrix: Symmetric,
    sketches: tuple[Sketch, ...],
    b: Block,
    slack: Scalar,
) -> Block:
    """An x at which xᵀ(diag(h) + β·Λ)x − 2·bᵀx is within about `slack` of its minimum."""

    def times(V: Block) -> Block:
        return h[:, None] * V + beta * apply(matrix, V)

    def solve(near: Sketch) -> Block:
        return conjugate_gradients(times, _woodbury(h, beta, near), b, _MOST_STEPS, slack=slack)

    if len(sketches) == 1:
        return solve(sketches[0])
    low, high = sketches
    omitted = (high.U[-len(low.U) - 1] ** 2).sum()  # about the largest eigenvalue that `low` lacks
    is_hard = _in_any_lane(beta * omitted * (1 / h).mean() > _HARD)
    return lax.cond(is_hard, lambda: solve(high), lambda: solve(low))


@custom_vmap
def _in_any_lane(condition: Bool[Array, ""]) -> Bool[Array, ""]:
    """One answer for a whole batch, so that under `vmap` a `cond` runs only one branch."""
    return condition


@_in_any_lane.def_vmap
def _any(size: int, is_batched: list[bool], conditions: Array) -> tuple[Array, bool]:
    return conditions.any(), False


def _woodbury(h: Float[Array, " n"], beta: Scalar, near: Sketch) -> Callable[[Block], Block]:
    """V ↦ (diag(h) + β·sketch)⁻¹V."""
    U, inverse = near.U, 1 / (h + beta * near.rest)[:, None]
    identity, transposed = jnp.eye(len(U), dtype=h.dtype), lax.optimization_barrier(U.T)
    lower = weighted_cholesky(U, beta * inverse[:, 0], 1.0, identity)
    root = solve_triangular(lower, identity, lower=True)

    def solve(V: Block) -> Block:
        along = ((root @ narrow_product(U, inverse * V)).T @ root).T
        return inverse * (V - beta * narrow_product(transposed, along))

    return solve
