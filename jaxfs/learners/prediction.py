"""Predictions from any estimator, on any kind of target, for nested subsets of the columns."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from jaxtyping import Float, Int
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.utils import get_tags

from jaxfs.learners.base import Learner
from jaxfs.learners.neighbours import NeighbourLearner

#: What is predicted, and for a label matrix the scores that rank the labels.
Prediction = tuple[np.ndarray, np.ndarray | None]

_CERTAIN = 1e100  # a margin beyond any that a learner gives


def nested_predictors(
    learner: BaseEstimator,
    kind: str,
    train: Float[np.ndarray, "n d"],
    Y: np.ndarray,
    test: Float[np.ndarray, "m d"],
    sizes: Sequence[int],
    sources: Int[np.ndarray, " d"],
) -> Sequence[Callable[[], Prediction]]:
    """For each ascending size, a call that fits on that many columns and predicts the test rows.

    A learner may depend on the order of its columns, as a tree does, so it gets them sorted by
    `sources`: then only the subset matters. Neighbour learners grow their distances instead.
    """
    if isinstance(learner, NeighbourLearner):
        return clone(learner)._nested_predictors(train, Y, test, sizes)

    def predict(size: int) -> Prediction:
        columns = np.argsort(sources[:size], kind="stable")
        return _predict(learner, kind, train[:, columns], Y, test[:, columns])

    return [partial(predict, size) for size in sizes]


def suits_threads(learner: BaseEstimator) -> bool:
    """Whether its predictors are known to run in compiled code, with no shared random state."""
    is_known = type(learner).__name__ in ("DecisionTreeClassifier", "SVC")
    return is_known and getattr(learner, "probability", False) is not True


def _predict(
    learner: BaseEstimator, kind: str, train: np.ndarray, Y: np.ndarray, test: np.ndarray
) -> Prediction:
    if isinstance(learner, Learner):
        model = clone(learner).fit(train, Y)
        scores = model._checked_scores(test)
        return model._decide(scores), scores
    if kind == "classes":
        return _fit_predict(learner, train, Y, test, scored=False)

    tags = get_tags(learner)
    is_joint = (
        tags.classifier_tags.multi_label
        if is_classifier(learner)
        else tags.target_tags.multi_output
    )
    if not tags.target_tags.single_output or (is_joint and Y.shape[1] > 1):
        predicted, scores = _fit_predict(learner, train, Y, test, scored=True)
    else:
        each = [_fit_predict(learner, train, y, test, scored=True) for y in Y.T]
        predicted, scores = (np.column_stack(side) for side in zip(*each, strict=True))
    if kind == "labels":
        return predicted >= 0.5, scores
    shares = np.maximum(predicted, np.finfo(np.float64).eps)
    return shares / shares.sum(axis=1, keepdims=True), None


def _fit_predict(
    learner: BaseEstimator, train: np.ndarray, y: np.ndarray, test: np.ndarray, *, scored: bool
) -> tuple[np.ndarray, Any]:
    """Fit a scikit-learn estimator. A constant target, which many refuse, predicts itself."""
    if y.ndim == 1 and (y == y[0]).all():
        return np.full(len(test), y[0]), np.full(len(test), _CERTAIN if y[0] else -_CERTAIN)
    model = clone(learner).fit(train, y)
    predicted = model.predict(test)
    if not scored:
        return predicted, None
    return predicted, _label_scores(model, test, y.ndim == 2) if is_classifier(model) else predicted


def _label_scores(model: BaseEstimator, test: np.ndarray, is_joint: bool) -> np.ndarray:
    """The probability of each label being on, or else its margin."""
    if hasattr(model, "predict_proba"):
        shares = model.predict_proba(test)
        if isinstance(shares, list):  # one matrix for each label, with a column for each value seen
            pairs = zip(shares, model.classes_, strict=True)
            return np.column_stack([share @ values for share, values in pairs])
        return shares if is_joint else shares[:, 1]
    return (
        model.decision_function(test)
        if hasattr(model, "decision_function")
        else model.predict(test)
    )
