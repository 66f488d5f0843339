"""Majorisation: the proof's auxiliary function touches the objective, bounds it, and is lowered."""

from collections.abc import Iterator

import jax
import numpy as np
from jaxtyping import Scalar

from jaxfs.objectives.problem import Blocks, Point, Problem
from jaxfs.solvers.base import Solver
from jaxfs.studies.verification.trial import Trial, moved, norm
from jaxfs.studies.verification.verdicts import Check, failed, passed, skipped, undecided

_ANCHORS = 4
_POWER_STEPS = 12
_SLACK = 100  # times a step's: an ε moves an auxiliary function more than it moves the objective


def check_majorisation(trial: Trial) -> Check:
    """At some iterates A: G(A, A) = f(A), G(W, A) ≥ f(W) around A, and G(next, A) ≤ f(A)."""
    points = trial.trace.points
    if _majorise(trial.problem, trial.solver, points[0].blocks, points[0].blocks) is None:
        return skipped("The solver has no auxiliary function. An update rule takes majoriser=.")

    finite = {k: point for k, point in points.items() if np.isfinite(trial.value(point))}
    usable = [k for k in finite if k + 1 in finite] or list(finite)
    if not usable:
        return undecided("The objective is not finite at the start.")
    chosen = sorted({usable[round(i)] for i in np.linspace(0, len(usable) - 1, _ANCHORS)})
    stiffest, count = _stiffest(trial), 0
    for k in chosen:
        anchor, following = finite[k], finite.get(k + 1)
        if fault := _touches(trial, k, anchor, following):
            return fault
        for blocks in _around(trial, anchor, following, stiffest):
            if (bound := _bound(trial, blocks, anchor)) == np.inf:
                continue
            point = trial.evaluate(blocks)
            value = trial.value(point)
            if _exceeds(trial, value, bound, anchor, point):
                return failed(
                    f"The auxiliary function is no upper bound: near iterate {k:,} it is "
                    f"{bound:.8g} where the objective is {value:.8g}.",
                    trial.witness(k, (value - bound) / trial.magnitude(point)),
                )
            count += bool(np.isfinite(bound))
    lowered = " The update never raises it." * trial.solver.lowers_majoriser
    return passed(
        f"The auxiliary function touches the objective at {len(chosen)} iterates, and bounds it at "
        f"{count} points around them.{lowered}"
    )


def _touches(trial: Trial, k: int, anchor: Point, following: Point | None) -> Check | None:
    value, touch = trial.value(anchor), _bound(trial, anchor.blocks, anchor)
    magnitude = trial.magnitude(anchor)
    if np.isnan(touch) or _exceeds(trial, abs(touch - value), 0, anchor):
        return failed(
            f"The auxiliary function does not touch the objective: at iterate {k:,} it is "
            f"{touch:.8g}, and the objective {value:.8g}.",
            trial.witness(k, np.nan_to_num(abs(touch - value) / magnitude, nan=np.inf)),
        )
    if following is not None and trial.solver.lowers_majoriser:
        after = _bound(trial, following.blocks, anchor)
        if _exceeds(trial, after, touch, anchor):
            return failed(
                f"The update raises the auxiliary function, from {touch:.8g} to {after:.8g}.",
                trial.witness(k + 1, (after - touch) / magnitude),
            )
    return None


def _exceeds(trial: Trial, larger: float, smaller: float, *points: Point) -> bool:
    return larger - smaller > _SLACK * trial.slack(max(map(trial.magnitude, points)))


def _around(
    trial: Trial, anchor: Point, following: Point | None, stiffest: Blocks
) -> Iterator[Blocks]:
    """Allowed points on both sides: along the step, the stiffest direction, and random ones."""
    at = anchor.blocks
    directions = [{name: x * trial.rng.uniform(-1, 1, x.shape) for name, x in at.items()}, at]
    directions.append({name: x * (norm(at) or 1) for name, x in stiffest.items()})
    if following is not None:
        yield following.blocks
        directions.append(moved(following.blocks, at, -1))
    for direction in directions:
        for length in (0.9, -0.9, float(trial.rng.choice([0.03, -0.03]))):
            yield trial.project(moved(at, direction, length))


def _stiffest(trial: Trial) -> Blocks:
    """About the direction in which the terms curve most at the start, by the power method."""
    start, direction = trial.trace.points[0], trial.scattered()
    reach = 1e-4 * norm(direction)
    for _ in range(_POWER_STEPS):
        ahead = trial.evaluate(moved(start.blocks, direction, reach / norm(direction)))
        bend = moved(ahead.gradient, start.gradient, -1)
        if not 0 < norm(bend) < np.inf:
            break
        direction = bend
    return {name: x / norm(direction) for name, x in direction.items()}


def _bound(trial: Trial, blocks: Blocks, anchor: Point) -> float:
    return float(_majorise(trial.problem, trial.solver, blocks, anchor.blocks))


@jax.jit
def _majorise(problem: Problem, solver: Solver, blocks: Blocks, anchor: Blocks) -> Scalar | None:
    value = solver.majorise(problem, blocks, anchor)
    if value is not None and np.shape(value) != ():
        raise ValueError(f"A majoriser must return a scalar, not shape {np.shape(value)}. Sum it.")
    return value
