"""The search of OSFS and Fast-OSFS: keep a set in which no member is separated from the class.

A feature is separated if it tests independent of the class given some subset of the other members.
"""

import math
from functools import lru_cache
from itertools import combinations

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy import special

from jaxfs.baselines.independence import (
    NOTHING,
    FisherZ,
    GSquared,
    Positions,
    Test,
    critical_correlation,
)
from jaxfs.inputs.limits import require_memory
from jaxfs.kernels.information import equal_width
from jaxfs.selectors.screen import CorrelationScreen, unit_rows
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
            count, changed = self._until_change(members, arrivals[:width])
            width = 2 * width if changed is None else count + width // 2
            members, arrivals = members if changed is None else changed, arrivals[count:]
        return members

    def _until_change(self, members: Positions, window: Positions) -> tuple[int, Positions | None]:
        """How many arrivals it takes to change the members, and the new members if any does."""
        survives = matters = ~self._separated(window, members)[0]
        if not self._fast:
            separates = self._separated(members, members, window)
            repeats = self._test.same(window[:, None], members).any(axis=1)
            matters = (survives | separates.any(axis=1)) & ~repeats
        if not matters.any():
            return len(window), None

        first = int(matters.argmax())
        arrival = window[first : first + 1]
        doomed = self._separated(members, members, arrival)[0] if self._fast else separates[first]
        members = self._remove(members, members[doomed], arrival)
        if survives[first] or not self._separated(arrival, members).item():
            members = np.append(members, arrival)
        return first + 1, members

    def _remove(self, members: Positions, doomed: Positions, arrival: Positions) -> Positions:
        """Remove separated members oldest first. A removal may take away what separated another."""
        while len(doomed):
            members, doomed = members[members != doomed[0]], doomed[1:]
            doomed = doomed[self._separated(doomed, members, arrival)[0]]
        return members

    def _separated(
        self, features: Positions, members: Positions, arrivals: Positions | None = None
    ) -> Bool[np.ndarray, "arrivals features"]:
        """Whether some subset of the members, with each arrival added, separates each feature."""
        added = () if arrivals is None else (arrivals[:, None, None],)
        found = np.zeros((1 if arrivals is None else len(arrivals), len(features)), dtype=bool)
        choices = _subsets(len(members), 1 - len(added), self._depth - len(added))
        padded = np.append(members, NOTHING)
        pending, start = np.arange(len(features)), 0
        while len(pending) and start < choices.shape[1]:
            step = max(1, self._test.batch // (len(found) * len(pending)))
            feature = features[None, pending, None]
            subsets = padded[choices[:, start : start + step]]
            independent = self._test.independent(feature, *subsets, *added)
            if added:  # a member cannot be among its own conditions
                independent &= (subsets[:, None] != feature).all(axis=0)
            found[:, pending] |= independent.any(axis=2)
            pending, start = np.flatnonzero(~found.all(axis=0)), start + step
        return found


@lru_cache(maxsize=32)
def _subsets(count: int, least: int, most: int) -> Int[np.ndarray, "size subsets"]:
    """The subsets of range(count) as columns, smallest first, padded with −1."""
    most = min(most, count)
    sizes = range(least, most + 1)
    n_bytes = (64 + 24 * most) * sum(math.comb(count, size) for size in sizes)
    require_memory(n_bytes, f"Listing the subsets of {count} features, at this max_conditions,")
    subsets = [
        each + (-1,) * (most - size) for size in sizes for each in combinations(range(count), size)
    ]
    return np.array(subsets, dtype=np.intp).reshape(len(subsets), most).T.copy()
