"""A method's candidate settings on one split of the rows, each fitted and scored when needed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from jaxtyping import Float, Int

from jaxfs.data import Dataset
from jaxfs.learners.names import make_learner
from jaxfs.learners.prediction import nested_predictors
from jaxfs.metrics import measure
from jaxfs.selectors.base import Setting
from jaxfs.selectors.task import Ranking
from jaxfs.studies.evaluation.folds import Fold
from jaxfs.studies.evaluation.refitting import fit_settings, kept_set
from jaxfs.studies.evaluation.scoring import score_orders
from jaxfs.studies.reproduction.design import Learner, Method

#: One order, or one for each label.
Order = Int[np.ndarray, "*q d"]


class Trials:
    """Selection sees `fold.train` alone, and a subset is scored once on `fold.test`.

    Settings are known by their position in the method's grid, and sizes by theirs, the step.
    """

    def __init__(self, fold: Fold, method: Method, sizes: Sequence[int] | None) -> None:
        self.fold, self.method = fold, method
        d = fold.train.X.shape[1]
        if method.selector is None:
            sizes = [d] * len(sizes or [d])
        elif method.as_many_as is not None:
            sizes = [len(kept_set(method.as_many_as, fold.train))]
        self._sizes = sizes
        self._fits: dict[int, list[Ranking]] = {}
        self._known: dict[tuple[int, str, bytes], list[float]] = {}

    def fit(self, settings: Sequence[int]) -> None:
        """Fit those of the settings that are new, together, so that they share work."""
        new = [setting for setting in dict.fromkeys(settings) if setting not in self._fits]
        selector, count = self.method.selector, len(self._sizes or [None])
        if selector is None:
            self._fits[0] = [Ranking(np.zeros(self.fold.train.X.shape[1]))] * count
        elif new:
            stride = self.method.stride if selector.order_depends_on_size else count
            asked = [None] if self._sizes is None else list(self._sizes)[::-stride]
            points = self.method.settings
            wanted = [{**points[i], "n_features_to_select": size} for i in new for size in asked]
            rankings = iter(fit_settings(selector, self.fold.train, wanted))
            for setting in new:
                largest_first = [next(rankings) for _ in asked]
                self._fits[setting] = [largest_first[i // stride] for i in range(count)][::-1]

    def ranking(self, setting: int, step: int = -1) -> Ranking:
        """The fit that serves one size."""
        self.fit([setting])
        return self._fits[setting][step]

    def sizes(self, setting: int) -> Sequence[int]:
        """The size at each step."""
        return self._sizes or [max(1, self.ranking(setting).n_selected or 0)]

    def scores(
        self, learner: Learner, setting: int, option: Setting, steps: Sequence[int]
    ) -> Float[np.ndarray, "steps metrics"]:
        """The learner's metrics, with its own parameters set to `option`. A failed fit is NaN."""
        sizes, keys = self.sizes(setting), []
        waiting: dict[int, tuple[Order, dict[int, Any]]] = {}
        for step in steps:
            ranking = self.ranking(setting, step)
            if np.isnan(ranking.scores).any():
                return np.full((len(steps), len(learner.metrics)), np.nan)
            order = ranking.attributes.get("label_orders_", ranking.best_first)
            keys.append((id(learner), repr(option), np.sort(order[..., : sizes[step]]).tobytes()))
            if keys[-1] not in self._known:
                waiting.setdefault(id(ranking), (order, {}))[1][sizes[step]] = keys[-1]
        for order, new in waiting.values():
            found = _score(self.fold, learner, option, order, list(new))
            self._known.update(zip(new.values(), found, strict=True))
        return np.array([self._known[key] for key in keys])


def _score(fold: Fold, learner: Learner, option: Setting, order: Order, sizes: list[int]) -> Any:
    estimator = make_learner(learner.estimator, fold.kind).set_params(**option)
    fold = replace(fold, scale=learner.scale)
    if learner.max_rows is not None:
        train, test = (_sample(part, learner.max_rows) for part in (fold.train, fold.test))
        fold = replace(fold, train=train, test=test)
    if order.ndim == 2:
        found = _score_by_label(fold, estimator, order, sizes)
        return [[each[metric] for metric in learner.metrics] for each in found]
    table = score_orders(fold, [order], sizes, estimator, metrics=learner.metrics)
    return np.column_stack([table[metric][0] for metric in learner.metrics])


def _sample(data: Dataset, most: int) -> Dataset:
    return data.take(np.sort(np.random.default_rng(0).permutation(data.X.shape[0])[:most]))


def _score_by_label(
    fold: Fold, estimator: Any, orders: Order, sizes: list[int]
) -> list[dict[str, float]]:
    """Binary relevance in which each label's classifier has a subset of its own."""
    by_label = []
    for y, order in zip(np.asarray(fold.train.Y).T, orders, strict=True):
        train, test, features = fold.columns(order[: sizes[-1]])
        Y = np.column_stack([y, 0 * y])  # one column alone would be read as two classes
        predictors = nested_predictors(estimator, "labels", train, Y, test, sizes, features)
        by_label.append([np.asarray(predict())[..., 0] for predict in predictors])
    truth = np.asarray(fold.test.Y, dtype=bool)
    by_size = np.moveaxis(np.array(by_label), 0, -1)
    return [measure("labels", truth, predicted > 0, scores) for predicted, scores in by_size]
