"""Scoring the leading features of ready orders on one fold."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from jaxtyping import Float, Int

from jaxfs.kernels.threads import on_all_cores
from jaxfs.learners.names import make_learner
from jaxfs.learners.prediction import Prediction, nested_predictors, suits_threads
from jaxfs.metrics import measure
from jaxfs.metrics.tables import check_metrics
from jaxfs.studies.evaluation.folds import Fold
from jaxfs.studies.progress import track


def score_orders(
    fold: Fold,
    orders: Sequence[Any] | Int[np.ndarray, "orders ranks"],
    sizes: Sequence[int] | Int[np.ndarray, " sizes"],
    learner: Any = None,
    *,
    metrics: Any = None,
    seed: int = 0,
    progress: bool = False,
) -> dict[str, Float[np.ndarray, "orders sizes"]]:
    """Each metric, or those named, for the first `size` features of each order.

    A subset that several orders share is scored once. An order that starts with -1, which marks
    a failed fit, scores NaN. The orders must not have been fitted on the fold's test rows.
    """
    learner = make_learner(learner, fold.kind, seed)
    names = check_metrics(metrics, fold.kind)
    table = np.full((len(orders), len(sizes), len(names)), np.nan)
    known: dict[bytes, list[float]] = {}
    for row, order in enumerate(track(orders, len(orders), "Scoring", enabled=progress)):
        order = np.asarray(order, dtype=np.int32)
        if order[0] < 0:
            continue
        if not 1 <= min(sizes) <= max(sizes) <= len(order):
            raise ValueError(f"sizes must be from 1 to {len(order)}, the length of the order.")
        subsets = {size: np.sort(order[:size]).tobytes() for size in sorted(sizes)}
        new = [size for size, subset in subsets.items() if subset not in known]
        if new:
            scores = _score_order(fold, order[: new[-1]], new, learner, names)
            known.update(zip(map(subsets.__getitem__, new), scores, strict=True))
        table[row] = [known[subsets[size]] for size in sizes]
    return dict(zip(names, np.moveaxis(table, -1, 0), strict=True))


def _score_order(
    fold: Fold, order: np.ndarray, sizes: list[int], learner: Any, names: Sequence[str]
) -> list[list[float]]:
    train, test, features = fold.columns(order)
    ends = np.flatnonzero(np.diff(features, append=-1)) + 1  # a text feature has several columns
    widths = [int(ends[size - 1]) for size in sizes]
    Y = np.asarray(fold.train.Y)
    truth = np.asarray(fold.test.Y, dtype=bool if fold.kind == "labels" else None)
    predictors = nested_predictors(learner, fold.kind, train, Y, test, widths, features)

    def score(predict: Callable[[], Prediction]) -> list[float]:
        return list(measure(fold.kind, truth, *predict(), names=names).values())

    return on_all_cores(score, predictors) if suits_threads(learner) else [*map(score, predictors)]
