"""The maximum-entropy model of label distributions, P = softmax(XΘ), and its two solvers.

Both minimise −Σ Dᵢⱼ ln Pᵢⱼ from Θ = 0, with no intercept and no penalty. They run in NumPy, because
a study fits them on subsets of many sizes, and each size would be a compilation.
"""

import numpy as np
from jaxtyping import Float
from scipy.optimize import minimize
from scipy.special import softmax

from jaxfs.inputs.features import Matrix, dense
from jaxfs.inputs.limits import Limits, require_memory
from jaxfs.inputs.parameters import check_count, check_number
from jaxfs.learners.base import DistributionLearner, Scores
from jaxfs.learners.iterative_scaling import ScalingStep


class _MaximumEntropy(DistributionLearner):
    limits = Limits()

    max_iter: int
    tol: float
    coef_: Float[np.ndarray, "q d"]

    def _check_parameters(self) -> None:
        check_count("max_iter", self.max_iter)
        check_number("tol", self.tol)

    def _scores(self, X: Matrix) -> Scores:
        return softmax(X @ self.coef_.T, axis=1)


class SABFGS(_MaximumEntropy):
    """SA-BFGS (Geng, 2016): the maximum-entropy model, fitted by L-BFGS.

    With five rows or more for each feature, X is whitened first, which reaches the minimum in far
    fewer iterations. With fewer rows the minimum overfits, and `max_iter` affects the result.

    Args:
        max_iter: The most iterations.
        tol: It stops when no entry of the gradient is larger.

    Attributes:
        coef_: Θᵀ, shaped (q, d).
        n_iter_: The iterations taken.
    """

    def __init__(self, max_iter: int = 500, tol: float = 1e-7) -> None:
        self.max_iter = max_iter
        self.tol = tol

    def _fit(self, X: Matrix, Y: np.ndarray) -> None:
        (n, d), q = X.shape, Y.shape[1]
        require_memory(8 * q * (4 * n + 30 * d), f"SABFGS on {d:,} features and {q:,} labels")
        D = Y.T.copy()
        whiten = None
        if isinstance(X, np.ndarray) and len(X) >= 5 * X.shape[1]:
            whiten = _whitening(X)
            X = X @ whiten

        def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
            loss, P = _cross_entropy(flat.reshape(q, -1) @ X.T, D)
            return loss, ((P - D) @ X).ravel()

        options = {"maxiter": self.max_iter, "gtol": self.tol, "ftol": 0}
        start = np.zeros(q * X.shape[1])
        result = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
        self.coef_, self.n_iter_ = result.x.reshape(q, -1), max(result.nit, 1)
        if whiten is not None:
            self.coef_ = self.coef_ @ whiten.T


class SAIIS(_MaximumEntropy):
    """SA-IIS (Geng, 2016): the maximum-entropy model, fitted by improved iterative scaling.

    It converges slowly, so `max_iter` is part of the method: 50 is Geng's.

    Args:
        max_iter: The most iterations.
        tol: It stops when the loss changes by less.

    Attributes:
        coef_: Θᵀ, shaped (q, d).
        n_iter_: The iterations taken.
    """

    def __init__(self, max_iter: int = 50, tol: float = 1e-7) -> None:
        self.max_iter = max_iter
        self.tol = tol

    def _fit(self, X: Matrix, Y: np.ndarray) -> None:
        (n, d), q = X.shape, Y.shape[1]
        require_memory(8 * (4 * n * d + 200 * d * q), f"SAIIS on {n:,} rows and {d:,} features")
        X, D = dense(X), Y.T.copy()
        step = ScalingStep(X, D)
        self.coef_, self.n_iter_, before = np.zeros((q, d)), 0, np.inf
        while self.n_iter_ < self.max_iter:
            loss, P = _cross_entropy(self.coef_ @ X.T, D)
            if abs(before - loss) < self.tol:
                break
            self.coef_ += step(P)
            self.n_iter_, before = self.n_iter_ + 1, loss


def _whitening(X: Float[np.ndarray, "n d"]) -> Float[np.ndarray, "d d"]:
    """A matrix T for which XT has orthonormal columns, and zero ones where X lacks rank."""
    _, values, vectors = np.linalg.svd(np.linalg.qr(X, mode="r"))
    return vectors.T / np.where(values > 1e-12 * values[0], values, np.inf)


def _cross_entropy(
    logits: Float[np.ndarray, "q n"], D: Float[np.ndarray, "q n"]
) -> tuple[float, Float[np.ndarray, "q n"]]:
    """The loss and P. A row without labels counts for nothing, so its P is zero."""
    logits = logits - logits.max(axis=0)
    P = np.exp(logits)
    totals, mass = P.sum(axis=0), D.sum(axis=0)
    return mass @ np.log(totals) - np.vdot(D, logits), P * (mass / totals)
