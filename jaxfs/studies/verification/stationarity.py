"""Stationarity: the limit satisfies the first-order conditions."""

from jaxfs.studies.verification import limits
from jaxfs.studies.verification.fixed_points import leaves_solution
from jaxfs.studies.verification.rivals import is_stationary
from jaxfs.studies.verification.trial import Trial
from jaxfs.studies.verification.verdicts import Check, failed, passed, undecided


def check_stationarity(trial: Trial) -> Check:
    """Pass on a small residual. Fail only a run that cannot arrive where another solver does."""
    if fault := trial.divergence or limits.infeasible(trial):
        return fault
    steps, residual = trial.trace.n_iter, trial.trace.residuals[-1]
    state = f"The optimality residual is {residual:.1e} after {steps:,} steps"
    if is_stationary(trial.trace):
        return passed(f"{state}.", residual=residual)

    if (lowest := limits.lowest(trial)) is None:
        return undecided(f"{state}, and no other solver can carry on.", residual=residual)
    gap = trial.gap_to(lowest.value)
    measures = {"residual": residual, "gap": gap}
    is_closed = abs(gap) <= limits.CLOSED
    # Without convexity the value may close on an infimum that no point attains.
    is_closing = trial.problem.convex and gap > 0 and limits.is_closing(trial, lowest.value)
    if lowest.is_certain and (is_closed or is_closing):
        near = f"the objective is within {abs(gap):.0e} of that at a stationary point"
        return passed(f"{state}, and {near}{'' if is_closed else ', and closing'}.", **measures)
    if gap <= limits.CLOSED:
        return undecided(
            f"{state}, yet no other solver does better. A term may have a kink here.", **measures
        )

    ours, theirs = trial.figure(trial.trace.values[-1]), trial.figure(lowest.value)
    if limits.is_locked(trial, lowest.value):
        return failed(
            f"The run is locked at {ours}, which is not stationary: the optimality residual is "
            f"{residual:.1e}, and {lowest.by} reaches {theirs}.",
            trial.witness(steps, residual),
            **measures,
        )
    slow = undecided(f"{state}, and the run is still moving. Raise max_iter.", **measures)
    return leaves_solution(trial) or slow
