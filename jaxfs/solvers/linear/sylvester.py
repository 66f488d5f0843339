"""The Sylvester equation MF + FN = C, for a large sparse M and a small N."""

from collections.abc import Callable

import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxfs.kernels.products import product
from jaxfs.solvers.linear.conjugate import conjugate_gradients

Block = Float[Array, "n c"]

_MOST_STEPS = 500


def solve_sylvester(
    times: Callable[[Block], Block],
    diagonal: Float[Array, " n"],
    N: Float[Array, "c c"],
    C: Block,
    start: Block,
    tol: float = 1e-10,
) -> Block:
    """The F with MF + FN = C, for M positive definite and N positive semi-definite.

    With N = Q·diag(b)·Qᵀ, column j of FQ solves (M + bⱼI)x = (CQ)ⱼ. Conjugate gradients solve
    those, so M is never formed. They descend tr(FᵀMF + FNFᵀ − 2·FᵀC), however early they stop.

    Args:
        times: F ↦ MF.
        diagonal: M's diagonal, for the preconditioner.
        N: A symmetric matrix.
        C: The right-hand side.
        start: The first guess.
        tol: The factor by which the first guess's residual must shrink.
    """
    shifts, Q = jnp.linalg.eigh(N)
    shifts = jnp.maximum(shifts, 0)
    move = conjugate_gradients(
        lambda x: times(x) + x * shifts,
        lambda x: x / (diagonal[:, None] + shifts),
        product(C - times(start) - product(start, N), Q),
        _MOST_STEPS,
        tol=tol,
    )
    return start + product(move, Q.T)
