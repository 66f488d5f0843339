"""Gradient: autodiff agrees with finite differences, and a hand-derived one with autodiff."""

import jax
import numpy as np
from jaxtyping import Array, Float

from jaxfs.objectives.naming import hint
from jaxfs.objectives.problem import Blocks, Problem
from jaxfs.solvers.base import Solver
from jaxfs.solvers.multiplicative import Multiplicative
from jaxfs.studies.verification.trial import Trial, moved, norm
from jaxfs.studies.verification.verdicts import Check, failed, passed, undecided

_POINTS = 2
_STEPS = (1e-4, 1e-6, 1e-2, 1e-8)  # relative; the first that agrees is enough
_DIFFERENCE_TOL = 1e-5

Slopes = Float[np.ndarray, "parts cells"]


def check_gradient(trial: Trial) -> Check:
    """Test both at random points, away from every kink and ε, and one part at a time."""
    difference, derived, what = 0.0, 0.0, ""
    for _ in range(_POINTS):
        blocks = trial.scattered()
        slopes, claimed = jax.device_get(_gradients(trial.problem, trial.solver, blocks))
        errors = _difference_errors(trial, blocks, slopes)
        name = trial.problem.names[np.argmax(errors)]
        if np.isnan(errors).any():
            return undecided(f"{name!r} or its gradient is not finite at a random point.")
        if errors.max() > _DIFFERENCE_TOL:
            return failed(
                f"Autodiff and finite differences disagree on {name!r}. Look for a wrong custom "
                "derivative, a stop_gradient, or a Quadratic whose matrix is not symmetric.",
                trial.witness(None, errors.max()),
            )
        difference = max(difference, errors.max())

        for block, claim in _checked(claimed or {}, blocks).items():
            weighted = trial.weights[:, None] * slopes[block].reshape(len(trial.weights), -1)
            check = _compare(trial, block, np.ravel(claim), weighted)
            if not check.passed:
                return check
            derived, what = max(derived, check.measures["error"]), check.reason

    reason = f"Autodiff matches finite differences to {difference:.0e}."
    if not what:
        return passed(f"{reason} Nothing is derived by hand.", difference_error=difference)
    return passed(f"{what} {reason}", derived_error=derived, difference_error=difference)


@jax.jit
def _gradients(problem: Problem, solver: Solver, blocks: Blocks) -> tuple[Blocks, Blocks | None]:
    """Each part's gradient, stacked, and the hand-derived gradient."""

    def part(blocks: Blocks, name: str) -> Array:
        if name in problem.terms:
            return problem.term(name, blocks)
        return problem.penalties[name].value(blocks[problem.penalties[name].block])

    each = [jax.grad(part)(blocks, name) for name in problem.names]
    stacked = jax.tree.map(lambda *slopes: jax.numpy.stack(slopes), *each)
    return stacked, solver.derived_gradient(problem, blocks)


def _difference_errors(trial: Trial, blocks: Blocks, slopes: Blocks) -> Float[np.ndarray, " parts"]:
    """Each part's error along one random direction, relative to its typical slope."""
    direction = {name: x * trial.rng.normal(size=x.shape) for name, x in blocks.items()}
    count = len(trial.weights)
    products = np.hstack([(slopes[name] * v).reshape(count, -1) for name, v in direction.items()])
    slope, typical = products.sum(axis=1), np.linalg.norm(products, axis=1)
    errors = np.full(count, np.nan)
    for step in _STEPS:
        ahead, behind = (trial.evaluate(moved(blocks, direction, h)).parts for h in (step, -step))
        noise = 1e-14 * (abs(ahead) + abs(behind)) / step + 1e-100
        error = abs((ahead - behind) / (2 * step) - slope) / (typical + noise / _DIFFERENCE_TOL)
        # A step so short that rounding hides a wrong slope can clear only a part that is flat.
        is_blind = (noise > 1e-2 * typical) & ~np.isnan(errors)
        errors = np.where(is_blind, errors, np.fmin(errors, error))
        if errors.max() <= _DIFFERENCE_TOL:
            break
    return errors


def _checked(claimed: Blocks, blocks: Blocks) -> Blocks:
    for name, claim in claimed.items():
        if name not in blocks:
            raise ValueError(
                f"The gradient is given for {name!r}, but the blocks are {', '.join(blocks)}."
                f"{hint(name, blocks)}"
            )
        if np.shape(claim) != blocks[name].shape:
            raise ValueError(
                f"The gradient in {name} must have the shape of {name}, {blocks[name].shape}, "
                f"not {np.shape(claim)}."
            )
    return claimed


def _compare(trial: Trial, block: str, claim: Float[np.ndarray, " cells"], slopes: Slopes) -> Check:
    """A split may be any positive multiple of the gradient. A gradient may omit the penalty."""
    is_split = isinstance(trial.solver, Multiplicative) and trial.solver.gradient is None
    what = "The split" if is_split else "The hand-derived gradient"
    if not np.isfinite(claim).all():
        return failed(f"{what} in {block} is not finite.", trial.witness(None, np.inf))

    whole, sizes = slopes.sum(axis=0), np.linalg.norm(slopes, axis=1) + 1e-300
    # Fine enough to see a fault in the smallest part that counts, and coarser than any ε.
    allowed = min(1e-2 * sizes[sizes > 1e-5 * sizes.sum()].min(), 1e-3 * sizes.sum())
    if is_split:
        factor = claim @ whole / (whole @ whole + 1e-300)
        readings = {f"is {factor:.3g} times autodiff's gradient": claim / abs(factor or 1)}
    else:
        penalties = slopes[len(trial.problem.terms) :].sum(axis=0)
        readings = {"matches autodiff": claim, "matches autodiff on the terms": claim + penalties}
    reading = min(readings, key=lambda name: norm([readings[name] - whole]))
    error = norm([readings[reading] - whole])
    relative = error / (norm([whole]) + 1e-300)
    if error <= allowed:
        return passed(f"{what} {reading}, to {relative:.0e}.", error=relative)
    multiple = "a positive multiple of " * is_split
    return failed(
        f"{what} in {block} is not {multiple}autodiff's gradient."
        f"{_diagnosis(trial.problem.names, claim, slopes, allowed)}",
        trial.witness(None, relative),
    )


def _diagnosis(names: tuple[str, ...], claim: np.ndarray, slopes: Slopes, allowed: float) -> str:
    """The factor that the claim puts on each part, if wrong factors are all that is amiss."""
    sizes = np.linalg.norm(slopes, axis=1)
    (used,) = np.nonzero(sizes > 1e-8 * sizes.sum())
    units = (slopes[used] / sizes[used, None]).T
    factors = np.linalg.lstsq(units, claim)[0]
    if len(claim) <= len(used) or norm([units @ factors - claim]) > allowed:
        return " No factors on the parts explain it: look for a transpose, or a wrong matrix."
    found = zip(used, (factors / sizes[used]).round(3) + 0.0, strict=True)
    return f" It is the gradient of {' + '.join(f'{c:.3g}·{names[i]}' for i, c in found)}.".replace(
        "+ -", "− "
    )
