"""Where a run is heading: to the lowest value in sight, or to a point short of it."""

from typing import NamedTuple

import numpy as np

from jaxfs.objectives.problem import Point
from jaxfs.studies.verification.rivals import FAR, is_stationary
from jaxfs.studies.verification.tracing import is_escaping
from jaxfs.studies.verification.trial import Trial, moved, norm
from jaxfs.studies.verification.verdicts import Check, failed, undecided

#: A gap below this, relative to the objective, is closed.
CLOSED = 1e-6
_SHRINKING = 1.5  # the least factor by which a closing gap falls as the number of steps doubles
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


def is_closing(trial: Trial, value: float) -> bool:
    """Whether the gap is small and shrinking fast, and extrapolates to zero.

    The falls over the last two doublings of the steps are continued as a geometric series, which
    is exact for a gap like 1/kᵖ.
    """
    trace = trial.trace
    if trace.n_iter < _FEWEST_STEPS or trial.gap_to(value) > FAR:
        return False
    early, middle, last = trace.values[[trace.n_iter // 4, trace.n_iter // 2, -1]] - value
    if not (early >= _SHRINKING * middle and middle >= _SHRINKING * last):
        return False
    ratio = (middle - last) / (early - middle)
    return bool(ratio < 1 and (middle - last) * ratio / (1 - ratio) >= 0.9 * last)


def is_locked(trial: Trial, value: float) -> bool:
    """Whether the run has come to rest above this value, as opposed to being slow."""
    trace = trial.trace
    if not trace.is_running:
        return True
    # Where every fixed point is stationary, a run that moves at all is on its way.
    if trace.n_iter < _FEWEST_STEPS or trial.solver.forgets_start:
        return False
    pace = np.ptp(trace.values[trace.n_iter // 2 :])
    travelled, left = np.ptp(trace.values), trace.values[-1] - value
    return bool(_LOCKED * pace <= min(travelled, left)) and not is_escaping(trial.problem, trace)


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
