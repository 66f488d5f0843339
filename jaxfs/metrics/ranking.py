"""Metrics of label scores, with Zhang's conventions.

Rank 1 is the highest score, and equal scores give the better rank to the higher label index.
Except for coverage, rows whose labels are all on or all off are left out; if that is every row,
the result is NaN.
"""

import math
from typing import Any

import numpy as np
from jaxtyping import Bool, Float, Int

from jaxfs.metrics.checks import logical, numbers, paired

_CELLS = 2**20  # comparisons made at a time


def ranking_loss(truth: Any, scores: Any) -> float:
    """The fraction of (true, false) label pairs in which the true one does not score higher."""
    return ranking_metrics(truth, scores)["ranking_loss"]


def one_error(truth: Any, scores: Any) -> float:
    """The fraction of rows in which no label with the top score is true."""
    return ranking_metrics(truth, scores)["one_error"]


def coverage(truth: Any, scores: Any) -> float:
    """The worst rank of a true label, minus 1. A row without labels counts as 0."""
    return ranking_metrics(truth, scores)["coverage"]


def average_precision(truth: Any, scores: Any) -> float:
    """The mean, over a row's true labels, of (true labels ranked at or above it) / (its rank)."""
    return ranking_metrics(truth, scores)["average_precision"]


def ranking_metrics(truth: Any, scores: Any) -> dict[str, float]:
    """All four, from one comparison of each true label with the others in its row."""
    truth, scores = paired(truth, scores)
    truth, scores = logical(truth, "The truth"), numbers(scores, "The matrix of scores")
    n, q = truth.shape
    rows, labels = np.divmod(np.flatnonzero(truth), q)
    parts = np.array_split(np.arange(len(rows)), len(rows) * q // _CELLS + 1)
    higher, ahead, true_ahead, false_not_lower = np.hstack(
        [_standing(truth, scores, rows[part], labels[part]) for part in parts], dtype=int
    )
    n_true = np.bincount(rows, minlength=n)
    is_kept = (n_true > 0) & (n_true < q)

    def mean(per_label: np.ndarray, divisor: Any = 1) -> float:
        per_row = np.bincount(rows, per_label, n) / np.maximum(divisor, 1)
        return float(per_row[is_kept].mean()) if is_kept.any() else math.nan

    return {
        "ranking_loss": mean(false_not_lower, n_true * (q - n_true)),
        "one_error": mean((true_ahead == 0) & (higher > 0)),
        "coverage": float(ahead[true_ahead == n_true[rows] - 1].sum() / n),
        "average_precision": mean((true_ahead + 1) / (ahead + 1), n_true),
    }


def _standing(
    truth: Bool[np.ndarray, "n q"],
    scores: Float[np.ndarray, "n q"],
    rows: Int[np.ndarray, " cells"],
    labels: Int[np.ndarray, " cells"],
) -> Int[np.ndarray, "4 cells"]:
    """How many labels in each cell's row: score higher; rank ahead; do, and are true; are false
    and score no lower."""
    own, others, is_true = (
        scores[rows, labels],
        scores.take(rows, 0).T.copy(),
        truth.take(rows, 0).T.copy(),
    )
    higher, not_lower = others > own, others >= own
    ahead = higher | not_lower & (np.arange(len(others))[:, None] > labels)
    cases = np.stack([higher, ahead, ahead & is_true, not_lower & ~is_true])
    return cases.view(np.uint8).sum(axis=1, dtype=np.min_scalar_type(len(others)))
