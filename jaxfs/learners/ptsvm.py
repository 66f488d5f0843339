"""PT-SVM: label distributions from a classifier's probabilities."""

from functools import partial
from itertools import combinations

import numpy as np
from jaxtyping import Float, Int
from scipy.special import expit

from jaxfs.inputs.features import Matrix
from jaxfs.inputs.limits import Limits, require_memory
from jaxfs.inputs.parameters import check_count, check_number
from jaxfs.kernels.threads import on_all_cores
from jaxfs.learners.base import DistributionLearner, Scores
from jaxfs.learners.machines import Machines

_FOLDS = 5
_LEAST = 1e-7  # LIBSVM keeps pairwise probabilities this far from 0 and 1


class PTSVM(DistributionLearner):
    """PT-SVM (Geng, 2016): an SVM's class probabilities, learnt from a weighted sample.

    It draws nq pairs (row i, label j) with probability Dᵢⱼ/n. The probabilities are LIBSVM's: a
    Gaussian SVM for each pair of labels, a sigmoid fitted to its margins by five-fold
    cross-validation, and pairwise coupling. A label that is never drawn gets 0.

    Args:
        C: The weight of the hinge loss.
        gamma: The kernel is exp(−gamma·‖x − x′‖²). None means 1/d.
        max_samples: A cap on the number of pairs drawn. The time grows with about its square.
        random_state: Seeds the draw.
    """

    limits = Limits(rows=500_000, labels=1000)

    def __init__(
        self,
        C: float = 1.0,
        gamma: float | None = None,
        max_samples: int | None = None,
        random_state: int | None = None,
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.max_samples = max_samples
        self.random_state = random_state

    def _check_parameters(self) -> None:
        check_number("C", self.C, low=1e-100)
        if self.gamma is not None:
            check_number("gamma", self.gamma)
        if self.max_samples is not None:
            check_count("max_samples", self.max_samples)

    def _fit(self, X: Matrix, Y: np.ndarray) -> None:
        n, q = Y.shape
        require_memory(8 * n * q * q, f"PTSVM on {n:,} rows and {q:,} labels")
        rows, labels = draw_pairs(Y, self.max_samples, self.random_state or 0)
        self.n_labels_, self.drawn_ = Y.shape[1], np.unique(labels)
        used, rows = np.unique(rows, return_inverse=True)
        gamma = 1 / X.shape[1] if self.gamma is None else self.gamma
        self.machines_ = Machines(X[used], self.C, "rbf", gamma=gamma)
        pairs = combinations([rows[labels == label] for label in self.drawn_], 2)
        fits = on_all_cores(partial(_fit_pair, self.machines_), pairs)
        self.machines_.finish()
        self.duals_ = np.reshape([duals for duals, _ in fits], (-1, self.machines_.rows.shape[0])).T
        self.intercept_ = np.array([intercept for _, intercept in fits])

    def _scores(self, X: Matrix) -> Scores:
        pairwise = expit(self.machines_.margins(self.duals_, X) + self.intercept_)
        scores = np.zeros((X.shape[0], self.n_labels_))
        scores[:, self.drawn_] = couple(np.clip(pairwise, _LEAST, 1 - _LEAST), len(self.drawn_))
        return scores


def draw_pairs(
    D: Float[np.ndarray, "n q"], most: int | None, seed: int
) -> tuple[Int[np.ndarray, " size"], Int[np.ndarray, " size"]]:
    """The rows and labels of nq cells, or of `most`, drawn in proportion to their values."""
    if not D.any():
        raise ValueError("PTSVM needs some labels, but Y is zero throughout.")
    size = min(D.size, most or D.size)
    return np.divmod(
        np.random.default_rng(seed).choice(D.size, size, p=D.ravel() / D.sum()), D.shape[1]
    )


def couple(pairwise: Float[np.ndarray, "m pairs"], q: int) -> Float[np.ndarray, "m q"]:
    """The distributions p that minimise Σ (rⱼᵢ·pᵢ − rᵢⱼ·pⱼ)², given rᵢⱼ = P(i | i or j) for i < j.

    This is the second method of Wu, Lin and Weng (2004). Its conditions Qp = λ1 and Σp = 1 make p
    proportional to (Q + 11ᵀ)⁻¹1.
    """
    i, j = np.triu_indices(q, 1)
    r = np.zeros((len(pairwise), q, q))
    r[:, i, j], r[:, j, i] = pairwise, 1 - pairwise
    Q = (r**2).sum(axis=1)[:, None] * np.eye(q) - r * r.mT
    p = np.maximum(np.linalg.solve(Q + 1, np.ones(q)), 0)
    return p / p.sum(axis=1, keepdims=True)


def _fit_pair(machines: Machines, pair: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, float]:
    """The machine for two labels, scaled so that its margin is the log-odds of the first."""
    rows = np.concatenate(pair)
    is_first = np.arange(len(rows)) < len(pair[0])
    fold = np.random.default_rng(0).permutation(len(rows)) % _FOLDS
    trainings = [fold != held for held in range(_FOLDS + 1)]  # the last holds nothing out
    fits = [machines.fit(rows[kept & is_first], rows[kept & ~is_first]) for kept in trainings]
    duals, intercepts = map(np.array, zip(*fits, strict=True))
    held_out = machines.margins(duals.T)[rows, fold] + intercepts[fold]
    slope, offset = _fit_sigmoid(held_out, is_first)
    return slope * duals[-1], slope * intercepts[-1] + offset


def _fit_sigmoid(margins: np.ndarray, is_first: np.ndarray) -> Float[np.ndarray, " 2"]:
    """Platt's scaling: logistic regression on smoothed targets, by damped Newton steps."""
    first, second = is_first.sum(), (~is_first).sum()
    targets = np.where(is_first, (first + 1) / (first + 2), 1 / (second + 2))
    design = np.column_stack([margins, np.ones(len(margins))])

    def loss(line: np.ndarray) -> float:
        odds = design @ line
        return np.logaddexp(0, odds).sum() - targets @ odds

    line = np.array([0, np.log((first + 1) / (second + 1))])
    for _ in range(100):
        p = expit(design @ line)
        gradient = (p - targets) @ design
        if np.abs(gradient).max() < 1e-5:
            break
        step = np.linalg.solve(design.T * (p * (1 - p)) @ design + 1e-12 * np.eye(2), gradient)
        before = loss(line)
        while loss(line - step) > before:
            step /= 2
        line = line - step
    return line
