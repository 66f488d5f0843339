"""Rate: how fast the run converges, and whether proximal gradient keeps to its bounds."""

import numpy as np

from jaxfs.solvers.proximal import ProximalGradient
from jaxfs.studies.verification import limits
from jaxfs.studies.verification.trial import Trial, moved, norm
from jaxfs.studies.verification.verdicts import Check, failed, passed, skipped


def check_rate(trial: Trial) -> Check:
    """For a convex f and a step t ≤ 1/L, with R = ‖W₀ − W*‖ (Beck and Teboulle, 2009):

    f(Wₖ) − f(W*) ≤ R²/(2tk) without acceleration, and ≤ 2R²/(t(k + 1)²) with it.

    Both hold for any W*, so an inexact minimiser raises no false alarm.
    """
    solver, trace, lowest = trial.solver, trial.trace, limits.lowest(trial)
    observed, measures = _observed(trial, lowest)
    is_textbook = type(solver) is ProximalGradient and solver.step_size is not None
    if not (is_textbook and trial.problem.convex and trace.n_iter > 0):
        return skipped(f"{observed}No bound is claimed.", **measures)
    if trial.divergence:
        return trial.divergence

    assert isinstance(solver, ProximalGradient)
    best = lowest.point if lowest and lowest.value < trace.values[-1] else trial.last
    squared = norm(moved(trace.points[0].blocks, best.blocks, -1)) ** 2 / solver.step_size  # type: ignore[operator]
    k = np.arange(1, trace.n_iter + 1)
    bounds = 2 * squared / (k + 1) ** 2 if solver.accelerated else squared / (2 * k)
    name = "O(1/k²)" if solver.accelerated else "O(1/k)"
    gaps, magnitude = trace.values[1:] - trial.value(best), trial.magnitude(best)
    slack = trial.slack(magnitude)
    if (broken := np.flatnonzero(gaps > bounds + slack)).size:
        first = int(broken[0])
        return failed(
            f"The gap is {gaps[first]:.3g}, above the {name} bound of {bounds[first]:.3g}. "
            "The bound needs a step of at most 1/L.",
            trial.witness(first + 1, (gaps[first] - bounds[first]) / magnitude),
            **measures,
        )
    share = (gaps / (bounds + slack)).max()
    reason = f"The gap is never above {share:.2g} of the {name} bound. {observed}"
    return passed(reason.strip(), share_of_bound=share, **measures)


def _observed(trial: Trial, lowest: limits.Lowest | None) -> tuple[str, dict[str, float]]:
    """Fit cᵏ and k⁻ᵖ to the gap, or to the residual if the limit's value is not known."""
    trace, what = trial.trace, "gap"
    if trial.divergence or limits.infeasible(trial):
        return "", {}
    if lowest is not None and lowest.is_certain:
        errors = (trace.values - min(lowest.value, trace.values.min())) / trial.magnitude(
            trial.last
        )
    else:
        errors, what = trace.residuals, "residual"
    errors = np.minimum.accumulate(errors)
    end = int((errors > 1e-11).sum())
    if end < 8:
        return "", {}
    k = np.arange(max(end // 8, 1), end)
    logs = np.log(errors[k])
    if logs[0] - logs[-1] < 0.1:
        return f"The {what} has stopped falling. ", {}
    (linear, _), (misfit,), *_ = np.polyfit(k, logs, 1, full=True)
    (power, _), (other,), *_ = np.polyfit(np.log(k), logs, 1, full=True)
    if misfit <= other:
        factor = np.exp(linear)
        return f"The {what} falls linearly, by {1 - factor:.2g} of itself a step. ", {
            "factor": factor
        }
    return f"The {what} falls like 1/k^{-power:.1f}. ", {"exponent": -power}
