"""Fitting a selector at every point of a grid."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import jax
import numpy as np
import xarray as xr
from jaxtyping import ArrayLike
from sklearn.base import clone

from jaxfs.inputs.limits import require_memory
from jaxfs.objectives.naming import hint
from jaxfs.selectors.base import Selector, Setting
from jaxfs.selectors.task import Ranking, Task
from jaxfs.studies.progress import track


def sweep(
    selector: Selector,
    X: Any,
    Y: Any = None,
    /,
    *,
    categorical: ArrayLike | None = None,
    progress: bool = True,
    **grid: Any,
) -> xr.Dataset:
    """Fit a selector at every combination of the given parameter values.

    Numeric hyperparameters are batched under one compilation, and share the work that does not
    depend on them. The others, such as a neighbour count, are looped over. A point that fails does
    so alone; if all fail, the first error is raised.

    Args:
        selector: Any jaxfs selector. It is left as it is.
        X: The features, as for `fit`.
        Y: The target.
        categorical: As for `fit`.
        progress: Whether long work shows a bar.
        **grid: A list of values for each parameter to vary. With none, `selector.default_grid()`.

    Returns:
        One dimension for each parameter. `scores` adds the dimension "feature", and `order` (column
        indices, best first) adds "rank". `n_selected`, `objective`, `residual`, `n_iter`, `status`
        and `error` have one value a point. A method that does not optimise has the status "done".
        A failed point is "not_finite" or "failed", with NaN scores and an order of −1.
    """
    axes = grid_axes(selector, grid)
    selector = clone(selector)
    task = selector._task(X, Y, categorical)
    shape = tuple(map(len, axes.values()))
    count, d = int(np.prod(shape, dtype=float)), task.n_features
    require_memory(count * (16 * d + 1000), f"A sweep of {count:,} points over {d:,} features")

    results = _Results(count, d)
    with jax.enable_x64(True):
        outcomes = rank_settings(selector, task, grid_settings(axes))
        for position, outcome in track(outcomes, count, "Sweeping", progress):
            results.add(position, outcome)
    if results.first_error is not None and (results.points["status"] == "failed").all():
        raise results.first_error

    dims = tuple(axes)
    points = {name: (dims, values.reshape(shape)) for name, values in results.finished().items()}
    names = getattr(selector, "feature_names_in_", None)
    return xr.Dataset(
        {
            "scores": ((*dims, "feature"), results.scores.reshape(*shape, d)),
            "order": ((*dims, "rank"), results.order.reshape(*shape, d)),
            **points,
        },
        coords={
            **{name: coordinate(values) for name, values in axes.items()},
            "feature": np.arange(d) if names is None else names.astype(str),
            "rank": np.arange(1, d + 1),
        },
        attrs={"selector": type(selector).__name__, **_plain_parameters(selector, axes)},
    )


def _plain_parameters(selector: Selector, swept: Collection[str]) -> dict[str, Any]:
    """The parameters that were held fixed and are numbers or text, the seed among them."""
    parameters = selector.get_params().items()
    return {k: v for k, v in parameters if k not in swept and isinstance(v, int | float | str)}


def grid_axes(selector: Selector, grid: Mapping[str, Any]) -> dict[str, list[Any]]:
    """The checked values of each parameter. A lone value is a list of one."""
    if not isinstance(selector, Selector):
        raise ValueError(
            f"Expected a jaxfs selector, such as jaxfs.RMLFS(), not {selector!r}. "
            "Wrap an objective in jaxfs.ObjectiveSelector."
        )
    known, axes = selector.get_params(), {}
    for name, values in (grid or selector.default_grid()).items():
        if name not in known:
            raise ValueError(
                f"{type(selector).__name__} has no parameter {name!r}; it has "
                f"{', '.join(known)}.{hint(name, known)}"
            )
        values = np.asarray(values).tolist() if hasattr(values, "__array__") else values
        is_list = isinstance(values, Iterable) and not isinstance(values, str)
        axes[name] = list(values) if is_list else [values]
        if not axes[name]:
            raise ValueError(f"{name} needs at least one value.")
    return axes


def grid_settings(axes: Mapping[str, Sequence[Any]]) -> list[Setting]:
    """Every combination, the last parameter varying fastest."""
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def coordinate(values: Sequence[Any]) -> np.ndarray:
    """A parameter's values as labels: numbers stay numbers, and anything else is its text."""
    if all(isinstance(value, int | float | np.number | np.bool_) for value in values):
        return np.array(values)
    return np.array([str(value) for value in values])


def group_settings(
    selector: Selector, settings: Sequence[Setting]
) -> Iterator[tuple[Selector, dict[int, Setting]]]:
    """Split settings into batches: a selector, and by position the batched parameters' values."""
    batched = set(selector._batched())
    groups: dict[Any, dict[int, Setting]] = defaultdict(dict)
    for position, setting in enumerate(settings):
        # Values need not be hashable, and a grid repeats the same objects.
        key = tuple((name, id(value)) for name, value in setting.items() if name not in batched)
        groups[key][position] = {name: setting[name] for name in setting if name in batched}
    for members in groups.values():
        yield selector._with(settings[next(iter(members))]), members


def rank_settings(
    selector: Selector, task: Task, settings: Sequence[Setting]
) -> Iterator[tuple[int, Ranking | Exception]]:
    """Yield (position, a ranking of the user's columns or the error) for each setting.

    Float64 must be enabled.
    """
    valid: list[tuple[int, Selector]] = []
    for position, setting in enumerate(settings):
        try:
            changed = selector._with(setting)
            changed._check_parameters()
            changed._size(task)
            valid.append((position, changed))
        except ValueError as error:
            yield position, error

    for first, pending in group_settings(selector, [settings[position] for position, _ in valid]):
        places = list(pending)
        try:
            for index, ranking in first._rank_all(task, list(pending.values())):
                del pending[places[index]]
                position, changed = valid[places[index]]
                yield position, changed._settle(task, ranking)
        except (ValueError, ArithmeticError) as error:
            if len(pending) == len(places) == 1 or not pending:
                yield from ((valid[place][0], error) for place in pending)
                continue
            for place in pending:  # one by one, to find which of them are at fault
                ((_, outcome),) = rank_settings(valid[place][1], task, [{}])
                yield valid[place][0], outcome


class _Results:
    """The outcomes of a sweep, in flat arrays."""

    def __init__(self, count: int, d: int) -> None:
        self.scores = np.full((count, d), np.nan)
        self.order = np.full((count, d), -1)
        blank = {"n_selected": 0, "objective": np.nan, "residual": np.nan, "n_iter": 0}
        self.points = {name: np.full(count, value) for name, value in blank.items()}
        self.points["status"] = np.full(count, "done", object)
        self.points["error"] = np.full(count, "", object)
        self.first_error: Exception | None = None

    def add(self, position: int, outcome: Ranking | Exception) -> None:
        if isinstance(outcome, Exception):
            self.first_error = self.first_error or outcome
            self.points["status"][position], self.points["error"][position] = "failed", str(outcome)
            return
        for name in ("objective", "residual", "n_iter", "status"):
            if f"{name}_" in outcome.attributes:
                self.points[name][position] = outcome.attributes[f"{name}_"]
        if self.points["status"][position] == "not_finite" or np.isnan(outcome.scores).any():
            self.points["status"][position] = "not_finite"
            return
        self.scores[position], self.order[position] = outcome.scores, outcome.best_first
        self.points["n_selected"][position] = outcome.n_selected

    def finished(self) -> dict[str, np.ndarray]:
        return {name: v.astype(str) if v.dtype == object else v for name, v in self.points.items()}
