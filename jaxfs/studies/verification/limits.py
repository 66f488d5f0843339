"""Where a run is heading: to the lowest value in sight, or to a point short of it."""

from typing import NamedTuple

import jax
import numpy as np

from jaxfs.objectives.problem import Blocks, Point, Problem
from jaxfs.studies.verification.rivals import is_stationary
from jaxfs.studies.verification.trial import Trial, moved, norm
from jaxfs.studies.verification.verdicts import Check, failed, undecided

#: A gap below this, relative to the objective, is closed.
CLOSED = 1e-6
_NEAR = 1e-4  # and one below this counts as closed if it is still shrinking fast
_SHRINKING = 1.5  # by this factor, each time the number of steps doubles
_LOCKED = 1e4  # a run that would need this many times more steps at its present pace
_FEWEST_STEPS = 32  # to judge a pace by


class Lowest(NamedTuple):
    """The lowest point that a rival found, and whether it is stationary."""

    by: str
    point: Point
    value: float
    is_certain: bool


def lowest(trial: Trial) -> Lowest | None:
    finite = {name: t for name, t in trial.rivals.items() if np.isfinite(t.values[-1])}
    if not finite:
        return None
    name = min(finite, key=lambda name: finite[name].values[-1])
    is_certain = any(map(is_stationary, finite.values()))
    return Lowest(name, finite[name].run.point, finite[name].values[-1], is_certain)


def gap_to(trial: Trial, value: float) -> float:
    """How far the run ended above a value, relative to the objective."""
    return float(trial.trace.values[-1] - value - 1e-12 * trial.size) / trial.magnitude(trial.last)


def is_closing(trial: Trial, value: float) -> bool:
    """Whether the gap is small, and shrank fast in each of the last two doublings."""
    trace = trial.trace
    early, middle, last = trace.values[[trace.n_iter // 4, trace.n_iter // 2, -1]] - value
    is_fast = early >= _SHRINKING * middle and middle >= _SHRINKING * last
    return gap_to(trial, value) <= _NEAR and is_fast and trace.n_iter >= _FEWEST_STEPS


def is_locked(trial: Trial, value: float) -> bool:
    """Whether the run has come to rest above this value, as opposed to being slow."""
    trace = trial.trace
    if trace.n_iter < _FEWEST_STEPS:
        return is_stationary(trace)
    pace = np.ptp(trace.values[_late(trial) :])
    if pace <= 1e-13 * (trial.magnitude(trial.last) + trial.size):
        return not _is_escaping(trial)
    if trial.solver.forgets_start and not is_stationary(trace):
        return False  # its only fixed points are stationary, so while it moves it is on its way
    has_slowed = _LOCKED * pace < np.ptp(trace.values)
    return bool(has_slowed and _LOCKED * pace < trace.values[-1] - value) and not _is_escaping(
        trial
    )


def infeasible(trial: Trial) -> Check | None:
    """The verdict on a run that ended outside its constraints, where its value means nothing."""
    blocks, trace = trial.last.blocks, trial.trace
    distance = norm(moved(trial.project(blocks), blocks, -1)) / (norm(blocks) + 1e-300)
    if distance <= CLOSED:
        return None
    reason = f"The run ended outside the constraints, by {distance:.2g} of its size"
    is_still = np.ptp(trace.values[trace.n_iter // 2 :]) <= CLOSED * trial.magnitude(trial.last)
    if is_still and trace.n_iter >= _FEWEST_STEPS:
        return failed(f"{reason}.", trial.witness(trace.n_iter, distance))
    return undecided(f"{reason}, and has not settled.", distance=distance)


def _late(trial: Trial) -> int:
    """The iterate from which the pace is measured: halfway, or where a stalled run went idle."""
    return max(trial.trace.n_iter // 2, trial.trace.n_iter - int(trial.trace.run.idle or 1e18))


def _is_escaping(trial: Trial) -> bool:
    """Whether a tiny entry that ought to grow is growing.

    A multiplicative or reweighted update can rest for long while one comes back from near zero.
    """
    points, last = trial.trace.points, trial.last
    before = points[max(k for k in points if k <= 0.9 * trial.trace.n_iter)].blocks
    wanted = jax.device_get(_descend(trial.problem, last))
    return any(
        ((abs(x) > 1.01 * abs(before[name])) & (wanted[name] * np.sign(x) > 10 * abs(x))).any()
        for name, x in last.blocks.items()
    )


@jax.jit
def _descend(problem: Problem, point: Point) -> Blocks:
    steps = {name: 1 / metric for name, metric in problem.metric().items()}
    return problem.descend(point.blocks, point.gradient, steps)
