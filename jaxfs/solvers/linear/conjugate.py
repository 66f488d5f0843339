"""Preconditioned conjugate gradients, over an array or any pytree of arrays."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, ArrayLike, Bool, Float, Int, Scalar

from jaxfs.solvers.blocks import plus


class _State(NamedTuple):
    x: Any
    residual: Any
    direction: Any
    size: Scalar  # of the residual, squared, in the preconditioner's norm
    steps: Int[Array, ""]


def conjugate_gradients[Vector](
    times: Callable[[Vector], Vector],
    precondition: Callable[[Vector], Vector],
    b: Vector,
    most: int,
    *,
    tol: float = 0.0,
    slack: Float[ArrayLike, ""] = 0.0,
) -> Vector:
    """About A⁻¹b. Each step lowers xᵀAx − 2·bᵀx, so stopping early still descends.

    JAX's own routine stops on the plain norm of the residual, which the stiffest rows would
    dominate, and does not survive a direction of negative curvature.

    Args:
        times: x ↦ Ax, for a symmetric A.
        precondition: An approximation of A⁻¹.
        b: The right-hand side.
        most: The most steps to take.
        tol: Stop once the residual has shrunk by this factor, in the preconditioner's norm.
        slack: Or once xᵀAx − 2·bᵀx is within about this of its minimum.
    """

    def iterate(state: _State) -> _State:
        image = times(state.direction)
        bend = _dot(state.direction, image)
        length = jnp.where(bend > 0, state.size / bend, state.steps == 0)
        residual = plus(state.residual, image, -length)
        scaled = precondition(residual)
        size = jnp.where(bend > 0, _dot(residual, scaled), 0)
        direction = plus(scaled, state.direction, size / state.size)
        x = plus(state.x, state.direction, length)
        return _State(x, residual, direction, size, state.steps + 1)

    def unfinished(state: _State) -> Bool[Array, ""]:
        return (state.size > jnp.maximum(tol**2 * first.size, slack)) & (state.steps < most)

    scaled = precondition(b)
    first = _State(jax.tree.map(jnp.zeros_like, b), b, scaled, _dot(b, scaled), jnp.int32(0))
    return lax.while_loop(unfinished, iterate, first).x


def _dot(a: Any, b: Any) -> Scalar:
    return jax.tree.reduce(jnp.add, jax.tree.map(lambda x, y: (x * y).sum(), a, b))
