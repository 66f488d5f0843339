"""Solving (diag(h) + β·Λ)·x = b for many h and β, without factorising an n×n matrix.

Similarity matrices are close to a low rank plus a diagonal. That approximation is found once, and
its inverse at each h and β, by Woodbury's identity, preconditions conjugate gradients. Where
h is small beside β·Λ, as on unscaled data, a higher rank saves most of the steps.

What the approximation lacks is small, so the steps can take it in float32, at under half the cost.
Refining against Λ itself, two or three times, then gives the accuracy of float64.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
from jax import lax
from jax.custom_batching import custom_vmap
from jax.scipy.linalg import solve_triangular
from jaxtyping import Array, Bool, Float, Int, Scalar

from jaxfs.kernels.products import narrow_product
from jaxfs.objectives.operators import Symmetric, apply
from jaxfs.solvers.linear.cholesky import weighted_cholesky
from jaxfs.solvers.linear.conjugate import conjugate_gradients
from jaxfs.solvers.linear.sketch import Sketch

Block = Float[Array, "n m"]
Map = Callable[[Block], Block]

_HARD = 50  # a condition number that takes the low rank some 100 steps, so that the high one pays
_MOST_STEPS, _MOST_ROUNDS = 1000, 4
_ROUND_TOL = 1e-6  # about as far as products in float32 can shrink a residual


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
        inverse, remainder = _woodbury(h, beta, near), near.remainder
        if remainder is None:
            return conjugate_gradients(times, inverse, b, _MOST_ROUNDS * _MOST_STEPS, slack=slack)

        def excess(V: Block) -> Block:
            return beta * (remainder @ V - near.rest[:, None] * V)

        return _refined(times, inverse, excess, b, slack)

    if len(sketches) == 1:
        return solve(sketches[0])
    low, high = sketches
    omitted = (high.U[-len(low.U) - 1] ** 2).sum()  # about the largest eigenvalue that `low` lacks
    is_hard = _in_any_lane(beta * omitted * (1 / h).mean() > _HARD)
    return lax.cond(is_hard, lambda: solve(high), lambda: solve(low))


class _Refinement(NamedTuple):
    x: Block
    residual: Block
    rounds: Int[Array, ""]  # that are left


def _refined(times: Map, inverse: Map, excess: Map, b: Block, slack: Scalar) -> Block:
    """A⁻¹b, in rounds that take A to be P + `excess`, where `inverse` is the preconditioner P⁻¹.

    Each direction is a sum of P⁻¹·residuals, so its product with P comes free. That travels as the
    second of a pair, where a residual has zeros.
    """
    zero = jnp.zeros_like(b)

    def refine(state: _Refinement) -> _Refinement:
        x, residual, rounds = state
        step, _ = conjugate_gradients(
            lambda pair: (pair[1] + excess(pair[0]), zero),
            lambda pair: (inverse(pair[0]), pair[0]),
            (residual, zero),
            _MOST_STEPS,
            tol=_ROUND_TOL,
            slack=slack,
        )
        image = times(step)
        bend = (step * image).sum()
        length = jnp.where(bend > 0, (step * residual).sum() / bend, 0)  # so that it descends
        residual -= length * image
        is_far = (residual * inverse(residual)).sum() > slack
        return _Refinement(x + length * step, residual, jnp.where(is_far, rounds - 1, 0))

    first = _Refinement(zero, b, jnp.int32(_MOST_ROUNDS))
    return lax.while_loop(lambda state: state.rounds > 0, refine, first).x


@custom_vmap
def _in_any_lane(condition: Bool[Array, ""]) -> Bool[Array, ""]:
    """One answer for a whole batch, so that under `vmap` a `cond` runs only one branch."""
    return condition


@_in_any_lane.def_vmap
def _any(size: int, is_batched: list[bool], conditions: Array) -> tuple[Array, bool]:
    return conditions.any(), False


def _woodbury(h: Float[Array, " n"], beta: Scalar, near: Sketch) -> Map:
    """V ↦ (diag(h) + β·sketch)⁻¹V."""
    U, inverse = near.U, 1 / (h + beta * near.rest)[:, None]
    identity, transposed = jnp.eye(len(U), dtype=h.dtype), lax.optimization_barrier(U.T)
    lower = weighted_cholesky(U, beta * inverse[:, 0], 1.0, identity)
    root = solve_triangular(lower, identity, lower=True)

    def solve(V: Block) -> Block:
        along = ((root @ narrow_product(U, inverse * V)).T @ root).T
        return inverse * (V - beta * narrow_product(transposed, along))

    return solve
