"""The search of OSFS and Fast-OSFS: keep a set in which no member is separated from the class.

A feature is separated if it tests independent of the class given some subset of the other members.
"""

import math
from functools import lru_cache
from itertools import combinations

import numpy as np
from jaxtyping import Bool, Int

from jaxfs.baselines.independence import NOTHING, Positions, Test
from jaxfs.inputs.limits import require_memory

_FEW = 8  # columns, among which every possible test is run at once
_CHEAP_ROWS = 256  # up to here, a call to NumPy costs more than the tests that it runs


class Search:
    """Takes arrivals that depend on the class into the members. Both are positions in a pool.

    Two facts save most of the tests and change no result. The members have survived every subset of
    each other, so only subsets that hold the arrival can separate one, in OSFS too. And most
    arrivals change nothing, so many are tested against the same members at once.
    """

    def __init__(self, test: Test, depth: int, fast: bool, n_rows: int) -> None:
        self._test, self._depth, self._fast = test, depth, fast
        self._few = _FEW if n_rows <= _CHEAP_ROWS else 0

    def run(self, members: Positions, arrivals: Positions) -> Positions:
        """The members after all arrivals, oldest first."""
        width = 4
        while len(arrivals):
            if len(members) + max(width, 4) <= self._few:
                count, changed = self._among_few(members, arrivals[: self._few - len(members)])
                width = 2 * count if changed is None else 4
            else:
                count, changed = self._until_change(members, arrivals[:width])
                width = 2 * width if changed is None else count + width // 2
            members, arrivals = members if changed is None else changed, arrivals[count:]
        return members

    def _among_few(self, members: Positions, window: Positions) -> tuple[int, Positions | None]:
        """Take in a whole window, for a set so small that most arrivals change it.

        One call runs every test that could matter. Subsets of the pool are bit masks.
        """
        pool = np.append(members, window)
        choices = _subsets(len(pool), 1, self._depth)
        independent = self._test.independent(pool[:, None], *np.append(pool, NOTHING)[choices])
        masks = np.append(1 << np.arange(len(pool)), 0)[choices].sum(axis=0)
        separators = [masks[row].tolist() for row in independent]
        same = self._test.same(pool[:, None], pool).tolist()

        def is_separated(feature: int) -> bool:
            outside = ~sum(1 << each for each in kept if each != feature)
            return any(not mask & outside for mask in separators[feature])

        kept = list(range(len(members)))
        for arrival in range(len(members), len(pool)):
            if is_separated(arrival) if self._fast else any(same[arrival][each] for each in kept):
                continue
            kept.append(arrival)
            for feature in kept.copy():
                if is_separated(feature):
                    kept.remove(feature)
        return len(window), None if kept == list(range(len(members))) else pool[kept]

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
