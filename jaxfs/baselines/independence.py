"""Tests of whether a feature is independent of the class, given other features.

A test is bound to a pool of columns, and takes arrays of positions in that pool. They broadcast,
so one call runs thousands of tests and shares what they have in common. Every arrival changes the
shapes, so this is NumPy: a compiled version would be compiled again and again.
"""

from typing import Protocol, TypeAlias

import numpy as np
from jaxtyping import Bool, Float, Int, Integer
from scipy import special

Positions: TypeAlias = Int[np.ndarray, "..."]

_NO_VARIANCE = 1e-10
_CACHED_CELLS = 2**16


class Test(Protocol):
    """Conditional independence from the class, for a pool of columns.

    Attributes:
        batch: How many tests one call should run.
    """

    batch: int

    def independent(self, feature: Positions, *given: Positions) -> Bool[np.ndarray, "..."]:
        """Whether p ≥ α for each feature, given the other columns."""

    def same(self, a: Positions, b: Positions) -> Bool[np.ndarray, "..."]:
        """Whether no test could tell two columns apart."""


def critical_correlation(alpha: float, n_rows: int, n_given: int = 0) -> float:
    """The largest |r| at which √(n − |Z| − 3)·|atanh r| is not significant, two-sided."""
    freedom = n_rows - n_given - 3
    return float(np.tanh(-special.ndtri(alpha / 2) / np.sqrt(freedom))) if freedom > 0 else np.inf


class FisherZ:
    """Fisher's z test of the partial correlation. An undefined one counts as independent.

    Args:
        columns: One a row, centred and of unit length.
        y: The class as a number, likewise.
        alpha: The significance level.
    """

    batch = 2**15

    def __init__(
        self, columns: Float[np.ndarray, "p n"], y: Float[np.ndarray, " n"], alpha: float
    ) -> None:
        self._between = columns @ columns.T
        self._with_y = columns @ y
        self._alpha, self._n_rows = alpha, len(y)

    def independent(self, feature: Positions, *given: Positions) -> Bool[np.ndarray, "..."]:
        """Regress the given columns out of the correlation matrix, one at a time."""
        variables = [*given, feature]
        # Row i holds the covariances of variable i with itself, the later variables, and y.
        rows = [
            [1.0, *(self._between[a, b] for b in variables[i + 1 :]), self._with_y[a]]
            for i, a in enumerate(variables)
        ]
        rows.append([1.0])
        for _ in given:
            (variance, *shared), *rest = rows
            weight = (variance > _NO_VARIANCE) / np.maximum(variance, _NO_VARIANCE)
            rows = []
            for i, row in enumerate(rest):
                slope = shared[i] * weight
                rows.append([old - slope * by for old, by in zip(row, shared[i:], strict=True)])
        (of_feature, covariance), (of_y,) = rows
        limit = critical_correlation(self._alpha, self._n_rows, len(given))
        undefined = (of_feature <= _NO_VARIANCE) | (of_y <= _NO_VARIANCE)
        return undefined | (covariance**2 <= min(limit, 2) ** 2 * of_y * of_feature)

    def same(self, a: Positions, b: Positions) -> Bool[np.ndarray, "..."]:
        """Whether the columns are perfectly correlated."""
        return 1 - self._between[a, b] ** 2 <= _NO_VARIANCE


class GSquared:
    """The G² test: 2n·I(f;y|Z) against χ² with (r_f − 1)(r_y − 1)·Π r_z degrees of freedom.

    As in the authors' library, fewer than five rows for each degree of freedom count as
    independence, and empty cells do not reduce the degrees.

    Args:
        codes: One binned column a row.
        y: Class codes.
        alpha: The significance level.
    """

    batch = 2**7

    def __init__(
        self, codes: Integer[np.ndarray, "p n"], y: Int[np.ndarray, " n"], alpha: float
    ) -> None:
        self._codes, self._y, self._alpha = codes, y.astype(np.int32), alpha
        self._n_classes = int(y.max()) + 1
        self._widths = codes.max(axis=1).astype(np.int32) + 1
        self._n_levels = sum((codes == code).any(axis=1) for code in range(self._widths.max()))

    def independent(self, feature: Positions, *given: Positions) -> Bool[np.ndarray, "..."]:
        """Count only the tables that have rows enough to be believed."""
        feature, *others = np.broadcast_arrays(feature, *given)
        freedom = (self._n_levels[feature] - 1) * (self._n_classes - 1)
        for other in others:
            freedom = freedom * self._n_levels[other] * (other != feature)
        counted = (freedom > 0) & (5 * freedom <= len(self._y))
        statistic = self.statistic(feature[counted], *(other[counted] for other in others))
        result = np.ones(feature.shape, dtype=bool)
        result[counted] = special.chdtrc(freedom[counted], statistic) >= self._alpha
        return result

    def same(self, a: Positions, b: Positions) -> Bool[np.ndarray, "..."]:
        """Whether the columns fall into the same bins."""
        return (self._codes[a] == self._codes[b]).all(axis=-1)

    def statistic(self, feature: Positions, *given: Positions) -> Float[np.ndarray, " t"]:
        """G² for a vector of tests."""
        result = np.empty(len(feature))
        step = max(1, _CACHED_CELLS // len(self._y))
        for start in range(0, len(feature), step):
            span = slice(start, start + step)
            table = self._tables(feature[span], [other[span] for other in given])
            of_f, of_y = table.sum(axis=3, keepdims=True), table.sum(axis=2, keepdims=True)
            expected = np.maximum(of_f * of_y, 1) / np.maximum(of_f.sum(axis=2, keepdims=True), 1)
            result[span] = 2 * special.xlogy(table, table / expected).sum(axis=(1, 2, 3))
        return np.maximum(result, 0)

    def _tables(self, feature: Positions, given: list[Positions]) -> Int[np.ndarray, "t z f y"]:
        cells = np.empty((len(feature), len(self._y)), np.int32)
        cells[:] = np.arange(len(feature))[:, None]
        n_cells = len(feature) * self._n_classes
        for columns in (*given, feature):
            width = int(self._widths[columns].max())
            cells *= width
            cells += self._codes[columns]
            n_cells *= width
        cells *= self._n_classes
        cells += self._y
        counts = np.bincount(cells.ravel(), minlength=n_cells)
        return counts.reshape(len(feature), -1, width, self._n_classes)
