"""Preconditioned conjugate gradients over blocks."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Int, Scalar

from jaxfs.objectives.problem import Blocks
from jaxfs.solvers.blocks import inner, plus

Linear = Callable[[Blocks], Blocks]


class _State(NamedTuple):
    move: Blocks
    gradient: Blocks
    direction: Blocks
    size: Scalar  # of the gradient, squared, in the preconditioner's norm
    count: Int[Array, ""]


def newton_move(
    hessian: Linear, gradient: Blocks, precondition: Linear, tol: float, most: int
) -> Blocks:
    """Roughly −H⁻¹g. Each iteration lowers the quadratic model, so stopping early still descends.

    JAX's own routine stops on the plain norm of the residual, which the stiffest rows would
    dominate, and does not survive a direction of negative curvature.
    """

    def iterate(state: _State) -> _State:
        image = hessian(state.direction)
        bend = inner(state.direction, image)
        length = jnp.where(bend > 0, state.size / bend, state.count == 0)
        gradient = plus(state.gradient, image, -length)
        scaled = precondition(gradient)
        size = jnp.where(bend > 0, inner(gradient, scaled), 0)
        direction = plus(scaled, state.direction, size / state.size)
        move = plus(state.move, state.direction, -length)
        return _State(move, gradient, direction, size, state.count + 1)

    def unfinished(state: _State) -> Bool[Array, ""]:
        return (state.size > tol**2 * first.size) & (state.count < most)

    scaled, zero = precondition(gradient), jax.tree.map(jnp.zeros_like, gradient)
    first = _State(zero, gradient, scaled, inner(gradient, scaled), jnp.int32(0))
    return lax.while_loop(unfinished, iterate, first).move
