"""Fitting a selector on a fold's training rows, to get the orders that each size is scored on."""

from collections.abc import Iterator, Sequence
from typing import Any

import jax
import numpy as np
from jaxtyping import Int
from sklearn.base import clone

from jaxfs.data import Dataset
from jaxfs.selectors.base import Selector, Setting
from jaxfs.selectors.task import Ranking
from jaxfs.studies.sweeping import rank_settings

Order = Int[np.ndarray, " d"]


def chooses_size(selector: Any) -> bool:
    """Whether the selector decides itself how many features to keep.

    scikit-learn's do, unless they rank every column by a score function.
    """
    if isinstance(selector, Selector):
        return selector.chooses_size and selector.n_features_to_select is None
    return not hasattr(selector, "score_func")


def fit_selector(selector: Any, train: Dataset, size: int | None = None) -> Any:
    """A copy of the selector, fitted on rows with no missing cell and asked for `size` features."""
    selector = clone(selector)
    if size is not None and hasattr(selector, "n_features_to_select"):
        selector.set_params(n_features_to_select=int(size))
    if isinstance(selector, Selector):
        return selector.fit(train.features(), train.Y, categorical=train.categorical)
    return selector.fit(train.X, train.Y)


def orders_for(
    selector: Any, train: Dataset, sizes: Sequence[int]
) -> Iterator[tuple[Order, Sequence[int]]]:
    """(order, the sizes that it serves): one fit at the largest size, or one for each size."""
    if isinstance(selector, Selector) and selector.order_depends_on_size:
        settings = [{"n_features_to_select": int(size)} for size in sizes]
        for size, ranking in zip(sizes, fit_settings(selector, train, settings), strict=True):
            selector._check_ranking(ranking)
            yield ranking.best_first, [size]
        return
    depends = not isinstance(selector, Selector) and hasattr(selector, "n_features_to_select")
    for served in [[size] for size in sizes] if depends else [sizes]:
        fitted = fit_selector(selector, train, max(served))
        yield _ranking(fitted, may_be_a_set=depends), served


def fit_settings(selector: Selector, train: Dataset, settings: Sequence[Setting]) -> list[Ranking]:
    """The ranking at each setting. As in a sweep, the fits share what work they can."""
    selector = clone(selector)
    task = selector._task(train.features(), train.Y, train.categorical)
    rankings = {}
    with jax.enable_x64(True):
        for position, outcome in rank_settings(selector, task, settings):
            if isinstance(outcome, Exception):
                raise outcome
            rankings[position] = outcome
    return [rankings[position] for position in range(len(settings))]


def kept_set(selector: Any, train: Dataset) -> Order:
    """The features that the selector keeps. If it keeps none, its best one."""
    fitted = fit_selector(selector, train)
    kept = fitted.get_support(indices=True)
    return kept if len(kept) else _ranking(fitted, may_be_a_set=True)[:1]


def _ranking(fitted: Any, *, may_be_a_set: bool) -> Order:
    if hasattr(fitted, "order_"):
        return fitted.order_
    if hasattr(fitted, "scores_"):
        return np.argsort(-np.asarray(fitted.scores_, dtype=float), kind="stable")  # NaN is last
    if may_be_a_set:
        return np.argsort(~fitted.get_support(), kind="stable")
    raise ValueError(
        f"{type(fitted).__name__} keeps a set of features but does not rank them. "
        "Leave out sizes to score that set."
    )
