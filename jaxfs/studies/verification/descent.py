"""Descent: no step raises the objective."""

import numpy as np

from jaxfs.studies.verification.trial import Trial
from jaxfs.studies.verification.verdicts import Check, failed, passed, skipped


def check_descent(trial: Trial) -> Check:
    """Compare each step's objective with the one before. The witness is the first rise."""
    trace = trial.trace
    if not trial.solver.descends:
        return trial.divergence or skipped("This solver does not claim to descend at every step.")

    magnitudes = abs(trace.parts).sum(axis=1)[:-1]
    rises = np.diff(trace.values)
    (steps,) = np.nonzero(rises > trial.slack(magnitudes))
    rose = "fell" if trial.maximises else "rose"
    if len(steps):
        first = steps[0]
        before, after = map(trial.figure, trace.values[first : first + 2])
        ending = f" {trial.divergence.reason}" if trial.divergence else ""
        return failed(
            f"The objective {rose} in {len(steps):,} of {trace.n_iter:,} steps, first from "
            f"{before} to {after}.{ending}",
            trial.witness(first + 1, rises[first] / magnitudes[first]),
            n_rises=len(steps),
            largest_rise=rises[steps].max(),
        )
    if trial.divergence:
        return trial.divergence
    if trace.n_iter == 0:
        return skipped("The start is already the solution, so no step was taken.")
    before, after = map(trial.figure, trace.values[[0, -1]])
    return passed(
        f"The objective never {rose} in {trace.n_iter:,} steps, from {before} to {after}.",
        largest_rise=rises.max(),
    )
