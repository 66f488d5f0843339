"""Binary relevance with a linear support vector machine."""

from typing import Any

import numpy as np
from jaxtyping import Bool

from jaxfs.inputs.features import Matrix
from jaxfs.inputs.limits import Limits
from jaxfs.inputs.parameters import check_number
from jaxfs.kernels.threads import on_all_cores
from jaxfs.learners.base import LabelLearner, Scores
from jaxfs.learners.machines import Machines


class BRSVM(LabelLearner):
    """One linear SVM for each label, which is predicted where the margin wᵀx + b is positive.

    Each minimises ½‖w‖² + C·Σ max(0, 1 − y(wᵀx + b)): the plain hinge with a free intercept, as
    in LIBSVM and unlike `LinearSVC`. A label that is constant in training predicts that constant.

    Attributes:
        coef_: w for each label, shaped (q, d).
        intercept_: b for each label.
    """

    limits = Limits(rows=500_000)

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def decision_function(self, X: Any) -> np.ndarray:
        """Each label's margin. For two classes, only that of the second."""
        margins = self._checked_scores(X)
        is_binary = not self.multilabel_ and margins.shape[1] == 2
        return (margins[:, 1] - margins[:, 0]) / 2 if is_binary else margins

    def _check_parameters(self) -> None:
        check_number("C", self.C, low=1e-100)

    def _fit(self, X: Matrix, Y: np.ndarray) -> None:
        machines = Machines(X, self.C, "linear")
        fits = on_all_cores(lambda y: machines.fit(np.flatnonzero(y), np.flatnonzero(~y)), Y.T)
        duals, self.intercept_ = map(np.array, zip(*fits, strict=True))
        self.coef_ = duals @ machines.rows

    def _scores(self, X: Matrix) -> Scores:
        return X @ self.coef_.T + self.intercept_

    def _as_target(self, scores: Scores) -> Bool[np.ndarray, "m q"]:
        return scores > 0
