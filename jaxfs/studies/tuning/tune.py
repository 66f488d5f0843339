"""Choosing a selector's parameters on validation folds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr
from jaxtyping import ArrayLike
from sklearn.base import clone

from jaxfs.data import Dataset
from jaxfs.inputs.parameters import check_choice, check_count
from jaxfs.learners.names import make_learner, seeded
from jaxfs.metrics import HIGHER_IS_BETTER, METRICS
from jaxfs.metrics.tables import HEADLINE
from jaxfs.selectors.base import Selector
from jaxfs.studies.evaluation.evaluate import check_sizes, default_sizes
from jaxfs.studies.evaluation.folds import DEFAULT_FOLDS, Fold, folds
from jaxfs.studies.evaluation.refitting import chooses_size
from jaxfs.studies.evaluation.scoring import score_orders
from jaxfs.studies.progress import track
from jaxfs.studies.subsets import SIZE, sweep_subsets
from jaxfs.studies.sweeping import coordinate, grid_axes, grid_settings
from jaxfs.studies.tuning.loss_search import LossSearch, why_no_loss


def tune[Tuned: Selector](
    selector: Tuned,
    X: Any,
    Y: Any = None,
    /,
    *,
    over: str | Sequence[str] | Mapping[str, tuple[float, float]] | None = None,
    max_steps: int = 17,
    learner: Any = None,
    metric: str | None = None,
    sizes: Any = None,
    cv: Any = DEFAULT_FOLDS,
    seed: int = 0,
    categorical: ArrayLike | None = None,
    progress: bool = True,
    **grid: Any,
) -> Tuned:
    """Choose parameters on validation folds of these rows, then fit a copy on all of them.

    `RMLFS` and an `ObjectiveSelector` are judged by the term named `loss`, and by default follow
    its gradient. Given a grid, or where there is no derivative, every point of a grid is tried.
    Given a learner, a metric or sizes, or for any other selector, a learner judges the grid.

    Args:
        selector: Any jaxfs selector. It is left as it is.
        X: The features, as for `fit`. Pass training rows only.
        Y: The target.
        over: What the gradient search moves: names, or a (low, high) range for each name. By
            default the weights that are not 0, from a tenth of the default grid's least value to
            a hundred times its greatest.
        max_steps: The most settings that it tries. Each is a solve and an adjoint solve a fold.
        learner: As for `evaluate`.
        metric: By default "average_precision", "chebyshev" or "accuracy", to suit the target.
        sizes: The metric is the mean over these numbers of features. By default it is the number
            selected if that is set, tuned or the method's own choice, and else as for `evaluate`.
        cv: A number of shuffled folds, a scikit-learn splitter, or (training, validation) rows.
        seed: Seeds the folds, and any `random_state` that is None.
        categorical: As for `fit`.
        progress: Whether long work shows a bar.
        **grid: The values to try, as for `sweep`.

    Returns:
        The fitted copy, with `best_params_`, `best_score_`, and in `tuning_` an `xarray.Dataset`
        of the score at every setting tried.
    """
    axes = grid_axes(selector, grid)
    if Y is None:
        raise ValueError("Tuning needs a target Y to validate against. Without one, use sweep.")
    selector = seeded(selector, check_count("seed", seed, 0, 2**32 - 1))
    cv = DEFAULT_FOLDS if cv is None else cv
    task = clone(selector)._task(X, Y, categorical)
    data = Dataset.from_arrays(X, Y)
    if categorical is not None:
        data = replace(data, categorical=data.categorical | np.asarray(categorical))
    wants_learner = not (learner is None and metric is None and sizes is None) or SIZE in axes
    if over is not None and (grid or wants_learner):
        raise ValueError(
            "over= steers the gradient search, so it goes with no grid, learner, metric or sizes. "
            "List the values to try instead, as in gamma=[0.01, 0.1]."
        )
    if (reason := why_no_loss(selector)) and over is not None:
        raise ValueError(f"{reason} In place of over=, list the values to try, as for sweep.")

    found = None
    if reason or wants_learner:
        record = _by_learner(selector, data, axes, learner, metric, sizes, cv, seed, progress)
    else:
        search = LossSearch(selector, task, data, cv, seed, progress)  # type: ignore[arg-type]
        found = None if grid else search.by_gradient(over, check_count("max_steps", max_steps))
        record = search.by_grid(axes) if found is None else found[1]
    settings = grid_settings(axes) if found is None else found[0]

    ((name, scores),) = record.data_vars.items()
    if scores.isnull().all():
        raise ValueError(f"{name} is not finite at any setting. jaxfs.sweep shows how each fails.")
    values = scores.to_numpy().ravel()
    best = np.nanargmax(values) if scores.attrs["better"] == "higher" else np.nanargmin(values)
    tuned: Any = clone(selector).set_params(**settings[best]).fit(X, Y, categorical)
    tuned.best_params_, tuned.best_score_ = dict(settings[best]), float(values[best])
    tuned.tuning_ = record.assign_attrs(selector=type(selector).__name__, seed=seed)
    return tuned


def _by_learner(
    selector: Selector,
    data: Dataset,
    axes: Mapping[str, Sequence[Any]],
    learner: Any,
    metric: str | None,
    sizes: Any,
    cv: Any,
    seed: int,
    progress: bool,
) -> xr.Dataset:
    parts, d = folds(data, cv, seed), data.X.shape[1]
    learner = make_learner(learner, parts.kind, seed)
    metric = HEADLINE[parts.kind] if metric is None else metric
    check_choice("metric", metric, METRICS[parts.kind])
    if sizes is not None:
        sizes = check_sizes(sizes, d)
    elif not (SIZE in axes or chooses_size(selector) or selector.n_features_to_select):
        sizes = default_sizes(d)

    scores = []
    for fold in track(parts, len(parts), "Tuning", progress):
        rows = fold.train.features(), fold.train.Y
        subsets = sweep_subsets(selector, rows, fold.train.categorical, sizes, axes)
        scores.append(_score(fold, subsets, learner, metric).mean(axis=-1))
    better = {"better": "higher" if HIGHER_IS_BETTER[metric] else "lower"}
    attrs = {"search": "grid", "learner": repr(learner), "n_folds": len(parts)}
    return xr.Dataset(
        {metric: (tuple(axes), np.mean(scores, axis=0), better)},
        {name: coordinate(values) for name, values in axes.items()},
        attrs | ({} if sizes is None else {"sizes": sizes}),
    )


def _score(fold: Fold, subsets: xr.Dataset, learner: Any, metric: str) -> np.ndarray:
    """The metric for each point and size. A method that keeps no feature is scored on its best."""
    kept = np.maximum(subsets.kept.transpose(..., "n_features").to_numpy(), 1)
    orders = subsets.order.to_numpy().reshape(-1, subsets.sizes["rank"])
    sizes = kept.reshape(len(orders), -1)  # those that each order serves
    scores = np.full(sizes.shape, np.nan)
    for served in np.unique(sizes, axis=0):
        alike = (sizes == served).all(axis=1)
        scores[alike] = score_orders(fold, orders[alike], served.tolist(), learner)[metric]
    return scores.reshape(kept.shape)
