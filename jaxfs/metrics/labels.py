"""Metrics of predicted label sets.

Precision and F1 take 0/0 as 0. They also take class vectors, and then count the classes that
occur in either.
"""

from typing import Any

import numpy as np
from jaxtyping import Int

from jaxfs.metrics.checks import logical, paired


def hamming_loss(truth: Any, prediction: Any) -> float:
    """The fraction of labels mispredicted."""
    truth, prediction = paired(truth, prediction)
    return float((logical(truth, "The truth") != logical(prediction, "The prediction")).mean())


def micro_f1(truth: Any, prediction: Any) -> float:
    """2TP / (2TP + FP + FN), with the counts pooled over the labels."""
    hits, true, predicted = _counts(truth, prediction).sum(axis=1)
    return float(2 * hits / max(true + predicted, 1))


def macro_f1(truth: Any, prediction: Any) -> float:
    """The mean over the labels of 2TP / (2TP + FP + FN)."""
    hits, true, predicted = _counts(truth, prediction)
    return float((2 * hits / np.maximum(true + predicted, 1)).mean())


def macro_precision(truth: Any, prediction: Any) -> float:
    """The mean over the labels of TP / (TP + FP)."""
    hits, _, predicted = _counts(truth, prediction)
    return float((hits / np.maximum(predicted, 1)).mean())


def _counts(truth: Any, prediction: Any) -> Int[np.ndarray, "3 q"]:
    """For each label or class, the rows where it is: true and predicted; true; predicted."""
    truth, prediction = paired(truth, prediction)
    if truth.ndim == 1:
        classes, (true, predicted) = np.unique([truth, prediction], return_inverse=True)
        sides = true[true == predicted], true, predicted
        return np.array([np.bincount(side, minlength=len(classes)) for side in sides])
    true, predicted = logical(truth, "The truth"), logical(prediction, "The prediction")
    q = true.shape[1]
    cells = map(np.flatnonzero, (true & predicted, true, predicted))
    return np.array([np.bincount(each % q, minlength=q) for each in cells])
