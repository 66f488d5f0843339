"""Functions of (truth, prediction), and a table of which are better when higher."""

from jaxfs.metrics.classes import accuracy, error_rate
from jaxfs.metrics.distributions import (
    canberra,
    chebyshev,
    clark,
    cosine,
    intersection,
    kullback_leibler,
)
from jaxfs.metrics.labels import hamming_loss, macro_f1, macro_precision, micro_f1
from jaxfs.metrics.ranking import average_precision, coverage, one_error, ranking_loss
from jaxfs.metrics.tables import HIGHER_IS_BETTER, METRICS, measure

__all__ = [
    "HIGHER_IS_BETTER",
    "METRICS",
    "accuracy",
    "average_precision",
    "canberra",
    "chebyshev",
    "clark",
    "cosine",
    "coverage",
    "error_rate",
    "hamming_loss",
    "intersection",
    "kullback_leibler",
    "macro_f1",
    "macro_precision",
    "measure",
    "micro_f1",
    "one_error",
    "ranking_loss",
]
