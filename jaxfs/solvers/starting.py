"""Making a start fit to begin from."""

import jax
import jax.numpy as jnp

from jaxfs.objectives.problem import Blocks, Problem


def admit(problem: Problem, start: Blocks) -> Blocks:
    """The start, moved inside the constraints, and off a zero that its penalty would never leave.

    A constraint adds nothing to the objective, so from outside one a run would seem to rise.
    """
    for penalty in problem.penalties.values():
        if penalty.traps_zero:
            block, moved = start[penalty.block], _downhill(problem, start, penalty.block)
            start = start | {penalty.block: jnp.where(block.any(), block, moved)}
    return problem.project(start)


def _downhill(problem: Problem, start: Blocks, block: str) -> jax.Array:
    """The block after one Newton step along the smooth part's scaled gradient."""
    gradient, hessian = jax.linearize(
        jax.grad(lambda x: problem.smooth(start | {block: x})), start[block]
    )
    direction = gradient / problem.metric()[block]
    bend = (direction * hessian(direction)).sum()
    return start[block] - jnp.where(bend > 0, (direction * gradient).sum() / bend, 1) * direction
