"""What the sparse-learning baselines share."""

from typing import Any, ClassVar

import numpy as np
from jaxtyping import Array, Float, Scalar

from jaxfs.inputs.limits import Limits, require_memory
from jaxfs.inputs.operators import as_features
from jaxfs.inputs.parameters import check_count, check_number
from jaxfs.objectives.data import Data
from jaxfs.objectives.operators import row_norms
from jaxfs.selectors.optimising import OptimisingSelector
from jaxfs.selectors.rmlfs import PAPER_WEIGHTS
from jaxfs.selectors.task import Task
from jaxfs.solvers.linear.ridge import factor_ridge

Weights = Float[Array, "d c"]
Targets = Float[Array, "n c"]


class SparseSelector(OptimisingSelector):
    """A selector that scores each feature by its row norm in a linear model."""

    limits = Limits(rows=2_000_000, features=1_000_000)
    #: The weights that the update divides by.
    positive: ClassVar[tuple[str, ...]] = ("gamma",)

    tol: float
    max_iter: int

    def default_grid(self) -> dict[str, list[Any]]:
        """The seven values that the RMLFS paper tries, for each regularisation weight."""
        return {name: list(PAPER_WEIGHTS) for name in sorted(self._objective().weight_names)}

    def _check_parameters(self) -> None:
        for name in self.positive:
            check_number(name, getattr(self, name), 1e-12)
        check_number("tol", self.tol)
        check_count("max_iter", self.max_iter, high=10**9)
        super()._check_parameters()

    def _task(self, X: Any, y: Any, categorical: Any = None) -> Task:
        task, name = super()._task(X, y, categorical), type(self).__name__
        n, d = task.matrix.shape
        cells = 2 * n * d + 4 * min(n, d) ** 2 + 16 * (n + d) * task.Y.shape[1]
        require_memory(8 * cells, f"{name} on {n:,} rows and {d:,} features")
        return task

    def _centred(self, task: Task, Y: Float[np.ndarray, "n q"]) -> Data:
        """The data for a model with an intercept: X is centred, whatever the scale."""
        X = as_features(task.matrix)
        if self.scale == "minmax":
            return Data(X.scaled("minmax"), Y, "centre")
        return Data(X, Y, self.scale or "centre")

    def _stopping(self) -> dict[str, Any]:
        return {"stall": float(self.tol), "max_iter": int(self.max_iter)}


def reweighted_regression(W: Weights, targets: Targets, data: Data, gamma: Scalar) -> Weights:
    """(XᵀX + γ·D(W))⁻¹Xᵀ·targets with D(W) = diag(1/(2‖wᵢ‖)). A zero row stays zero."""
    return factor_ridge(data.gram, 2 * row_norms(W) / gamma)(data.X.T @ targets)
