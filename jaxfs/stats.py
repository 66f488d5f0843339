"""Tests of whether methods differ over several data sets.

`scores` has a row for each of N data sets and a column for each of k methods.
"""

import math
from typing import NamedTuple

import numpy as np
from jaxtyping import ArrayLike, Float
from scipy import stats

from jaxfs.inputs.parameters import check_count, check_number


class Significance(NamedTuple):
    """A statistic, and the chance of one as large if all methods were equally good."""

    statistic: float
    p_value: float


class WinTieLoss(NamedTuple):
    """On how many data sets one method is better than another, level with it, and worse."""

    wins: int
    ties: int
    losses: int


def ranks(scores: ArrayLike, *, higher_is_better: bool) -> Float[np.ndarray, "N k"]:
    """Each method's rank on each data set. 1 is best, ties share the average, and NaN is last."""
    return stats.rankdata(_losses(scores, higher_is_better), axis=1)


def friedman(scores: ArrayLike, *, higher_is_better: bool = True) -> Significance:
    """χ² = 12N/(k(k+1))·[ΣR_j² − k(k+1)²/4] for mean ranks R, on k − 1 degrees of freedom.

    Unlike SciPy's, it has no correction for ties. The direction matters only in placing NaN last.
    """
    between, _, N, k = _rank_variation(scores, higher_is_better)
    statistic = 12 * between / (N * k * (k + 1))
    return Significance(statistic, float(stats.chi2.sf(statistic, k - 1)))


def iman_davenport(scores: ArrayLike, *, higher_is_better: bool = True) -> Significance:
    """F = (N−1)χ²/(N(k−1) − χ²), on k − 1 and (k−1)(N−1) degrees of freedom.

    It is less conservative than Friedman's χ². If every data set gives the same strict order, F is
    infinite and p is 0.
    """
    between, most, N, k = _rank_variation(scores, higher_is_better)
    statistic = (N - 1) * between / (most - between) if between < most else math.inf
    return Significance(statistic, float(stats.f.sf(statistic, k - 1, (k - 1) * (N - 1))))


def nemenyi(n_methods: int, n_datasets: int, alpha: float = 0.05) -> float:
    """The critical difference for all pairs: mean ranks at least this far apart differ.

    It is q·√(k(k+1)/(6N)), where q·√2 is the 1 − α quantile of the studentised range.
    """
    error = _standard_error(n_methods, n_datasets, alpha)
    return float(stats.studentized_range.ppf(1 - alpha, n_methods, np.inf) / math.sqrt(2) * error)


def bonferroni_dunn(n_methods: int, n_datasets: int, alpha: float = 0.05) -> float:
    """The critical difference against one control: Φ⁻¹(1 − α/(2(k−1)))·√(k(k+1)/(6N))."""
    error = _standard_error(n_methods, n_datasets, alpha)
    return float(stats.norm.isf(alpha / (2 * (n_methods - 1))) * error)


def win_tie_loss(
    ours: ArrayLike, theirs: ArrayLike, *, higher_is_better: bool, tolerance: float = 0.0
) -> WinTieLoss:
    """Count the data sets by who scores better. Scores within `tolerance` tie, and NaN loses."""
    check_number("tolerance", tolerance)
    if np.ndim(ours) != 1 or np.shape(ours) != np.shape(theirs):
        raise ValueError(
            "Each method needs one score for each data set, but the shapes are "
            f"{np.shape(ours)} and {np.shape(theirs)}."
        )
    a, b = _losses(np.column_stack([ours, theirs]), higher_is_better).T
    wins, losses = int((a + tolerance < b).sum()), int((b + tolerance < a).sum())
    return WinTieLoss(wins, len(a) - wins - losses, losses)


def _losses(scores: ArrayLike, higher_is_better: bool) -> Float[np.ndarray, "N k"]:
    values = np.asarray(scores, dtype=float)
    if values.ndim != 2 or values.size == 0:
        raise ValueError(
            "scores needs a row for each data set and a column for each method, "
            f"but has shape {values.shape}."
        )
    return np.where(np.isnan(values), np.inf, -values if higher_is_better else values)


def _rank_variation(scores: ArrayLike, higher_is_better: bool) -> tuple[float, float, int, int]:
    """The rank sums' squared deviations, the most that they can be, N and k.

    Ranks are halves, so both sums are exact and perfect agreement is never missed by rounding.
    """
    table = ranks(scores, higher_is_better=higher_is_better)
    N, k = table.shape
    if N < 2 or k < 2:
        raise ValueError(f"The test needs at least two data sets and two methods, not {N} and {k}.")
    between = float(((table.sum(axis=0) - N * (k + 1) / 2) ** 2).sum())
    return between, N**2 * k * (k**2 - 1) / 12, N, k


def _standard_error(k: int, N: int, alpha: float) -> float:
    check_count("n_methods", k, 2)
    check_count("n_datasets", N)
    check_number("alpha", alpha, 1e-9, 0.5)
    return math.sqrt(k * (k + 1) / (6 * N))
