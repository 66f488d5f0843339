"""Which metrics each kind of target gets, and which way is better."""

from typing import Any

from jaxfs.metrics import classes, distributions, labels
from jaxfs.metrics.ranking import ranking_metrics

#: The metrics that `jaxfs.evaluate` reports for each kind of target.
METRICS: dict[str, tuple[str, ...]] = {
    "labels": (
        "hamming_loss",
        "ranking_loss",
        "one_error",
        "coverage",
        "average_precision",
        "micro_f1",
        "macro_f1",
    ),
    "distributions": (
        "chebyshev",
        "clark",
        "canberra",
        "kullback_leibler",
        "cosine",
        "intersection",
    ),
    "classes": ("accuracy", "macro_precision", "macro_f1", "error_rate"),
}

_GAINS = {
    "accuracy",
    "average_precision",
    "cosine",
    "intersection",
    "macro_f1",
    "macro_precision",
    "micro_f1",
}

#: For every metric's name, whether a higher value is better.
HIGHER_IS_BETTER = {name: name in _GAINS for names in METRICS.values() for name in names}

_FUNCTIONS = vars(classes) | vars(distributions) | vars(labels)


def measure(kind: str, truth: Any, prediction: Any, scores: Any = None) -> dict[str, float]:
    """Every metric of that kind of target. A label matrix also needs the labels' `scores`."""
    ranked = ranking_metrics(truth, scores) if kind == "labels" else {}
    return {
        name: ranked[name] if name in ranked else _FUNCTIONS[name](truth, prediction)
        for name in METRICS[kind]
    }
