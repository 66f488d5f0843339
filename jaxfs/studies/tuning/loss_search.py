"""Searching for the parameters with the least validation loss, by its gradient or over a grid."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import jax
import numpy as np
import xarray as xr

from jaxfs.data import Dataset
from jaxfs.inputs.limits import require_memory
from jaxfs.inputs.parameters import check_choice, check_number
from jaxfs.inputs.targets import target_kind
from jaxfs.objectives.parts import Term
from jaxfs.selectors.base import Selector, Setting
from jaxfs.selectors.custom import ObjectiveSelector
from jaxfs.selectors.rmlfs import RMLFS
from jaxfs.selectors.task import Task
from jaxfs.solvers.implicit import obstacle
from jaxfs.studies.evaluation.folds import split_rows
from jaxfs.studies.progress import track
from jaxfs.studies.sweeping import coordinate, grid_settings, group_settings
from jaxfs.studies.tuning.descent import Vector, descend
from jaxfs.studies.tuning.validation import Validation


def why_no_loss(selector: Selector) -> str | None:
    """Why the selector has no loss to measure on validation rows, if it has none."""
    if not isinstance(selector, RMLFS | ObjectiveSelector):
        return f"{type(selector).__name__} has no validation loss to differentiate."
    selector._check_parameters()
    objective = selector._objective()
    if "loss" not in objective.names or not isinstance(objective["loss"], Term):
        return "The objective has no term named `loss` to measure on validation rows."
    return None


class LossSearch:
    """The folds of a search. The loss is summed over them, and divided by their validation rows."""

    def __init__(
        self,
        selector: RMLFS | ObjectiveSelector,
        task: Task,
        data: Dataset,
        cv: Any,
        seed: int,
        progress: bool,
    ) -> None:
        self.selector, self.task, self.progress = selector, task, progress
        rows = np.arange(len(task.Y))
        splits = split_rows(data, target_kind(data.Y), cv, seed)
        self.splits = [(rows[train], rows[held]) for train, held in splits]
        if isinstance(cv, Integral):
            # Folds of one size share one compilation. The few rows left over always train.
            size = min(len(held) for _, held in self.splits)
            self.splits = [(np.setdiff1d(rows, held[:size]), held[:size]) for _, held in splits]
        if any(len(train) < 2 or len(held) < 1 for train, held in self.splits):
            raise ValueError("Each fold needs two training rows and a validation row. Change cv.")
        self.n_held = sum(len(held) for _, held in self.splits)

    @jax.enable_x64(True)
    def by_grid(self, axes: Mapping[str, Sequence[Any]]) -> xr.Dataset:
        """The loss at every combination."""
        shape = tuple(map(len, axes.values()))
        count = int(np.prod(shape, dtype=float))
        require_memory(1000 * count, f"A grid of {count:,} points")
        settings, total = grid_settings(axes), np.zeros(count)
        for setting in settings:
            self.selector._with(setting)._check_parameters()
        for split in track(self.splits, len(self.splits), "Tuning", self.progress):
            for changed, members in group_settings(self.selector, settings):
                places, batch = list(members), list(members.values())
                fold = Validation(changed, self.selector, self.task, split, batch)  # type: ignore[arg-type]
                for index, loss in fold.losses():
                    total[places[index]] += loss
        coords = {name: coordinate(values) for name, values in axes.items()}
        return self._record("grid", tuple(axes), total.reshape(shape), coords, 0)

    @jax.enable_x64(True)
    def by_gradient(self, over: Any, max_steps: int) -> tuple[list[Setting], xr.Dataset] | None:
        """The settings tried and their losses, or None if there is no gradient to follow."""
        bounds, own = self._bounds(over), self.selector.get_params()
        if not bounds:
            return [{}], self.by_grid({})
        largest = [{name: high for name, (_, high) in bounds.items()}]
        (n, d), count = self.task.matrix.shape, len(self.splits)
        cells = 3 * self.task.matrix.size + 3 * d * min(n, d, 8000)
        require_memory(8 * count * cells, f"Holding {count} folds of {n:,} rows by {d:,} features")
        folds = [
            Validation(self.selector, self.selector, self.task, s, largest) for s in self.splits
        ]
        ticks = iter(track(range(max_steps), max_steps, "Tuning", self.progress))

        def slope(setting: dict[str, float]) -> tuple[float, Vector]:
            next(ticks)
            losses, gradients = zip(*(fold.slope(setting) for fold in folds), strict=True)
            return sum(losses), np.sum(gradients, axis=0)

        reason = obstacle(folds[0].problem)
        try:
            tried = [] if reason else descend(slope, own, bounds, max_steps)
        finally:
            ticks.close()  # type: ignore[attr-defined]
        if not (reason or tried):
            reason = "The solver stops short of a smooth minimum, so there is no derivative."
        if reason and over is not None:
            raise ValueError(f"{reason} In place of over=, list the values to try, as for sweep.")
        if reason:
            return None
        settings, losses = zip(*tried, strict=True)
        coords = {name: ("step", [setting[name] for setting in settings]) for name in bounds}
        record = self._record("gradient", ("step",), np.array(losses), coords, len(tried))
        return list(settings), record

    def _bounds(self, over: Any) -> dict[str, tuple[float, float]]:
        objective, grid = self.selector._objective(), self.selector.default_grid()
        own = objective.hyperparameters
        if over is None:  # a weight of 0 is an ablation, and stays one
            over = [name for name in grid if name in objective.traced and own[name]]
        relative = {part.weight_name for part in objective.parts if getattr(part, "relative", 0)}
        bounds = {}
        for name in [over] if isinstance(over, str) else over:
            check_choice("Each name in over", name, objective.traced)
            if isinstance(over, Mapping):
                bounds[name] = _check_range(name, over[name])
            elif name in grid:
                high = 1.0 if name in relative else 100 * max(grid[name])
                bounds[name] = (
                    min(*grid[name], own[name] or np.inf, high) / 10,
                    max(high, own[name]),
                )
            else:
                raise ValueError(
                    f"{name} is no weight, so give its range: over={{{name!r}: (…, …)}}."
                )
        return bounds

    def _record(
        self, search: str, dims: tuple[str, ...], total: np.ndarray, coords: Any, adjoints: int
    ) -> xr.Dataset:
        count = len(self.splits)
        solves = {"n_solves": count * total.size, "n_adjoint_solves": count * adjoints}
        loss = (dims, total / self.n_held, {"better": "lower"})
        return xr.Dataset({"loss": loss}, coords, {"search": search, "n_folds": count, **solves})


def _check_range(name: str, given: Any) -> tuple[float, float]:
    if np.shape(given) != (2,):
        raise ValueError(f"The range of {name} must be a pair (low, high), not {given!r}.")
    low = check_number(f"The low end of {name}", given[0], 1e-100)
    return low, check_number(f"The high end of {name}", given[1], low)
