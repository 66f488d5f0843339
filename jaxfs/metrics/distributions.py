"""Measures of a predicted label distribution p against the true one d, averaged over the rows.

Clark, Canberra and Kullback–Leibler first clip both to [2.2·10⁻¹⁶, 1], so a label that is zero
in both adds nothing, and no result is infinite.
"""

from typing import Any

import numpy as np

from jaxfs.metrics.checks import numbers, paired

_EPS = float(np.finfo(np.float64).eps)


def chebyshev(truth: Any, prediction: Any) -> float:
    """max |d − p|"""
    d, p = _read(truth, prediction)
    return float(np.abs(d - p).max(axis=1).mean())


def clark(truth: Any, prediction: Any) -> float:
    """√Σ ((d − p) / (d + p))²"""
    d, p = np.clip(_read(truth, prediction), _EPS, 1)
    return float(np.linalg.norm((d - p) / (d + p), axis=1).mean())


def canberra(truth: Any, prediction: Any) -> float:
    """Σ |d − p| / (d + p)"""
    d, p = np.clip(_read(truth, prediction), _EPS, 1)
    return float((np.abs(d - p) / (d + p)).sum(axis=1).mean())


def kullback_leibler(truth: Any, prediction: Any) -> float:
    """Σ d ln(d / p)"""
    d, p = np.clip(_read(truth, prediction), _EPS, 1)
    return float((d * np.log(d / p)).sum(axis=1).mean())


def cosine(truth: Any, prediction: Any) -> float:
    """d·p / (‖d‖ ‖p‖), or 0 if either is zero. Higher is better."""
    d, p = _read(truth, prediction)
    lengths = np.linalg.norm(d, axis=1) * np.linalg.norm(p, axis=1)
    return float(((d * p).sum(axis=1) / np.where(lengths > 0, lengths, 1)).mean())


def intersection(truth: Any, prediction: Any) -> float:
    """Σ min(d, p). Higher is better."""
    d, p = _read(truth, prediction)
    return float(np.minimum(d, p).sum(axis=1).mean())


def _read(truth: Any, prediction: Any) -> tuple[np.ndarray, np.ndarray]:
    truth, prediction = paired(truth, prediction)
    return numbers(truth, "The truth"), numbers(prediction, "The prediction")
