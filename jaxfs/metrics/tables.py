"""Which metrics each kind of target gets, and which way is better."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxfs.inputs.parameters import check_choice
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

#: The one that tables show and `tune` follows, unless another is named.
HEADLINE = {"labels": "average_precision", "distributions": "chebyshev", "classes": "accuracy"}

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


def check_metrics(names: Any, kind: str) -> tuple[str, ...]:
    """Distinct names of metrics for that kind of target, from one, several or (None) all."""
    if names is None:
        return METRICS[kind]
    names = list(names) if np.iterable(names) and not isinstance(names, str) else [names]
    if not names:
        raise ValueError(f"metrics is empty. Name one or more of {', '.join(METRICS[kind])}.")
    for name in names:
        check_choice("metrics", name, METRICS[kind])
    return tuple(dict.fromkeys(names))


def measure(
    kind: str, truth: Any, prediction: Any, scores: Any = None, names: Sequence[str] | None = None
) -> dict[str, float]:
    """The named metrics, or all of that kind. Those that rank labels need their `scores`."""
    names = check_metrics(names, kind)
    ranked = ranking_metrics(truth, scores) if set(names) - _FUNCTIONS.keys() else {}
    return {
        name: ranked[name] if name in ranked else _FUNCTIONS[name](truth, prediction)
        for name in names
    }
