"""Solving one problem at many settings: batches, retiring, warm starts and short chunks."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from jaxfs.kernels.threads import with_one_blas_thread
from jaxfs.objectives.problem import Blocks, Problem
from jaxfs.solvers.base import Solver
from jaxfs.solvers.driver import History, Run, Solution, Status, advance, begin, finish

_CHUNK_STEPS = 256  # the most steps between two returns to Python
_CHUNK_SECONDS = 0.3  # and the time to aim for, so that Ctrl-C and progress are prompt
_STRAGGLER_SECONDS = 2.0  # by then, a last slow setting repays compiling a batch of one
_CPU_CELLS = 50_000  # a CPU gains nothing from a batch with more variables than this
_THREADED_FROM = 1000  # the side of a matrix whose factorisation repays LAPACK's own threads
_BATCH_BYTES = 2e9
_WARM_BYTES = 2e8


@dataclass(eq=False)
class _Lane:
    """One setting being solved."""

    index: int
    problem: Problem
    run: Run
    history: list[History] = field(default_factory=list)


def solve_all(
    problem: Problem, solver: Solver, settings: Sequence[Mapping[str, float]]
) -> Iterator[tuple[int, Solution]]:
    """Yield (position, solution in NumPy) for each setting of the hyperparameters, as it finishes.

    A fixed number of settings advance together under `vmap`. One that ends makes room for the next.
    """
    solver = solver.prepare(problem)
    problem = replace(problem, scales=problem.scales._replace(units=_to_host(problem.scales.units)))
    solved = _Solved(problem) if problem.convex and solver.forgets_start else None

    def waiting() -> Iterator[_Lane]:
        for index, setting in enumerate(settings):
            at = problem.at(**{name: float(value) for name, value in setting.items()})
            yield _Lane(index, at, _to_host(begin(at, solver, solved and solved.nearest(at))))

    for lane in _schedule(problem, solver, waiting(), len(settings)):
        if solved is not None:
            solved.add(lane.run)
        yield lane.index, _solution(lane)


def resume_all(
    problems: Sequence[Problem], solver: Solver, runs: Sequence[Run]
) -> Iterator[tuple[int, Run, list[History]]]:
    """Yield (position, run in NumPy, history in chunks) for each given run, as it finishes.

    The problems differ only in their hyperparameters, and the solver has been prepared.
    """
    waiting = map(_Lane, range(len(runs)), problems, runs)
    for lane in _schedule(problems[0], solver, waiting, len(runs)):
        yield lane.index, lane.run, lane.history


def _schedule(
    problem: Problem, solver: Solver, waiting: Iterator[_Lane], count: int
) -> Iterator[_Lane]:
    """Yield each of the `count` waiting lanes once it has ended."""
    widest = 1 if count == 1 or solver.branches else min(count, _batch_width(problem, solver))
    ended = _run_lanes(problem, solver, waiting, widest)
    return with_one_blas_thread(ended) if solver.system_size(problem) < _THREADED_FROM else ended


def _run_lanes(
    problem: Problem, solver: Solver, waiting: Iterator[_Lane], widest: int
) -> Iterator[_Lane]:
    lanes: list[_Lane] = []
    width, steps, wasted = widest, _first_chunk(problem, widest), 0.0

    while True:
        for lane in [lane for lane in lanes if lane.run.status != Status.RUNNING]:
            lanes.remove(lane)
            yield lane
        is_closed = solver.lockstep and any(lane.history for lane in lanes)
        if len(lanes) < width and not is_closed and (entry := next(waiting, None)) is not None:
            lanes.append(entry)
            width, wasted = widest, 0.0
        elif lanes:
            steps, elapsed = _advance_lanes(lanes, solver, width, steps)
            wasted += elapsed if len(lanes) == 1 else 0
            width = 1 if wasted > _STRAGGLER_SECONDS else width
        else:
            return


def _advance_lanes(lanes: list[_Lane], solver: Solver, width: int, steps: int) -> tuple[int, float]:
    """Advance the lanes by one chunk. Return the steps for the next, and the time taken."""
    padded = (lanes * width)[:width]
    stacked = _stack([(lane.problem.hyperparameters, lane.run) for lane in padded])
    started = time.perf_counter()
    runs, histories = _to_host(_advance_batch(lanes[0].problem, solver, *stacked, steps))
    elapsed, most = time.perf_counter() - started, 1
    for place, lane in enumerate(lanes):
        run, history = jax.tree.map(lambda leaf, place=place: leaf[place], (runs, histories))
        taken = int(run.n_iter - lane.run.n_iter)
        lane.run, most = run, max(most, taken)
        lane.history.append(jax.tree.map(lambda rows, taken=taken: rows[:taken], history))
    return int(np.clip(most * _CHUNK_SECONDS / elapsed, 1, _CHUNK_STEPS)), elapsed


@jax.jit
def _advance_batch(
    problem: Problem, solver: Solver, settings: dict[str, Array], runs: Run, steps: Int[Array, ""]
) -> tuple[Run, History]:
    """`advance` for each lane, until a quarter of them have ended."""

    def one(setting: dict[str, Array], run: Run, **when: Any) -> tuple[Run, History]:
        return advance(problem.at(**setting), solver, run, steps, _CHUNK_STEPS, **when)

    def go_on(running: Array) -> Array:
        return running & (lax.pmean(running * 1.0, "lanes") > 0.75)

    if len(runs.n_iter) == 1:
        result = one(*jax.tree.map(lambda leaf: leaf[0], (settings, runs)))
        return jax.tree.map(lambda leaf: jnp.expand_dims(leaf, 0), result)
    return jax.vmap(lambda *lane: one(*lane, go_on=go_on), axis_name="lanes")(settings, runs)


def _solution(lane: _Lane) -> Solution:
    empty = History(np.empty((0, len(lane.problem.names))), np.empty(0))  # type: ignore[arg-type]
    history = jax.tree.map(lambda *chunks: np.concatenate(chunks), empty, *lane.history)
    return replace(_to_host(finish(lane.problem, lane.run)), history=history)


class _Solved:
    """Recent solutions, to start later settings from."""

    def __init__(self, problem: Problem) -> None:
        self.start = _to_host(problem.start)
        room = int(np.clip(_WARM_BYTES / (8 * _cells(problem)), 1, 1000))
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


def _cells(problem: Problem) -> int:
    return sum(block.size for block in problem.start.values())


def _batch_width(problem: Problem, solver: Solver) -> int:
    """How many settings to advance together, within the memory budget."""
    (n, d), cells = problem.data.X.shape, _cells(problem)
    if not (problem.is_quadratic and problem.data.gram.formed is not None):
        cells += n * max(cells // d, 1)  # XW
    scratch = 0 if problem.is_quadratic else min(n, d) ** 2  # a solver's own linear system
    affordable = int(_BATCH_BYTES / (8 * (20 * cells + 4 * scratch)))
    useful = solver.lanes or min(_CPU_CELLS // (cells + scratch), 8)
    return max(1, min(affordable, useful if jax.default_backend() == "cpu" else 1024))


def _first_chunk(problem: Problem, width: int) -> int:
    """A cautious number of steps, before any has been timed."""
    n, d = problem.data.X.shape
    work = width * n * (_cells(problem) + (0 if problem.is_quadratic else d * min(n, d)))
    return int(np.clip(1e10 / work, 1, _CHUNK_STEPS))


def _stack(trees: list[Any]) -> Any:
    return jax.tree.map(lambda *leaves: np.stack(leaves), *trees)


def _to_host(tree: Any) -> Any:
    return jax.tree.map(np.asarray, tree)
