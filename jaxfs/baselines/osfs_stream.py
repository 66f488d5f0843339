"""The search of OSFS and Fast-OSFS: keep a set in which no member is separated from the class.

A feature is separated if it tests independent of the class given some subset of the other members.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy import special

from jaxfs.baselines.independence import FisherZ, GSquared, Positions, Test, critical_correlation
from jaxfs.kernels.information import equal_width
from jaxfs.selectors.screen import CorrelationScreen, unit_rows
from jaxfs.selectors.stream import Stream


class OSFSStream(Stream):
    """The stream that `OSFS.stream` and `FastOSFS.stream` open. It holds the members alone.

    `n_bins` is None for Fisher's z test, and else the number of bins for G².
    """

    def __init__(
        self, y: Int[np.ndarray, " n"], *, alpha: float, n_bins: int | None, depth: int, fast: bool
    ) -> None:
        self._y = unit_rows(y[None].astype(float))[0] if n_bins is None else y
        screen = None if n_bins else CorrelationScreen(self._y[None], np.ones(len(y), dtype=bool))
        super().__init__(len(y), screen, bar=critical_correlation(alpha, len(y)))
        self._alpha, self._n_bins, self._depth, self._fast = alpha, n_bins, depth, fast
        self._indices = np.zeros(0, dtype=np.intp)
        self._columns = np.zeros((0, len(y)), dtype=np.uint8)

    @property
    def selected(self) -> Int[np.ndarray, " k"]:
        """The columns kept so far, by their position in the stream, ascending."""
        return self._indices.copy()

    def _take(
        self,
        indices: Int[np.ndarray, " m"],
        columns: Float[np.ndarray, "m n"],
        categorical: Bool[np.ndarray, " m"],
    ) -> Float[np.ndarray, " m"]:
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
        pool = np.vstack([self._columns, columns])
        test = (GSquared if self._n_bins else FisherZ)(pool, self._y, self._alpha)
        members, arrivals = np.split(np.arange(len(pool)), [len(self._indices)])
        members = Search(test, self._depth, self._fast).run(members, arrivals)
        self._indices, self._columns = np.append(self._indices, indices)[members], pool[members]


class Search:
    """Takes arrivals that depend on the class into the members. Both are positions in a pool.

    Two facts save most of the tests and change no result. The members have survived every subset of
    each other, so only subsets that hold the arrival can separate one, in OSFS too. And most
    arrivals change nothing, so many are tested against the same members at once.
    """

    def __init__(self, test: Test, depth: int, fast: bool) -> None:
        self._test, self._depth, self._fast = test, depth, fast

    def run(self, members: Positions, arrivals: Positions) -> Positions:
        """The members after all arrivals, oldest first."""
        width = 4
        while len(arrivals):
            window = arrivals[:width]
            matters = ~self._separated(window, members)[0]
            if not self._fast:
                matters |= self._separated(members, members, window).any(axis=1)
                matters &= ~self._test.same(window[:, None], members).any(axis=1)
            if matters.any():
                first = int(matters.argmax())
                members = self._visit(members, window[first : first + 1])
                arrivals, width = arrivals[first + 1 :], max(first + 1, width // 2)
            else:
                arrivals, width = arrivals[width:], 2 * width
        return members

    def _visit(self, members: Positions, arrival: Positions) -> Positions:
        """Remove separated members, oldest first and each at once, then settle the arrival."""
        doomed = members[self._separated(members, members, arrival)[0]]
        for count, member in enumerate(doomed):
            # An earlier removal may have taken away the subset that separated this one.
            if count == 0 or self._separated(np.array([member]), members, arrival).item():
                members = members[members != member]
        if self._fast or len(doomed) == 0 or not self._separated(arrival, members).item():
            return np.append(members, arrival)
        return members

    def _separated(
        self, features: Positions, members: Positions, arrivals: Positions | None = None
    ) -> Bool[np.ndarray, "arrivals features"]:
        """Whether some subset of the members, with each arrival added, separates each feature."""
        added = () if arrivals is None else (arrivals[:, None, None],)
        found = np.zeros((1 if arrivals is None else len(arrivals), len(features)), dtype=bool)
        for subsets in self._subsets(members, len(added), found.size):
            pending = np.flatnonzero(~found.all(axis=0))
            if len(pending) == 0:
                break
            feature = features[None, pending, None]
            independent = self._test.independent(feature, *subsets, *added)
            for given in subsets if added else ():
                independent &= given != feature
            found[:, pending] |= independent.any(axis=2)
        return found

    def _subsets(self, members: Positions, n_added: int, n_uses: int) -> Iterator[Positions]:
        """Subsets of the members as columns, smallest first, a batch of tests at a time."""
        step = max(1, self._test.batch // max(n_uses, 1))
        for size in range(1 - n_added, min(self._depth - n_added, len(members)) + 1):
            subsets = _combinations(len(members), size)
            for start in range(0, subsets.shape[1], step):
                yield members[subsets[:, start : start + step]]


@lru_cache(maxsize=32)
def _combinations(count: int, size: int) -> Int[np.ndarray, "size subsets"]:
    return np.array(list(combinations(range(count), size)), dtype=np.intp).T.copy()
