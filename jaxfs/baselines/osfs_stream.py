"""OSFS and Fast-OSFS over a stream: what arrives is tested for relevance, then searched."""

import numpy as np
from jaxtyping import Float, Int
from scipy import special

from jaxfs.baselines.independence import FisherZ, GSquared, critical_correlation
from jaxfs.baselines.osfs_search import Search
from jaxfs.kernels.correlation import unit_rows
from jaxfs.kernels.information import equal_width
from jaxfs.selectors.screen import CorrelationScreen
from jaxfs.selectors.stream import Arrivals, Stream


class OSFSStream(Stream):
    """The stream that `OSFS.stream` and `FastOSFS.stream` open. It holds the members alone.

    `n_bins` is None for Fisher's z test, and else the number of bins for G².
    """

    def __init__(
        self, y: Int[np.ndarray, " n"], *, alpha: float, n_bins: int | None, depth: int, fast: bool
    ) -> None:
        self._y = unit_rows(y[None].astype(float))[0] if n_bins is None else y
        screen = None if n_bins else CorrelationScreen(self._y[None], np.ones(len(y), dtype=bool))
        super().__init__(len(y), screen, bar=float(critical_correlation(alpha, len(y))))
        self._alpha, self._n_bins, self._depth, self._fast = alpha, n_bins, depth, fast
        self._indices = np.zeros(0, dtype=np.intp)
        self._columns = np.zeros((0, len(y)), dtype=np.uint8)

    @property
    def selected(self) -> Int[np.ndarray, " k"]:
        """The columns kept so far, by their position in the stream, ascending."""
        self._take_waiting()
        return self._indices.copy()

    def _take(self, arrivals: Arrivals) -> Float[np.ndarray, " m"]:
        indices, columns, categorical = arrivals
        if self._n_bins is None:
            columns = unit_rows(columns)
            relevance = np.abs(columns @ self._y)
            related = relevance > self._bar
        else:
            columns = np.ascontiguousarray(equal_width(columns.T, self._n_bins, categorical).T)
            test, each = GSquared(columns, self._y, self._alpha), np.arange(len(columns))
            statistic = test.statistic(each)
            entropy = special.entr(np.bincount(self._y) / self.n_rows).sum()
            relevance = statistic / (2 * self.n_rows * entropy)
            related = statistic > special.chdtri(self._y.max(), self._alpha)  # at the least freedom
            related[related] = ~test.independent(each[related])
        if related.any():
            self._search(indices[related], columns[related])
        return relevance

    def _search(self, indices: Int[np.ndarray, " m"], columns: np.ndarray) -> None:
        pool = np.vstack([self._columns, columns, np.zeros_like(columns[0])])
        test = (GSquared if self._n_bins else FisherZ)(pool, self._y, self._alpha)
        members, arrivals = np.split(np.arange(len(pool) - 1), [len(self._indices)])
        members = Search(test, self._depth, self._fast, self.n_rows).run(members, arrivals)
        self._indices, self._columns = np.append(self._indices, indices)[members], pool[members]
