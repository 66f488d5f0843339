"""Running every cell of a design, and gathering them into one result."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from jaxfs.baselines import Random
from jaxfs.data import Dataset, load
from jaxfs.studies.evaluation.folds import folds
from jaxfs.studies.reproduction.design import Design, Method
from jaxfs.studies.reproduction.protocols import run_cell
from jaxfs.studies.running.runner import run_study

_OWN = ["grid_score", "grid_size", "history"]
_DECIMALS = 7  # more would only enlarge the file

Key = tuple[str, str, int]


def run_design(design: Design, read: Callable[[str], Dataset] = load, **running: Any) -> xr.Dataset:
    """Run an experiment under both protocols. A cell that fails is NaN, and is listed.

    Args:
        design: The experiment.
        read: Gives a data set by its name.
        **running: As for `run_study`.

    Returns:
        Over "data", "selector" and "run" (a fold, or a draw of a random order): the test `score` of
        each protocol, learner, metric and step; the `choice` of setting behind it; `n_features`;
        the `subset` that `fair` chose; and if sizes are chosen, their `validation` scores. For the
        paper's own method: `grid_score` and `grid_size` at every setting, and its `history`.
    """
    cells: dict[Key, Any] = {}
    for name in design.datasets:  # in this order, cells of one shape share compiled programs
        data = read(name)
        sizes = None if design.sizes is None else design.sizes(data.X.shape[1])
        splits, rules = list(folds(data, design.cv)), design.rules(data)
        for place, (label, method) in enumerate(design.methods(data).items()):
            for run, fold in enumerate(splits * method.draws):
                arguments = fold, _drawn(method, run), rules, sizes
                cells[name, label, run] = partial(run_cell, *arguments, is_own=place == 0)
    study = run_study(cells, **running)
    failures = [f"{key[1]} on {key[0]}: {error}" for key, error in study.failures.items()]
    if not study.results:
        raise ValueError(f"Every cell failed. {failures[0]}")

    names = {"data": design.datasets, "selector": dict.fromkeys(label for _, label, _ in cells)}
    result = _gather(study.results, {dim: list(values) for dim, values in names.items()})
    return result.assign_attrs(
        cut=design.cut,
        learner_cuts={name: learner.cut for name, learner in rules.learners.items()},
        failures=list(dict.fromkeys(failures)),
        seed=0,
    )


def _drawn(method: Method, run: int) -> Method:
    is_random = isinstance(method.selector, Random)
    return replace(method, selector=Random(random_state=run)) if is_random else method


def _gather(cells: Mapping[Key, xr.Dataset], names: Mapping[str, list[str]]) -> xr.Dataset:
    shared = {key: cell.drop_vars(_OWN, errors="ignore") for key, cell in cells.items()}
    for key, cell in shared.items():
        used = {dim for variable in cell.values() for dim in variable.dims}
        shared[key] = cell.drop_dims(set(cell.dims) - used)
    own = {(key[0], key[2]): cell[_OWN] for key, cell in cells.items() if _OWN[0] in cell}
    parts = [_stack(shared, ("data", "selector", "run"))]
    parts += [_stack(own, ("data", "run"))] if own else []
    result = xr.merge(parts, join="outer", compat="no_conflicts").reindex(names)
    result["choice"] = result.choice.fillna("").astype(str)
    numbers = [name for name in result if result[name].dtype == np.float64]
    return result.assign({name: result[name].round(_DECIMALS) for name in numbers})


def _stack(cells: Mapping[Any, xr.Dataset], dims: tuple[str, ...]) -> xr.Dataset:
    """Join along one new dimension for each part of the keys, with NaN for what is missing."""
    if not dims:
        return cells[()]
    groups: dict[Any, dict[Any, xr.Dataset]] = {}
    for (first, *rest), cell in cells.items():
        groups.setdefault(first, {})[tuple(rest)] = cell
    parts = [_stack(group, dims[1:]).expand_dims({dims[0]: [key]}) for key, group in groups.items()]
    return xr.concat(parts, dims[0], data_vars="all", join="outer")
