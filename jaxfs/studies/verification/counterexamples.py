"""Searching small random problems for one on which a check fails."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from jaxtyping import Float

from jaxfs.inputs.parameters import check_choice, check_count
from jaxfs.objectives.objective import Objective
from jaxfs.selectors.base import Selector
from jaxfs.selectors.optimising import OptimisingSelector
from jaxfs.solvers.base import Solver
from jaxfs.studies.progress import track
from jaxfs.studies.sweeping import grid_axes
from jaxfs.studies.verification.report import Report
from jaxfs.studies.verification.verifying import as_selector, check_names, verify

#: (rows, features, labels), smallest first. They are few, as each compiles afresh.
_SHAPES = ((2, 2, 1), (3, 2, 2), (6, 3, 2), (12, 8, 3), (40, 20, 5))
_WEIGHTS = (0.01, 0.1, 1.0, 10.0)


@dataclass(frozen=True, eq=False, repr=False)
class Counterexample:
    """A problem on which a check fails. `verify(selector, X, Y, **setting)` gives the report."""

    X: Float[np.ndarray, "n d"]
    Y: np.ndarray | None
    setting: dict[str, Any]
    report: Report

    def __repr__(self) -> str:
        labels = None if self.Y is None else self.Y.tolist()
        return f"X = {self.X.tolist()}\nY = {labels}\nsetting = {self.setting}\n{self.report}"


def find_counterexample(
    selector: Selector | Objective | Callable[..., Any],
    check: str = "descent",
    *,
    solver: Solver | str | None = None,
    signed: bool = True,
    attempts: int = 20,
    max_iter: int = 500,
    seed: int = 0,
    progress: bool = True,
    **grid: Any,
) -> Counterexample | None:
    """The smallest problem found on which a check fails, or None.

    It tries five sizes, from 2×2 to 40×20, with small whole numbers in X, and stops at the first
    failure. A selector may refuse the smallest problems; they are passed over.

    Args:
        selector: As for `verify`. So are `solver` and `max_iter`.
        check: The name of the check to break.
        signed: Whether X may have negative entries.
        attempts: How many problems of each size to try.
        seed: Of the problems.
        progress: Whether long work shows a bar.
        **grid: Values for any of the selector's parameters, of which each problem draws one. A
            weight that is not given runs over 0.01, 0.1, 1 and 10.
    """
    selector = as_selector(selector)
    check_names([check])
    check_choice("signed", signed, (True, False))
    check_count("attempts", attempts)
    axes = _weights(selector) | (grid_axes(selector, grid) if grid else {})
    rng = np.random.default_rng(check_count("seed", seed, 0))
    fixed: dict[str, Any] = {"checks": [check], "max_iter": max_iter}
    fixed |= {"solver": solver} if solver else {}

    refusal: ValueError | None = None
    applied, reason = False, None
    problems = _problems(selector, signed, attempts, rng)
    for X, Y in track(problems, attempts * len(_SHAPES), "Searching", progress):
        setting = {name: values[rng.integers(len(values))] for name, values in axes.items()} | fixed
        try:
            report = verify(selector, X, Y, progress=False, **setting)
        except ValueError as error:
            refusal = error
            continue
        if report.failures:
            return Counterexample(X, Y, setting, report)
        found = report.checks.get(check)
        applied |= found is not None and found.applies
        reason = found.reason if found else f"It is not a check of {type(selector).__name__}."
    if refusal is not None and reason is None:
        raise refusal
    if not applied:
        raise ValueError(f"{check} applied to none of the problems. {reason}")
    return None


def _weights(selector: Selector) -> dict[str, Any]:
    if not isinstance(selector, OptimisingSelector):
        return {}
    parameters = selector.get_params()
    return {name: _WEIGHTS for name in selector._objective().weight_names if parameters.get(name)}


def _problems(
    selector: Selector, signed: bool, attempts: int, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray | None]]:
    for n, d, q in _SHAPES:
        for _ in range(attempts):
            X = _varied(lambda size: rng.integers(-3 * signed, 4, size), n, d)
            Y = _varied(lambda size: rng.integers(2, size=size), n, q)
            kinds = {"none": None, "classes": Y[:, 0].astype(int)}
            yield X, kinds.get(selector.target, Y)


def _varied(draw: Callable[[Any], np.ndarray], n: int, d: int) -> Float[np.ndarray, "n d"]:
    """Random columns, none of them constant: that would change the shape, and so recompile."""
    columns = draw((n, d))
    while (constant := np.ptp(columns, axis=0) == 0).any():
        columns[:, constant] = draw((n, constant.sum()))
    return columns.astype(float)
