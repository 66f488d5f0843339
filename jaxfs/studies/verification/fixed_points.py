"""Telling a slow, wrong update from a slow, right one: only the right one stays at the solution."""

from collections.abc import Sequence

import numpy as np

from jaxfs.studies.verification import limits
from jaxfs.studies.verification.tracing import trace_all
from jaxfs.studies.verification.trial import Trial
from jaxfs.studies.verification.verdicts import Check, failed


def add_restarts(trials: Sequence[Trial]) -> None:
    """Where a run was too short to judge, run the same solver from a rival's stationary point."""
    solver, starts = trials[0].solver, {}
    for index, trial in enumerate(trials):
        lowest = limits.lowest(trial)
        if solver.descends and lowest and lowest.is_certain and _is_open(trial, lowest.value):
            starts[index] = lowest.point.blocks
    steps = max(trial.trace.n_iter for trial in trials)
    for index, trace in trace_all([t.problem for t in trials], solver, starts, steps).items():
        trials[index].restart = trace


def leaves_solution(trial: Trial) -> Check | None:
    """The failure of a descent method that climbs away from a stationary point.

    NaN is no failure here: an update need not be defined at the exact zeros of a solution.
    """
    if (trace := trial.restart) is None:
        return None
    first, last = trace.values[[0, -1]]
    rise = (last - first) / (trial.magnitude(trace.points[0]) + limits.CLOSED * trial.size)
    if not limits.CLOSED < rise < np.inf:
        return None
    return failed(
        f"The solution is no fixed point of the update: started there, it goes from "
        f"{trial.figure(first)} to {trial.figure(last)} in {trace.n_iter:,} steps.",
        trial.witness(trace.n_iter, rise),
    )


def _is_open(trial: Trial, value: float) -> bool:
    is_short = trial.gap_to(value) > limits.CLOSED
    return is_short and not (limits.is_closing(trial, value) or limits.is_locked(trial, value))
