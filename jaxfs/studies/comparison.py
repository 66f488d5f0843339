"""Comparing selectors over several data sets."""

import html
import os
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from sklearn.base import clone

from jaxfs import stats
from jaxfs.data import Dataset
from jaxfs.data.writing import PathLike
from jaxfs.inputs.parameters import check_choice, check_count, subset_size
from jaxfs.learners.names import make_learner
from jaxfs.metrics.tables import HEADLINE, HIGHER_IS_BETTER, METRICS
from jaxfs.studies.evaluation.evaluate import check_sizes, default_sizes, score_selector
from jaxfs.studies.evaluation.folds import Folds, as_dataset, folds
from jaxfs.studies.evaluation.imputation import count_missing
from jaxfs.studies.evaluation.refitting import chooses_size
from jaxfs.studies.running.runner import Study, run_study
from jaxfs.studies.storage import library_versions
from jaxfs.studies.tables import ScoreTable

_CELL = ("selector", "data", "seed", "fold")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The scores of several selectors on several data sets.

    Attributes:
        scores: Each metric, and the subset size `n_features`, over "selector", "data", "seed",
            "fold" and "step". Data sets differ in their folds and sizes, so NaN pads the ends.
            `error` holds the message of each cell that failed.
    """

    scores: xr.Dataset

    def __post_init__(self) -> None:
        if not (isinstance(self.scores, xr.Dataset) and set(_CELL) <= set(self.scores.dims)):
            raise ValueError("This is not a comparison: it must come from jaxfs.compare.")

    @property
    def metrics(self) -> tuple[str, ...]:
        """The names of the metrics. The first is the default of tables and plots."""
        kind = self.scores.attrs["target"]
        return tuple(dict.fromkeys([HEADLINE[kind], *METRICS[kind]]))

    @property
    def failures(self) -> pd.DataFrame:
        """The selector, data set, seed, fold and error of each cell that failed."""
        errors = self.scores.error.to_series()
        return errors[errors != ""].reset_index()

    def values(self, metric: str | None = None) -> xr.DataArray:
        """One metric. It is NaN wherever the selector failed on any fold of the data set."""
        metric = metric or self.metrics[0]
        check_choice("metric", metric, self.metrics)
        return self.scores[metric].where((self.scores.error == "").all(["seed", "fold"]))

    def table(self, metric: str | None = None) -> ScoreTable:
        """The mean ± the deviation of one metric over the sizes, folds and seeds, with ranks."""
        values = self.values(metric)
        higher = HIGHER_IS_BETTER[str(values.name)]
        dims = {"step": "subset sizes", "fold": "folds", "seed": "seeds"}
        over = " and ".join(word for dim, word in dims.items() if values.sizes[dim] > 1)
        caption = (
            f"{values.name} of {self.scores.attrs['learner']}, "
            f"{'higher' if higher else 'lower'} is better: "
            + (f"mean ± deviation over {over} (rank)." if over else "score (rank).")
        )
        if own := self.scores.attrs["own_size"]:
            caption += f" Scored on the set that it keeps: {', '.join(own)}."
        return ScoreTable.of(values, higher_is_better=higher, caption=caption)

    def mean_ranks(self) -> pd.DataFrame:
        """Each selector's mean rank under each metric."""
        return pd.DataFrame({metric: self.table(metric).mean_ranks for metric in self.metrics}).T

    def to_xarray(self) -> xr.Dataset:
        """The scores, as `save_result` writes them."""
        return self.scores

    def __repr__(self) -> str:
        ranks = self._all_ranks().to_string(float_format="{:.2f}".format)
        return "\n\n".join([repr(self.table()), ranks, *self._notes()])

    def _repr_html_(self) -> str:
        ranks = self._all_ranks().to_html(float_format="{:.2f}".format, border=0)
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self._notes())
        return self.table()._repr_html_() + (ranks + notes).replace("$", "<span>$</span>")

    def _all_ranks(self) -> pd.DataFrame:
        return self.mean_ranks().rename_axis(columns="Mean rank")

    def _notes(self) -> list[str]:
        """What failed; or else the test, which failures would make look significant."""
        means = self.table().mean.to_numpy()
        N, k = means.shape
        if (notes := _describe_failures(self.failures)) or N < 2 or k < 2:
            return notes
        return [
            f"On {self.metrics[0]}, Friedman's p = {stats.friedman(means).p_value:.3g}. "
            f"Mean ranks {stats.nemenyi(k, N):.2f} apart differ (Nemenyi, α = 0.05)."
        ]


def compare(
    selectors: Mapping[str, Any] | Sequence[Any],
    datasets: Any,
    *,
    learner: Any = None,
    sizes: Any = None,
    seeds: int | Iterable[int] = 1,
    cv: Any = None,
    scale: str | None = "minmax",
    directory: PathLike | None = None,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Comparison:
    """Evaluate every selector on every data set, on the same folds and subset sizes.

    A selector that fails on a data set ranks last there, with a warning.

    Args:
        selectors: A dict by name, or a list, which names them by their classes.
        datasets: A list, or a dict by name, of benchmarks' names, paths, `Dataset`s or pairs
            (X, Y). They must have the same kind of target.
        learner: As for `evaluate`.
        sizes: As for `evaluate`. By default they end at the largest `n_features_to_select` given.
        seeds: How many, or a list. Each shuffles the folds and is added to every `random_state`.
        cv: As for `evaluate`.
        scale: As for `evaluate`.
        directory: Where finished cells are kept, so that a second call resumes.
        n_jobs: How many local processes; −1 is one a core. By default, workers start only if the
            comparison proves long.
        scheduler: The address of a Dask scheduler, whose workers then do the work.
        progress: Whether long work shows a bar.
    """
    methods, sets, seeds = _name_selectors(selectors), _name_data(datasets), _check_seeds(seeds)
    own_size = [name for name, each in methods.items() if sizes is None and chooses_size(each)]
    cells, kinds = {}, {}
    for name, data in sets.items():
        try:
            steps = _sizes(sizes, methods.values(), data.X.shape[1])
            shuffles = {seed: folds(data, cv, seed, scale) for seed in seeds}
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from error
        for seed, parts in shuffles.items():
            parts.data = shuffles[seeds[0]].data  # one copy serves every seed
            kinds[parts.kind] = name
            if len(kinds) > 1:
                found = " and ".join(f"{where} has {kind}" for kind, where in kinds.items())
                raise ValueError(f"{found}, which share no metrics. Compare on each kind apart.")
            model = _offset_seeds(make_learner(learner, parts.kind), seed)
            for method, selector in methods.items():
                job = (_offset_seeds(selector, seed), None if method in own_size else steps, model)
                for fold in range(len(parts)):
                    cells[method, name, seed, fold] = partial(_score, parts[fold : fold + 1], *job)

    study = run_study(
        cells, directory=directory, n_jobs=n_jobs, scheduler=scheduler, progress=progress
    )
    if not study.results:
        (method, name, *_), message = next(iter(study.failures.items()))
        raise ValueError(f"Every cell failed. The first was {method} on {name}: {message}")
    (kind,) = kinds
    scores = _assemble(study, {"selector": list(methods), "data": list(sets), "seed": seeds}, kind)
    scores = scores.assign(n_imputed=("data", [count_missing(data) for data in sets.values()]))
    comparison = Comparison(
        scores.assign_attrs(
            target=kind,
            learner=" ".join(repr(make_learner(learner, kind)).split()),
            scale=scale or "none",
            selectors={name: " ".join(repr(each).split()) for name, each in methods.items()},
            own_size=own_size,
            versions=dict(library_versions()),
        )
    )
    for note in _describe_failures(comparison.failures):
        warnings.warn(note, RuntimeWarning, stacklevel=2)
    return comparison


def _score(parts: Folds, selector: Any, sizes: list[int] | None, learner: Any) -> xr.Dataset:
    scores = score_selector(parts[0], selector, sizes, learner)
    return scores.assign_coords(n_features=sizes or scores.n_selected.to_numpy())


def _assemble(study: Study[Any], axes: dict[str, list[Any]], kind: str) -> xr.Dataset:
    """Stack the cells, each named (selector, data, seed, fold)."""
    n_folds = 1 + max(name[-1] for name in (*study.results, *study.failures))
    n_steps = max(result.sizes["n_features"] for result in study.results.values())
    axes = axes | {"fold": list(range(n_folds))}
    shape = tuple(map(len, axes.values()))
    arrays = {name: np.full((*shape, n_steps), np.nan) for name in (*METRICS[kind], "n_features")}
    errors = np.full(shape, "", object)
    for cell, outcome in (study.results | study.failures).items():
        place = tuple(map(list.index, axes.values(), cell, strict=True))
        if isinstance(outcome, str):
            errors[place] = outcome
            continue
        for name, array in arrays.items():
            array[place][: outcome.sizes["n_features"]] = outcome[name].to_numpy()
    variables = {name: ((*_CELL, "step"), array) for name, array in arrays.items()}
    return xr.Dataset({**variables, "error": (_CELL, errors)}, axes)


def _describe_failures(failures: pd.DataFrame) -> list[str]:
    return [
        f"{name} failed on {', '.join(cells['data'].unique())}, and ranks last there. "
        + cells["error"].iloc[0]
        for name, cells in failures.groupby("selector", sort=False)
    ]


def _sizes(sizes: Any, selectors: Iterable[Any], d: int) -> list[int]:
    if sizes is not None:
        return check_sizes(sizes, d)
    requests = (getattr(selector, "n_features_to_select", None) for selector in selectors)
    asked = [subset_size(each, d) for each in requests if not isinstance(each, str | None)]
    return default_sizes(d, max(asked, default=None))


def _offset_seeds(estimator: Any, seed: int) -> Any:
    """An unfitted copy with the seed added to each `random_state`. None counts as 0."""
    states = {
        name: (value or 0) + seed
        for name, value in estimator.get_params().items()
        if name.endswith("random_state") and isinstance(value, int | np.integer | None)
    }
    return clone(estimator).set_params(**states)


def _check_seeds(seeds: Any) -> list[int]:
    if isinstance(seeds, str) or not isinstance(seeds, Iterable):
        return list(range(check_count("seeds", seeds)))
    checked = [check_count("Each seed", seed, 0, 2**31 - 1) for seed in seeds]
    if not checked or len(set(checked)) < len(checked):
        raise ValueError(f"seeds must be a count or a list of distinct seeds, not {checked}.")
    return checked


def _name_selectors(selectors: Any) -> dict[str, Any]:
    if not isinstance(selectors, Mapping):
        listed = list(selectors) if isinstance(selectors, list | tuple) else [selectors]
        selectors = _numbered([type(each).__name__ for each in listed], listed)
    if not selectors:
        raise ValueError("Give at least one selector.")
    for selector in selectors.values():
        if isinstance(selector, type) or not hasattr(selector, "get_support"):
            raise ValueError(
                f"Expected a selector, such as jaxfs.RMLFS(), not {selector!r}. "
                "Wrap an objective in jaxfs.ObjectiveSelector."
            )
    return _numbered(map(str, selectors), selectors.values())


def _name_data(datasets: Any) -> dict[str, Dataset]:
    """The data sets by name, without their paths: a cell depends on the values alone."""
    is_pair = isinstance(datasets, tuple) and any(hasattr(each, "shape") for each in datasets)
    if is_pair or isinstance(datasets, str | os.PathLike) or not isinstance(datasets, Iterable):
        datasets = [datasets]
    is_named = isinstance(datasets, Mapping)
    loaded = [as_dataset(each) for each in (datasets.values() if is_named else datasets)]
    if not loaded:
        raise ValueError("Give at least one data set.")
    names = map(str, datasets) if is_named else (data.name for data in loaded)
    return _numbered(names, (replace(data, files=(), origin=None) for data in loaded))


def _numbered(names: Iterable[str], values: Iterable[Any]) -> dict[str, Any]:
    """The values by name, where a repeated name becomes "name 2", "name 3" and so on."""
    named: dict[str, Any] = {}
    counts = Counter[str]()
    for name, value in zip(names, values, strict=True):
        label = name
        while label in named:
            counts[name] += 1
            label = f"{name} {counts[name] + 1}"
        named[label] = value
    return named
