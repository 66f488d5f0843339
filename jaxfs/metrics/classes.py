"""Metrics of one predicted class for each row."""

from typing import Any

from jaxfs.metrics.checks import paired


def accuracy(truth: Any, prediction: Any) -> float:
    """The fraction of rows predicted exactly."""
    truth, prediction = paired(truth, prediction)
    return float((truth == prediction).reshape(len(truth), -1).all(axis=1).mean())


def error_rate(truth: Any, prediction: Any) -> float:
    """1 − accuracy."""
    return 1 - accuracy(truth, prediction)
