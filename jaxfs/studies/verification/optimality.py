"""Optimality: the limit is the minimum, by a certificate or an independent solver."""

import jax
from jaxtyping import Scalar

from jaxfs.objectives.problem import Point, Problem
from jaxfs.solvers.base import Solver
from jaxfs.studies.verification import limits
from jaxfs.studies.verification.fixed_points import leaves_solution
from jaxfs.studies.verification.rivals import is_stationary
from jaxfs.studies.verification.trial import Trial
from jaxfs.studies.verification.verdicts import Check, failed, passed, skipped, undecided

_RESCALINGS = (0.5, 0.9, 0.99, 1.01, 1.1, 2.0)


def check_optimality(trial: Trial) -> Check:
    """Compare the last value with the solver's certified bound, or with the rivals' lowest."""
    bound = _bound(trial.problem, trial.solver, trial.last)
    if bound is None and not trial.problem.convex:
        return skipped(
            "The objective is not known to be convex, and the solver gives no certificate. "
            "Mark a convex term with jaxfs.convex."
        )
    if fault := trial.divergence or limits.infeasible(trial):
        return fault
    if bound is not None:
        return _against(trial, float(bound), "the certified bound is", is_certain=True)
    if is_stationary(trial.trace) and (fault := _rescaled(trial)):
        return fault
    if (lowest := limits.lowest(trial)) is None:
        return undecided("No other solver could solve the problem.")
    # For a convex problem any stationary point is a minimum.
    is_certain = lowest.is_certain or is_stationary(trial.trace)
    return _against(trial, lowest.value, f"{lowest.by} reaches", is_certain)


def _against(trial: Trial, value: float, source: str, is_certain: bool) -> Check:
    gap, last = trial.gap_to(value), trial.trace.values[-1]
    state = f"The run reaches {trial.figure(last)} and {source} {trial.figure(value)}"
    measures = {"gap": gap, "best": -value if trial.maximises else value}
    if gap < -limits.CLOSED and is_stationary(trial.trace) and trial.problem.convex:
        measures["best"] = -last if trial.maximises else last
        return passed(f"{state}. A stationary point of a convex problem is a minimum.", **measures)
    if gap <= limits.CLOSED:
        if is_certain:
            return passed(f"{state}.", **measures)
        return undecided(f"{state}, but neither is shown to be the minimum.", **measures)
    state += f", a gap of {gap:.1e}"
    if is_certain and limits.is_closing(trial, value):
        return passed(f"{state} that extrapolates to zero.", **measures)
    if limits.is_locked(trial, value):
        return failed(f"{state}.", trial.witness(trial.trace.n_iter, gap), **measures)
    slow = undecided(f"{state}. The run is still moving: raise max_iter.", **measures)
    return leaves_solution(trial) or slow


def _rescaled(trial: Trial) -> Check | None:
    """Try multiples of the limit. This needs no proximal operator, so it can expose a wrong one."""
    for factor in _RESCALINGS:
        blocks = trial.project({name: factor * x for name, x in trial.last.blocks.items()})
        value = trial.value(trial.evaluate(blocks))
        if (gap := trial.gap_to(value)) > limits.CLOSED:
            return failed(
                f"The limit times {factor:g} has a lower objective, {trial.figure(value)}. Either "
                "a penalty's shrink does not match its value, or a gradient is wrong.",
                trial.witness(trial.trace.n_iter, gap),
                gap=gap,
            )
    return None


@jax.jit
def _bound(problem: Problem, solver: Solver, point: Point) -> Scalar | None:
    return solver.bound(problem, point)
