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
from jaxfs.solvers.reweighted import Reweighted
from jaxfs.solvers.scheduler import resume_all

_TOL = 1e-8  # the residual at which there is nothing more to learn from a run
_WORK = 1e10  # multiplications, roughly, for a run of the default length
_SOLVE = 5e6  # and what the smallest linear solve counts as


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

    @property
    def is_running(self) -> bool:
        """Whether more steps would take it further."""
        return self.status in (Status.RUNNING, Status.MAX_ITER)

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
    tol: float = _TOL,
) -> dict[int, Trace]:
    """Run a prepared solver on those of the problems that have a start. None is its own start.

    The batch has the same width however few they are, so it compiles once.
    """
    traces = {}
    for index, start in starts.items():
        run = jax.device_get(begin(problems[index], _until(solver, tol, steps), start))
        weights = np.array(list(problems[index].weights.values()))
        first = History((run.point.parts * weights)[None], run.residual[None])
        traces[index] = Trace(run, {0: run.point}, [first])

    for mark in _marks(steps):
        while going := {i: t.run for i, t in traces.items() if t.is_running and t.n_iter < mark}:
            idle = _with_status(next(iter(going.values())), Status.STALLED)
            runs = [
                _with_status(going[index], Status.RUNNING) if index in going else idle
                for index in range(len(problems))
            ]
            for index, run, chunks in resume_all(problems, _until(solver, tol, mark), runs):
                if index in going:
                    _extend(problems[index], traces[index], run, chunks)
    return traces


def _extend(problem: Problem, trace: Trace, run: Run, chunks: list[History]) -> None:
    trace.run, trace.points[int(run.n_iter)] = run, run.point
    trace.chunks += chunks
    if trace.status == Status.STALLED and is_escaping(problem, trace):
        trace.run = _with_status(run._replace(idle=np.zeros_like(run.idle)), Status.MAX_ITER)  # type: ignore[arg-type]


def is_escaping(problem: Problem, trace: Trace) -> bool:
    """Whether a tiny entry that ought to grow is growing.

    A multiplicative or reweighted update can seem to rest while one comes back from near zero.
    """
    last = trace.run.point
    before = trace.points[max(k for k in trace.points if k <= 0.9 * trace.n_iter)].blocks
    wanted = jax.device_get(_descend(problem, last))
    return any(
        ((abs(x) > 1.01 * abs(before[name])) & (wanted[name] * np.sign(x) > 10 * abs(x))).any()
        for name, x in last.blocks.items()
    )


@jax.jit
def _descend(problem: Problem, point: Point) -> Blocks:
    steps = {name: 1 / metric for name, metric in problem.metric().items()}
    return problem.descend(point.blocks, point.gradient, steps)


def affordable_steps(problem: Problem, solver: Solver, fewest: int, most: int) -> int:
    """A few seconds' steps, by the cost of one. No clock is read, so a report is repeatable."""
    (n, d), cells = problem.data.X.shape, sum(block.size for block in problem.start.values())
    columns = max(block.shape[-1] if block.ndim > 1 else 1 for block in problem.start.values())
    is_gram = problem.is_quadratic and problem.data.gram.formed is not None
    work: float = (d if is_gram else 2 * n) * d * columns + 100 * cells
    is_first_order = problem.is_quadratic or isinstance(solver, ProximalGradient)
    if isinstance(solver, Reweighted) or not is_first_order:
        work += 2 * n * d * min(n, d) + _SOLVE  # it may well solve a linear system
    return int(np.clip(float(f"{_WORK / work:.1g}"), fewest, most))


def _with_status(run: Run, status: Status) -> Run:
    return run._replace(status=np.asarray(status.value, np.int32))  # type: ignore[arg-type]


def _until(solver: Solver, tol: float, steps: int) -> Solver:
    def stopping(solver: Solver) -> tuple[Any, ...]:
        return solver.tol, solver.stall, solver.max_iter

    return eqx.tree_at(stopping, solver, (tol, 0.0, steps))


def _marks(steps: int) -> list[int]:
    halves = {steps >> times for times in range(steps.bit_length())}
    return sorted(mark for mark in {1, 2, 3, *halves, *(h + 1 for h in halves)} if mark <= steps)
