"""What the learners share: reading X and Y, and turning scores into predictions."""

from typing import Any, ClassVar, Self

import numpy as np
from jaxtyping import Bool, Float
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from jaxfs.inputs import targets
from jaxfs.inputs.features import Matrix, check_features, dense
from jaxfs.inputs.limits import ALL_PAIRS, Limits
from jaxfs.metrics import accuracy, intersection

Scores = Float[np.ndarray, "m q"]


class Learner(BaseEstimator):
    """A model that gives each row a score for each label.

    Given classes, it learns one label for each and predicts the best. A subclass implements `_fit`
    and `_scores`, which get checked input.

    Attributes:
        classes_: The classes, or the labels' column numbers.
        multilabel_: Whether the target was a matrix, and not classes.
    """

    #: The kinds of target that `jaxfs.evaluate` may use it for.
    kinds: ClassVar[tuple[str, ...]]
    #: The largest problem that it takes.
    limits: ClassVar[Limits] = ALL_PAIRS

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the features as given. Scale them first if their units differ."""
        self._fit(*self._training_set(X, y))
        return self

    def _training_set(self, X: Any, y: Any) -> tuple[Matrix, np.ndarray]:
        self._check_parameters()
        X = check_features(self, X, reset=True, min_rows=2)
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        Y = self._read_target(y)
        targets.check_size(Y, X.shape[0], self.limits, type(self).__name__)
        self.multilabel_ = targets.target_kind(y) != "classes"
        if self.multilabel_:
            self.classes_ = np.arange(Y.shape[1])
        else:
            self.classes_ = np.asarray(dense(y)).ravel()[Y.argmax(axis=0)]
        return X, Y

    def _checked_scores(self, X: Any) -> Scores:
        check_is_fitted(self)
        return self._scores(check_features(self, X, reset=False))

    def _check_parameters(self) -> None:
        raise NotImplementedError

    def _read_target(self, y: Any) -> np.ndarray:
        raise NotImplementedError

    def _fit(self, X: Matrix, Y: np.ndarray) -> None:
        raise NotImplementedError

    def _scores(self, X: Matrix) -> Scores:
        raise NotImplementedError

    def _decide(self, scores: Scores) -> np.ndarray:
        """The prediction that goes with the scores."""
        return self._as_target(scores) if self.multilabel_ else self.classes_[scores.argmax(axis=1)]

    def _as_target(self, scores: Scores) -> np.ndarray:
        """Distributions are the scores themselves. A classifier says which labels are on."""
        return scores

    def predict(self, X: Any) -> np.ndarray:
        """A label matrix, a class vector or a matrix of distributions, like the target."""
        predicted = self._decide(self._checked_scores(X))
        return predicted.astype(int) if self.multilabel_ and predicted.dtype == bool else predicted

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.required = True
        return tags


class LabelLearner(ClassifierMixin, Learner):
    """A multi-label classifier."""

    kinds = ("labels", "classes")

    def _read_target(self, y: Any) -> Bool[np.ndarray, "n q"]:
        return targets.as_labels(y, type(self).__name__) > 0

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        tags.target_tags.multi_output = True
        return tags


class DistributionLearner(Learner):
    """A model that predicts a label distribution. Each row of Y is divided by its sum."""

    kinds = ("distributions", "classes")

    def _read_target(self, y: Any) -> Float[np.ndarray, "n q"]:
        name = type(self).__name__
        if targets.target_kind(y) == "labels" and np.shape(y)[1] == 1:
            raise ValueError(
                f"{name} shares each row among two labels or more, but Y has one column. "
                "Pass it as a vector, to learn two classes."
            )
        return targets.as_distributions(y, name)

    def score(self, X: Any, y: Any) -> float:
        """The mean intersection Σ min(d, p) of truth and prediction; for classes, the accuracy."""
        predicted = self.predict(X)
        if self.multilabel_:
            return intersection(self._read_target(y), predicted)
        return accuracy(np.ravel(y), predicted)
