"""Solving as a pure function."""

from dataclasses import replace
from functools import partial

import jax
from jax import lax
from jaxtyping import Array

from jaxfs.objectives.problem import Blocks, Problem
from jaxfs.solvers.base import Solver
from jaxfs.solvers.choice import default_solver
from jaxfs.solvers.driver import Solution, advance, begin, finish
from jaxfs.solvers.implicit import as_minimiser


def solve(
    problem: Problem,
    solver: Solver | None = None,
    start: Blocks | Array | None = None,
    history: int = 1000,
) -> Solution:
    """Minimise a problem. This works under `jax.jit`, `jax.vmap`, `jax.grad` and `jax.jvp`.

    The blocks, `value`, `parts` and `scores` are differentiated implicitly, as the minimiser's,
    whichever solver found it. That needs convex penalties. The derivative is NaN where the run
    ended far from stationary. `residual` and `history` describe the run, and count as constants.

    Args:
        problem: From `Objective.prepare`; `problem.at(gamma=...)` changes its hyperparameters.
        solver: By default, one that suits the problem.
        start: Other first values for the blocks.
        history: How many steps to record.
    """
    solver = (solver or default_solver(problem)).prepare(problem)
    return _solve(problem, solver, None if start is None else problem.as_blocks(start), history)


@partial(jax.jit, static_argnames="recorded")
def _solve(problem: Problem, solver: Solver, start: Blocks | None, recorded: int) -> Solution:
    held, solver, start = lax.stop_gradient((problem, solver, start))
    run, history = advance(held, solver, begin(held, solver, start), solver.max_iter, recorded)
    run = run._replace(point=as_minimiser(problem, run.point))
    return replace(finish(problem, run), history=history)
