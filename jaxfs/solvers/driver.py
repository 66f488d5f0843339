"""The one loop that runs every solver, and owns the stopping test, the history and the status."""

import enum
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, ArrayLike, Bool, Float, Int, Scalar

from jaxfs.objectives.module import Module
from jaxfs.objectives.problem import Blocks, Point, Problem
from jaxfs.solvers.base import Solver
from jaxfs.solvers.blocks import choose
from jaxfs.solvers.starting import admit

_PATIENCE = 300  # steps with no gain in the objective or the residual, before a run has stalled


class Status(enum.IntEnum):
    """Why a run ended. `str(status)` is its name in lower case."""

    RUNNING = 0
    CONVERGED = 1  # the optimality residual is below the tolerance
    STALLED = 2  # the objective stopped changing, which does not show that the point is optimal
    MAX_ITER = 3
    NOT_FINITE = 4

    def __str__(self) -> str:
        return self.name.lower()


class Run(NamedTuple):
    """A run in progress. `best` is its lowest residual, and `idle` the steps since any gain."""

    point: Point
    memory: Any
    residual: Scalar
    n_iter: Int[Array, ""]
    status: Int[Array, ""]
    best: Scalar
    idle: Int[Array, ""]


class History(NamedTuple):
    """Each weighted part, and the residual, after each step. Rows past the end are NaN."""

    parts: Float[Array, "steps parts"]
    residual: Float[Array, " steps"]

    @property
    def objective(self) -> Float[Array, " steps"]:
        return self.parts.sum(axis=-1)


class Solution(Module):
    """Where a run ended.

    Attributes:
        blocks: The variables by name. `solution["W"]` is short for `solution.blocks["W"]`.
        value: The objective.
        parts: Its weighted parts, in the order of `problem.names`.
        scores: One for each feature.
        pull: What orders equal scores: for a zero row, how near it is to entering.
        status: A `Status`, as an integer.
    """

    blocks: Blocks
    value: Scalar
    parts: Float[Array, " parts"]
    scores: Float[Array, " d"]
    pull: Float[Array, " d"]
    residual: Scalar
    n_iter: Int[Array, ""]
    status: Int[Array, ""]
    history: Any

    def __getitem__(self, block: str) -> Array:
        return self.blocks[block]


@jax.jit
def begin(problem: Problem, solver: Solver, start: Blocks | None = None) -> Run:
    """A run that has taken no step. It may have converged already."""
    point = problem.evaluate(admit(problem, solver.start(problem) if start is None else start))
    residual, zero = problem.residual(point), jnp.int32(0)
    status = _status(solver, problem.value(point), residual, zero, stalled=False)
    return Run(point, solver.init(problem, point), residual, zero, status, residual, zero)


def step(problem: Problem, solver: Solver, run: Run) -> Run:
    """One step of the solver, and the stopping test."""
    point, memory = solver.step(problem, run.point, run.memory)
    before, after = problem.value(run.point), problem.value(point)
    residual = problem.residual(point) if solver.evaluates else jnp.full_like(after, jnp.inf)
    change = abs(before - after)
    gained = (change > problem.rounding(point)) | (residual < 0.999 * run.best)
    idle = jnp.where(gained, 0, run.idle + 1)
    refused = solver.retries & (change == 0)
    stalled = ((change < solver.stall * abs(before)) & ~refused) | (idle >= _PATIENCE)
    status = _status(solver, after, residual, run.n_iter + 1, stalled)
    best = jnp.where(gained, jnp.minimum(run.best, residual), run.best)
    return Run(point, memory, residual, run.n_iter + 1, status, best, idle)


def _status(
    solver: Solver, value: Scalar, residual: Scalar, n_iter: Array, stalled: Bool[ArrayLike, ""]
) -> Int[Array, ""]:
    status = jnp.where(n_iter >= solver.max_iter, Status.MAX_ITER.value, Status.RUNNING.value)
    status = jnp.where(stalled, Status.STALLED.value, status)
    status = jnp.where(residual < solver.tol, Status.CONVERGED.value, status)
    finite = jnp.isfinite(value) & ~jnp.isnan(residual)
    return jnp.where(finite, status, Status.NOT_FINITE.value).astype(jnp.int32)


def advance(
    problem: Problem,
    solver: Solver,
    run: Run,
    steps: Int[ArrayLike, ""],
    recorded: int,
    go_on: Callable[[Array], Array] = lambda running: running,
) -> tuple[Run, History]:
    """Take up to `steps` steps, while `go_on(running)`, and record the first `recorded` of them."""

    def unfinished(state: tuple[Run, Array]) -> Bool[Array, ""]:
        now = state[0]
        return go_on(now.status == Status.RUNNING.value) & (now.n_iter - run.n_iter < steps)

    def record(state: tuple[Run, Array]) -> tuple[Run, Array]:
        now = step(problem, solver, state[0])
        row = jnp.append(problem.weigh(now.point.parts), now.residual)
        return now, state[1].at[state[0].n_iter - run.n_iter].set(row, mode="drop")

    blank = jnp.full((recorded, len(problem.names) + 1), jnp.nan, run.residual.dtype)
    last, rows = lax.while_loop(unfinished, record, (run, blank))
    if not solver.evaluates:
        point = problem.evaluate(last.point.blocks)
        ended = last._replace(point=point, residual=problem.residual(point))
        last = choose(last.status == Status.RUNNING.value, last, ended)
    return last, History(rows[:, :-1], rows[:, -1])


@jax.jit
def finish(problem: Problem, run: Run) -> Solution:
    """Score the point that a run has reached. The caller adds the history."""
    point, parts = run.point, problem.weigh(run.point.parts)
    scores, pull = problem.scores(point)
    return Solution(
        point.blocks, parts.sum(), parts, scores, pull, run.residual, run.n_iter, run.status, None
    )
