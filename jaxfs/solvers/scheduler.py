"""Solving one problem at many settings: batches, retiring, warm starts and short chunks."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import batched

import jax
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from jaxfs.kernels.devices import on_cpu
from jaxfs.kernels.threads import with_one_blas_thread
from jaxfs.objectives.problem import Blocks, Problem
from jaxfs.solvers.base import Solver
from jaxfs.solvers.batches import AXIS, batch_width, count_variables, map_settings, to_host
from jaxfs.solvers.driver import History, Run, Solution, Status, advance, begin, finish

_CHUNK_STEPS = 256  # the most steps between two returns to Python
_CHUNK_SECONDS = 0.3  # and the time to aim for, so that Ctrl-C and progress are prompt
_STRAGGLER_SECONDS = 1.0  # by then, the last slow settings repay compiling a batch of one
_DEAR_STEP = 1e8  # multiply-adds; twenty such steps take about that long
_THREADED_FROM = 1000  # the side of a matrix whose factorisation repays LAPACK's own threads
_WARM_BYTES = 2e8
_FEW_VARIABLES = 2000


@dataclass(eq=False)
class _Lane:
    """One setting being solved."""

    index: int
    problem: Problem
    run: Run
    history: list[History] = field(default_factory=list)

    @property
    def has_ended(self) -> bool:
        return int(self.run.status) != Status.RUNNING


def solve_all(
    problem: Problem, solver: Solver, settings: Sequence[Mapping[str, float]]
) -> Iterator[tuple[int, Solution]]:
    """Yield (position, solution in NumPy) for each setting of the hyperparameters, as it finishes.

    A fixed number of settings advance together under `vmap`. One that ends makes room for the next.
    """
    solver = solver.prepare(problem)
    problem = problem._changed(scales=problem.scales._replace(units=to_host(problem.scales.units)))
    solved = _Solved(problem) if problem.convex and solver.forgets_start else None
    width = batch_width(problem, solver, len(settings))
    # Settings that begin one by one get fresher warm starts, which repay a call if steps are dear.
    together = 1 if on_cpu() and count_variables(problem) > _FEW_VARIABLES else width

    def waiting() -> Iterator[_Lane]:
        for indices in batched(range(len(settings)), together, strict=False):
            problems = [
                problem.at(**{k: float(v) for k, v in settings[i].items()}) for i in indices
            ]
            starts = [(at, solved and solved.nearest(at)) for at in problems]
            yield from map(
                _Lane, indices, problems, map_settings(begin, starts, together, solver), strict=True
            )

    def ended() -> Iterator[_Lane]:
        for lane in _schedule(problem, solver, waiting(), width):
            if solved is not None:
                solved.add(lane.run)
            yield lane

    for lanes in batched(ended(), width, strict=False):
        ends = [(lane.problem, lane.run) for lane in lanes]
        for lane, solution in zip(lanes, map_settings(finish, ends, width), strict=True):
            yield lane.index, solution._changed(history=_whole_history(lane))


def resume_all(
    problems: Sequence[Problem], solver: Solver, runs: Sequence[Run]
) -> Iterator[tuple[int, Run, list[History]]]:
    """Yield (position, run in NumPy, history in chunks) for each given run, as it finishes.

    The problems differ only in their hyperparameters, and the solver has been prepared.
    """
    waiting = map(_Lane, range(len(runs)), problems, runs, strict=True)
    width = batch_width(problems[0], solver, len(runs))
    for lane in _schedule(problems[0], solver, waiting, width):
        yield lane.index, lane.run, lane.history


def _schedule(
    problem: Problem, solver: Solver, waiting: Iterator[_Lane], widest: int
) -> Iterator[_Lane]:
    """Yield each waiting lane once it has ended."""
    ended = _run_lanes(problem, solver, waiting, widest)
    return with_one_blas_thread(ended) if solver.system_size(problem) < _THREADED_FROM else ended


def _run_lanes(
    problem: Problem, solver: Solver, waiting: Iterator[_Lane], widest: int
) -> Iterator[_Lane]:
    lanes: list[_Lane] = []
    work, wasted = _step_work(problem, widest), 0.0
    steps = 1 if solver.lockstep else int(np.clip(1e10 / work, 1, _CHUNK_STEPS))  # none timed yet

    while True:
        room = 0 if solver.lockstep and lanes else widest
        while len(lanes) < room and (entry := next(waiting, None)) is not None:
            if entry.has_ended:
                yield entry
            else:
                lanes.append(entry)
        if not lanes:
            return
        repays = work > _DEAR_STEP if solver.lockstep else wasted > _STRAGGLER_SECONDS
        width = 1 if len(lanes) == 1 and repays else widest
        steps, elapsed = _advance_lanes(lanes, solver, width, steps)
        wasted += elapsed if len(lanes) == 1 else 0
        yield from (lane for lane in lanes if lane.has_ended)
        lanes = [lane for lane in lanes if not lane.has_ended]


def _advance_lanes(lanes: list[_Lane], solver: Solver, width: int, steps: int) -> tuple[int, float]:
    """Advance the lanes by one chunk. Return the steps for the next, and the time taken."""
    chunk = _chunk_while_busy if width > 1 and on_cpu() else _chunk
    started = time.perf_counter()
    ends = map_settings(chunk, [(lane.problem, lane.run) for lane in lanes], width, solver, steps)
    elapsed, most = time.perf_counter() - started, 1
    for lane, (run, history) in zip(lanes, ends, strict=True):
        taken = int(run.n_iter - lane.run.n_iter)
        lane.run, most = run, max(most, taken)
        lane.history.append(History(*(rows[:taken] for rows in history)))
    return int(np.clip(most * _CHUNK_SECONDS / elapsed, 1, _CHUNK_STEPS)), elapsed


@jax.jit
def _chunk(
    problem: Problem, solver: Solver, steps: Int[Array, ""], run: Run
) -> tuple[Run, History]:
    return advance(problem, solver, run, steps, _CHUNK_STEPS)


def _chunk_while_busy(
    problem: Problem, solver: Solver, steps: Int[Array, ""], run: Run
) -> tuple[Run, History]:
    """A chunk that stops once a quarter of its batch has ended, so that others can take over.

    In lockstep it stops for the first, so that who shares a step does not depend on the clock.
    """

    def go_on(running: Array) -> Array:
        ended = lax.pmean(~running * 1.0, AXIS)
        return running & (ended == 0 if solver.lockstep else ended < 0.25)

    return advance(problem, solver, run, steps, _CHUNK_STEPS, go_on)


def _whole_history(lane: _Lane) -> History:
    empty = np.empty((0, len(lane.problem.names))), np.empty(0)
    return History(*map(np.concatenate, zip(empty, *lane.history, strict=True)))  # type: ignore[arg-type]


class _Solved:
    """Recent solutions, to start later settings from."""

    def __init__(self, problem: Problem) -> None:
        self.start = to_host(problem.start)
        room = int(np.clip(_WARM_BYTES / (8 * count_variables(problem)), 1, 1000))
        self.blocks: list[Blocks] = [self.start] * room
        self.parts: Float[np.ndarray, "room parts"] = np.zeros((room, len(problem.names)))
        self.count = 0

    def add(self, run: Run) -> None:
        if run.status == Status.CONVERGED:
            place = self.count % len(self.blocks)
            self.blocks[place] = jax.tree.map(np.copy, run.point.blocks)
            self.parts[place] = run.point.parts
            self.count += 1

    def nearest(self, problem: Problem) -> Blocks:
        """The one with the lowest objective under this problem's weights."""
        if self.count == 0:
            return self.start
        return self.blocks[np.argmin(self.parts[: self.count] @ list(problem.weights.values()))]


def _step_work(problem: Problem, width: int) -> int:
    """About how many multiply-adds one step of a batch takes, erring on the high side."""
    n, d = problem.data.X.shape
    return width * n * (count_variables(problem) + (0 if problem.is_quadratic else d * min(n, d)))
