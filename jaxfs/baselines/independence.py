"""Tests of whether a feature is independent of the class, given other features.

A test is bound to a pool of columns, and takes arrays of positions in that pool. They broadcast,
so one call runs thousands of tests and shares what they have in common. Every arrival changes the
shapes, so this is NumPy: a compiled version would be compiled again and again.

The pool's last column is all zeros. Conditioning on it changes nothing, so its position, `NOTHING`,
pads subsets of different sizes to one shape.
"""

import math
from typing import Any, Protocol

import numpy as np
from jaxtyping import Bool, Float, Int, Integer
from scipy import special

type Positions = Int[np.ndarray, "..."]

NOTHING = -1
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


def critical_correlation(alpha: float, n_rows: int, n_given: Any = 0) -> Any:
    """The largest |r| at which √(n − |Z| − 3)·|atanh r| is not significant, two-sided."""
    freedom = n_rows - n_given - 3
    limit = np.tanh(-special.ndtri(alpha / 2) / np.sqrt(np.maximum(freedom, 1)))
    return np.where(freedom > 0, limit, 2)  # with too few rows, above every correlation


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
        self._limits = critical_correlation(alpha, len(y), np.arange(len(columns) + 1)) ** 2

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
        limit = self._limits[sum(other != NOTHING for other in given)]
        undefined = (of_feature <= _NO_VARIANCE) | (of_y <= _NO_VARIANCE)
        return undefined | (covariance**2 <= limit * of_y * of_feature)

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

    batch = 2**8

    def __init__(
        self, codes: Integer[np.ndarray, "p n"], y: Int[np.ndarray, " n"], alpha: float
    ) -> None:
        self._codes, self._y, self._alpha = codes, y, alpha
        self._n_classes = int(y.max()) + 1
        counts = np.arange(len(y) + 1)
        self._c_log_c = counts * np.log(np.maximum(counts, 1))
        self._widths = codes.max(axis=1).astype(np.int32) + 1
        self._n_levels = np.sum([(codes == c).any(axis=1) for c in range(self._widths.max())], 0)

    def independent(self, feature: Positions, *given: Positions) -> Bool[np.ndarray, "..."]:
        """Count only the tables that have rows enough to be believed."""
        freedom = (self._n_levels[feature] - 1) * (self._n_classes - 1.0)
        for other in given:
            freedom = freedom * (self._n_levels[other] * (other != feature))
        counted = (freedom > 0) & (freedom <= len(self._y) / 5)
        result = ~counted
        if counted.any():
            spread = np.zeros(counted.shape, dtype=np.intp)
            statistic = self.statistic(*((each + spread)[counted] for each in (feature, *given)))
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
            of_f, of_y = table.sum(axis=2), table.sum(axis=1)
            terms = self._terms(table) - self._terms(of_f) - self._terms(of_y)
            result[span] = 2 * (terms + self._terms(of_f.sum(axis=1)))
        return np.maximum(result, 0)

    def _terms(self, counts: Int[np.ndarray, "... t"]) -> Float[np.ndarray, " t"]:
        return self._c_log_c[counts].reshape(-1, counts.shape[-1]).sum(axis=0)

    def _tables(self, feature: Positions, given: list[Positions]) -> Int[np.ndarray, "z f y t"]:
        """All the tests' tables from one histogram. Cells are numbered in the narrowest type."""
        variables = [*given, feature]
        widths = self._widths[np.array(variables)].max(axis=1).tolist()
        n_cells, n_tests = math.prod(widths) * self._n_classes, len(feature)
        cells = np.zeros((n_tests, len(self._y)), np.min_scalar_type(n_cells))
        for columns, width in zip(variables, widths, strict=True):
            cells *= width
            np.add(cells, self._codes[columns], out=cells, casting="unsafe")
        cells *= self._n_classes
        cells += self._y.astype(cells.dtype)
        offsets = np.arange(0, n_tests * n_cells, n_cells)[:, None]
        counts = np.bincount((cells + offsets).ravel(), minlength=n_tests * n_cells)
        tests_last = counts.reshape(n_tests, n_cells).T.copy()  # sums over short axes are slow
        return tests_last.reshape(-1, widths[-1], self._n_classes, n_tests)
