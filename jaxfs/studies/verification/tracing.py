"""Running a solver past its own stopping rule, and keeping what the checks read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import equinox as eqx
import jax
import numpy as np
from jaxtyping import Float

from jaxfs.objectives.problem import Blocks, Point, Problem
from jaxfs.solvers.base import Solver
from jaxfs.solvers.driver import History, Run, Status, begin
from jaxfs.solvers.proximal import ProximalGradient
from jaxfs.solvers.scheduler import resume_all

_TOL = 1e-8  # the residual at which there is nothing more to learn from a run
_WORK = 1e10  # multiplications, roughly, for a run of the default length


@dataclass
class Trace:
    """One run, in NumPy.

    Attributes:
        points: Some of the iterates, by their number: the first few, then two in a row at each
            doubling, and the last.
        chunks: The history, beginning with the start.
    """

    run: Run
    points: dict[int, Point]
    chunks: list[History] = field(default_factory=list)

    @property
    def n_iter(self) -> int:
        return int(self.run.n_iter)

    @property
    def status(self) -> Status:
        return Status(int(self.run.status))

    @cached_property
    def parts(self) -> Float[np.ndarray, "steps parts"]:
        return np.concatenate([chunk.parts for chunk in self.chunks])

    @cached_property
    def values(self) -> Float[np.ndarray, " steps"]:
        """The objective at the start and after each step."""
        return self.parts.sum(axis=1)

    @cached_property
    def residuals(self) -> Float[np.ndarray, " steps"]:
        return np.concatenate([chunk.residual for chunk in self.chunks])


def trace_all(
    problems: Sequence[Problem],
    solver: Solver,
    starts: Mapping[int, Blocks | None],
    steps: int,
) -> dict[int, Trace]:
    """Run a prepared solver on those of the problems that have a start. None is its own start.

    The batch has the same width however few they are, so it compiles once.
    """
    traces = {}
    for index, start in starts.items():
        run = jax.device_get(begin(problems[index], _until(solver, steps), start))
        weights = np.array(list(problems[index].weights.values()))
        first = History((run.point.parts * weights)[None], run.residual[None])
        traces[index] = Trace(run, {0: run.point}, [first])

    for mark in _marks(steps):
        going = {i: t.run for i, t in traces.items() if t.status in _UNFINISHED}
        if not going:
            break
        idle = _with_status(next(iter(going.values())), Status.STALLED)
        runs = [
            _with_status(going[index], Status.RUNNING) if index in going else idle
            for index in range(len(problems))
        ]
        for index, run, chunks in resume_all(problems, _until(solver, mark), runs):
            if index in going:
                trace = traces[index]
                trace.run, trace.points[int(run.n_iter)] = run, run.point
                trace.chunks += chunks
    return traces


def default_steps(problem: Problem, solver: Solver) -> int:
    """From 200 steps to 20,000, by the cost of one. No clock is read, so a report is repeatable."""
    (n, d), cells = problem.data.X.shape, sum(block.size for block in problem.start.values())
    columns = max(block.shape[-1] if block.ndim > 1 else 1 for block in problem.start.values())
    is_gram = problem.is_quadratic and problem.data.gram.formed is not None
    work = (d if is_gram else 2 * n) * d * columns + 100 * cells
    if not (problem.is_quadratic or isinstance(solver, ProximalGradient)):
        work += 2 * n * d * min(n, d)  # it may well solve a linear system
    return int(np.clip(float(f"{_WORK / work:.1g}"), 200, 20_000))


_UNFINISHED = (Status.RUNNING, Status.MAX_ITER)


def _with_status(run: Run, status: Status) -> Run:
    return run._replace(status=np.asarray(status.value, np.int32))  # type: ignore[arg-type]


def _until(solver: Solver, steps: int) -> Solver:
    def stopping(solver: Solver) -> tuple[Any, ...]:
        return solver.tol, solver.stall, solver.max_iter

    return eqx.tree_at(stopping, solver, (_TOL, 0.0, steps))


def _marks(steps: int) -> list[int]:
    halves = {steps >> times for times in range(steps.bit_length())}
    return sorted(mark for mark in {1, 2, 3, *halves, *(h + 1 for h in halves)} if mark <= steps)
