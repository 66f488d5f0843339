"""Learners that predict from a row's nearest training rows.

Distances are Euclidean, and ties go to the lower training index. With too few training rows for
k neighbours, all are used.
"""

from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from typing import Any, ClassVar

import numpy as np
from jaxtyping import Bool, Float, Int

from jaxfs.inputs.features import Matrix
from jaxfs.inputs.parameters import check_count, check_number
from jaxfs.learners.base import DistributionLearner, LabelLearner, Learner, Scores
from jaxfs.learners.nested import nested_neighbours

Indices = Int[np.ndarray, "m k"]


class NeighbourLearner(Learner):
    """A subclass implements `_vote`, and `_learn` if it sets `_trains_on_neighbours`."""

    _trains_on_neighbours: ClassVar[bool] = False

    k: int

    def _check_parameters(self) -> None:
        check_count("k", self.k)

    def _fit(self, X: Matrix, Y: np.ndarray) -> None:
        self._remember(X, Y)
        if self._trains_on_neighbours:
            self._learn(nested_neighbours(X, X[:0], [X.shape[1]], self.k_, own=True)[0])

    def _scores(self, X: Matrix) -> Scores:
        return self._vote(nested_neighbours(self.X_, X, [X.shape[1]], self.k_)[0])

    def _nested_predictors(
        self, train: np.ndarray, y: Any, test: np.ndarray, sizes: Sequence[int]
    ) -> list[Callable[[], tuple[np.ndarray, Scores]]]:
        """Search once. Each call then fits a copy of this model to one size, and predicts."""
        self._remember(*self._training_set(train, y))
        own = self._trains_on_neighbours

        def predict(found: Indices) -> tuple[np.ndarray, Scores]:
            model = copy(self)
            if own:
                model._learn(found[: len(train)])
            scores = model._vote(found[-len(test) :])
            return model._decide(scores), scores

        nested = nested_neighbours(train, test, sizes, self.k_, own=own)
        return [partial(predict, found) for found in nested]

    def _remember(self, X: Matrix, Y: np.ndarray) -> None:
        self.X_, self.Y_ = X, Y
        self.k_ = min(self.k, len(Y) - self._trains_on_neighbours)

    def _learn(self, neighbours: Indices) -> None:
        """Learn from each training row's nearest other rows."""

    def _vote(self, neighbours: Indices) -> Scores:
        """By default, the mean of the neighbours' targets."""
        return self._total(neighbours) / self.k_

    def _total(self, neighbours: Indices) -> np.ndarray:
        """The sum of the neighbours' targets. Labels are counted in the narrowest type."""
        dtype = np.result_type(self.Y_, np.min_scalar_type(self.k_))
        n, q = self.Y_.shape
        width = 1 << (q - 1).bit_length() if q * dtype.itemsize <= 32 else q  # `take` is faster so
        targets, total = np.zeros((n, width), dtype), np.zeros((len(neighbours), width), dtype)
        targets[:, :q] = self.Y_
        for column in neighbours.T:
            total += targets.take(column, axis=0)
        return total[:, :q]


class _NeighbourClassifier(NeighbourLearner, LabelLearner):
    def predict_proba(self, X: Any) -> Float[np.ndarray, "m q"]:
        """Each label's probability, strictly between 0 and 1. Those of classes sum to 1."""
        scores = np.clip(self._checked_scores(X), 1e-300, np.nextafter(1, 0))
        return scores if self.multilabel_ else scores / scores.sum(axis=1, keepdims=True)


class MLkNN(_NeighbourClassifier):
    """ML-kNN (Zhang and Zhou, 2007): a label's posterior, given how many neighbours have it.

    A row with j such neighbours scores π·e₁[j] / (π·e₁[j] + (1 − π)·e₀[j]), and gets the label at
    0.5 or more. π is the label's prior; e₁ and e₀ are the frequencies of each count among the
    training rows with and without the label. A training row is not its own neighbour.

    Args:
        k: The number of neighbours.
        s: The Laplace smoothing of π, e₁ and e₀.

    Attributes:
        posterior_: The score of each label (row) for each count from 0 to k (column).
    """

    _trains_on_neighbours = True

    def __init__(self, k: int = 10, s: float = 1.0) -> None:
        self.k = k
        self.s = s

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("s", self.s)

    def _learn(self, neighbours: Indices) -> None:
        (n, q), s = self.Y_.shape, self.s
        cells = self._cells(neighbours)
        size = q * (self.k_ + 1)
        on = np.bincount(cells[self.Y_], minlength=size).reshape(q, -1)
        off = np.bincount(cells.ravel(), minlength=size).reshape(q, -1) - on
        prior = (s + on.sum(axis=1, keepdims=True)) / (2 * s + n)
        with np.errstate(invalid="ignore"):  # without smoothing, an unseen count gives 0/0
            e1, e0 = ((s + c) / (s * (self.k_ + 1) + c.sum(axis=1)[:, None]) for c in (on, off))
            posterior = prior * e1 / (prior * e1 + (1 - prior) * e0)
        self.posterior_ = np.where(np.isnan(posterior), prior, posterior)

    def _vote(self, neighbours: Indices) -> Scores:
        return self.posterior_.take(self._cells(neighbours))

    def _cells(self, neighbours: Indices) -> Int[np.ndarray, "m q"]:
        """Where each (label, count) lies in the flattened `posterior_`."""
        return self._total(neighbours) + (self.k_ + 1) * np.arange(self.Y_.shape[1])

    def _as_target(self, scores: Scores) -> Bool[np.ndarray, "m q"]:
        return scores >= 0.5


class BRkNN(_NeighbourClassifier):
    """Binary relevance with k neighbours: a label is predicted if most of them have it.

    Its score is the fraction that do. On classes this is the ordinary k-nearest-neighbour rule.
    """

    def __init__(self, k: int = 3) -> None:
        self.k = k

    def _as_target(self, scores: Scores) -> Bool[np.ndarray, "m q"]:
        return scores > 0.5


class AAkNN(NeighbourLearner, DistributionLearner):
    """AA-kNN (Geng, 2016): the unweighted mean of the k nearest rows' distributions."""

    def __init__(self, k: int = 4) -> None:
        self.k = k
