"""Scoring a selection by how well a learner predicts held-out rows from it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from jaxfs.inputs.parameters import subset_size
from jaxfs.learners.names import make_learner, seeded
from jaxfs.metrics import HIGHER_IS_BETTER
from jaxfs.metrics.tables import check_metrics
from jaxfs.studies.evaluation.folds import Fold, Folds, folds
from jaxfs.studies.evaluation.refitting import chooses_size, kept_set, orders_for
from jaxfs.studies.evaluation.scoring import score_orders
from jaxfs.studies.progress import track

_STEPS = 20  # sizes scored by default


def evaluate(
    selection: Any,
    data: Any,
    *,
    learner: Any = None,
    sizes: Any = None,
    metrics: str | Sequence[str] | None = None,
    scale: str | None = "minmax",
    cv: Any = None,
    seed: int = 0,
    per_fold: bool = False,
    progress: bool = True,
) -> xr.Dataset:
    """Train a learner on the best features, and measure its predictions of held-out rows.

    Imputation, selection, scaling and the learner see only each fold's training rows.

    Args:
        selection: A selector, which is copied and fitted in each fold. Or, on a standard split,
            an order (column indices, best first) or a sweep made from the training rows.
        data: A `Dataset`, a benchmark's name, a path, or a pair (X, Y).
        learner: A name in `jaxfs.learners.LEARNERS`, or any scikit-learn estimator. The default
            is "mlknn" for labels, "aaknn" for distributions and "3nn" for classes.
        sizes: How many features to keep, as counts or fractions. The default is twenty steps up
            to the number selected; see `default_sizes`. A selector that chooses its own number,
            such as FSSRS, is by default scored on the set that it keeps.
        metrics: One or more names from `jaxfs.metrics.METRICS`. The default is all that suit.
        scale: "minmax", "standard" or None, for the learner. Selectors get the columns unscaled.
        cv: None for the standard split, or five folds if there is none. Otherwise a number of
            folds or a scikit-learn splitter, over all the rows.
        seed: Seeds the folds, and any `random_state` that is None.
        per_fold: Keep a "fold" dimension, and do not average over it.
        progress: Show a bar on standard error during long work.

    Returns:
        One variable for each metric, over a sweep's parameters and "n_features". For a selector's
        own set, "n_features" holds the rounded mean size, and `n_selected` the exact one.
    """
    parts = folds(data, cv, seed, scale)
    learner = make_learner(learner, parts.kind, seed)
    names = check_metrics(metrics, parts.kind)
    if hasattr(selection, "fit"):
        if isinstance(selection, type):
            raise ValueError(f"Pass a selector, {selection.__name__}(), and not its class.")
        result = _evaluate_selector(seeded(selection, seed), parts, sizes, learner, names, progress)
    else:
        _refuse_leak(parts, cv)
        result = _evaluate_orders(selection, parts, sizes, learner, names, progress)

    attrs = {
        "data": parts.data.name,
        "target": parts.kind,
        "learner": repr(learner),
        "scale": scale or "none",
        "split": "standard" if cv is None and parts.data.n_train else "cross-validation",
        "n_folds": len(parts),
        "seed": seed,
        "n_imputed": parts.n_missing,
    }
    return _finish(result, names, attrs, per_fold)


def default_sizes(n_features: int, largest: int | None = None) -> list[int]:
    """Twenty even steps up to `largest`, or each count if it is smaller.

    Without `largest` these are 1%, 2%, … 20% of the features, or 1 to 20 for fewer than 100.
    """
    hundredths = 100 * largest if largest else max(20 * n_features, 100 * min(n_features, _STEPS))
    return sorted({max(1, hundredths * step // (100 * _STEPS)) for step in range(1, _STEPS + 1)})


def check_sizes(sizes: Any, n_features: int) -> list[int]:
    """Distinct counts in ascending order, from one or more counts or fractions."""
    requests = np.array(sizes, dtype=object, ndmin=1).tolist()
    if not requests or None in requests:
        raise ValueError(f"sizes must hold counts or fractions, not {sizes!r}.")
    return sorted({subset_size(request, n_features, "sizes") for request in requests})


def score_selector(
    fold: Fold, selector: Any, sizes: Sequence[int] | None, learner: Any, metrics: Any = None
) -> xr.Dataset:
    """Fit a selector on one fold and score it at each size; or with None, on its own set."""
    if sizes is None:
        kept = kept_set(selector, fold.train)
        return _table([score_orders(fold, [kept], [len(kept)], learner, metrics=metrics)]).assign(
            n_selected=("n_features", [len(kept)])
        )
    fits = orders_for(selector, fold.train, sizes)
    table = _table(
        [score_orders(fold, [order], served, learner, metrics=metrics) for order, served in fits]
    )
    return table.assign_coords(n_features=list(sizes))


def _table(pieces: list[dict[str, np.ndarray]]) -> xr.Dataset:
    joined = {name: np.concatenate([piece[name][0] for piece in pieces]) for name in pieces[0]}
    return xr.Dataset({name: ("n_features", values) for name, values in joined.items()})


def _evaluate_selector(
    selector: Any, parts: Folds, sizes: Any, learner: Any, metrics: Sequence[str], progress: bool
) -> xr.Dataset:
    d = parts.data.X.shape[1]
    if sizes is not None:
        sizes = check_sizes(sizes, d)
    elif not chooses_size(selector):
        asked = getattr(selector, "n_features_to_select", None)
        sizes = default_sizes(d, None if asked is None else subset_size(asked, d))
    shown = track(parts, len(parts), "Folds", enabled=progress)
    result = xr.concat(
        [score_selector(fold, selector, sizes, learner, metrics) for fold in shown], "fold"
    )
    if sizes is None:
        result = result.set_coords("n_selected")
        result.coords["n_features"] = [round(float(result.n_selected.mean()))]
    return result


def _evaluate_orders(
    selection: Any, parts: Folds, sizes: Any, learner: Any, metrics: Sequence[str], progress: bool
) -> xr.Dataset:
    d = parts.data.X.shape[1]
    orders = _read_orders(selection, d)
    length = orders.sizes["rank"]
    if sizes is None:
        sizes = default_sizes(d, length if length < d else None)
    sizes = check_sizes(sizes, d)
    flat = orders.to_numpy().reshape(-1, length)
    scores = score_orders(parts[0], flat, sizes, learner, metrics=metrics, progress=progress)
    points = orders.isel(rank=0, drop=True)
    dims, shape = ("fold", *points.dims, "n_features"), (1, *points.shape, len(sizes))
    variables = {name: (dims, values.reshape(shape)) for name, values in scores.items()}
    return xr.Dataset(variables, {**points.coords, "n_features": sizes})


def _read_orders(selection: Any, d: int) -> xr.DataArray:
    """Checked orders, with "rank" as the last dimension."""
    if isinstance(selection, xr.Dataset):
        if "feature" in selection.sizes and selection.sizes["feature"] != d:
            raise ValueError(
                f"The sweep ranks {selection.sizes['feature']} features, but the data has {d}."
            )
        selection = selection.get("order")
    if not (isinstance(selection, xr.DataArray) and "rank" in selection.dims):
        order = np.asarray(selection)
        if order.ndim != 1 or order.size == 0:
            raise ValueError(
                "selection must be a selector, a sweep, or a list of column indices, best first."
            )
        selection = xr.DataArray(order, dims="rank")
    orders = selection.transpose(..., "rank")
    if orders.dtype.kind not in "iu":
        raise ValueError(
            f"An order holds column indices, not {orders.dtype} values. Pass a selector's order_."
        )
    rows = np.sort(orders.to_numpy().reshape(-1, orders.sizes["rank"]), axis=1)
    rows = rows[(rows != -1).any(axis=1)]
    if (rows < 0).any() or (rows >= d).any() or (rows[:, 1:] == rows[:, :-1]).any():
        raise ValueError(
            f"An order holds distinct column indices from 0 to {d - 1}. Pass a selector's order_."
        )
    return orders


def _refuse_leak(parts: Folds, cv: Any) -> None:
    if cv is not None or parts.data.n_train is None:
        reason = "cv is given" if cv is not None else f"{parts.data.name} has no test split"
        raise ValueError(
            f"A ready order or sweep cannot be scored when {reason}: it has seen the rows that "
            "would test it, and that leak flatters it. Pass the selector itself, which is then "
            "fitted inside each fold."
        )


def _finish(
    result: xr.Dataset, names: Sequence[str], attrs: dict[str, Any], per_fold: bool
) -> xr.Dataset:
    """Label the folds or average over them, and say which way each metric is better."""
    variables = {}
    for name, variable in result.variables.items():
        is_averaged = "fold" in variable.dims and not per_fold
        variables[name] = variable.mean("fold") if is_averaged else variable
    metrics = {name: variables.pop(name) for name in names}
    for name, metric in metrics.items():
        metric.attrs["better"] = "higher" if HIGHER_IS_BETTER[name] else "lower"
    labels = {"fold": np.arange(attrs["n_folds"])} if per_fold else {}
    return xr.Dataset(metrics, variables | labels, attrs)
