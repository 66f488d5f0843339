"""Exact nearest neighbours in NumPy, which compiles nothing and can vary the work by query.

A float32 product estimates every distance. A query's shortlist holds each point that its rounding
leaves in doubt, and Σ(x − q)² settles the order.
"""

import math

import numpy as np
from jaxtyping import Float, Int

from jaxfs.kernels.smallest import product_noise, tie_ratio
from jaxfs.kernels.threads import on_all_cores, one_blas_thread

Neighbours = tuple[Int[np.ndarray, "m k"], Float[np.ndarray, "m k"]]

_FAR = 1e30  # the estimate for padding, and for a query's own row
_CELLS = 2**16  # differences formed at a time


class CrowdedError(Exception):
    """So many distances are nearly equal that the shortlists would be long."""


def shortlisted_neighbours(
    points: Float[np.ndarray, "n d"],
    k: int,
    queries: Float[np.ndarray, "m d"] | None = None,
    *,
    measured: bool = True,
) -> Neighbours:
    """As `nearest_neighbours`, but it may raise `CrowdedError`.

    Unless `measured`, a distance that decides nothing is left as its estimate.
    """
    with one_blas_thread():
        search = _Search(points, k, queries, measured)
        m = len(search.queries)
        width = min(512, max(64, 2**19 // len(points)))
        count = 1 if m <= width else 2 * math.ceil(m / width / 2)
        parts = on_all_cores(search, np.array_split(np.arange(m), count))
    indices, distances = map(np.concatenate, zip(*parts, strict=True))
    return indices, distances


class _Search:
    """Called with some of the queries' row numbers, finds their neighbours."""

    def __init__(
        self, points: np.ndarray, k: int, queries: np.ndarray | None, measured: bool
    ) -> None:
        n, d = points.shape
        self.points, self.k, self.measured = np.ascontiguousarray(points), k, measured
        self.own = queries is None
        self.queries = self.points if queries is None else queries
        # A median of nine rows ignores outliers, and leaves sparse columns at zero.
        sample = points[np.linspace(0, n - 1, 9).astype(int)]
        self.centre = np.sort(sample, axis=0)[4]
        self.unit = float(np.abs(sample - self.centre).max()) or 1.0
        self.groups = min(n, max(128, 8 * k))
        self.moved = np.zeros((n + -n % self.groups, d + 1), np.float32)
        self.moved[:n, d] = self._move(self.points, self.moved[:n, :d]) / 2
        self.moved[n:, d] = _FAR

    def _move(self, rows: np.ndarray, out: np.ndarray) -> Float[np.ndarray, " rows"]:
        """Write the rows, moved near the origin, to `out`, and give their squared norms."""
        with np.errstate(all="ignore"):
            np.subtract(rows, self.centre, out=out, casting="same_kind")
            out /= self.unit
            norms = np.vecdot(out, out)
        if not (self.unit > 1e-15 and norms.max() < 1e-5 * _FAR):  # float32 lacks the range
            raise CrowdedError
        return norms

    def __call__(self, rows: Int[np.ndarray, " width"]) -> Neighbours:
        queries = self.queries[rows[0] : rows[-1] + 1]
        indices, distances, noise = self._shortlist(queries, rows)
        is_doubtful = distances < np.inf
        if not self.measured:
            is_close = distances[:, 1:] <= distances[:, :-1] + noise[:, None]
            is_doubtful[:, 0] = False
            is_doubtful[:, 1:] &= is_close
            is_doubtful[:, :-1] |= is_doubtful[:, 1:]
        places = np.nonzero(is_doubtful)
        distances[places] = self._measure(queries, places[0], indices[places])

        distances, indices = _sorted_by(distances, distances, indices)
        is_farther = distances[:, 1:] > distances[:, :-1] * tie_ratio(self.points.dtype)
        keys = indices.copy()
        keys[:, 1:] += is_farther.cumsum(axis=1) * len(self.points)
        indices, distances = (side[:, : self.k] for side in _sorted_by(keys, indices, distances))
        return indices.astype(np.int32), distances.astype(self.points.dtype)

    def _shortlist(self, queries: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, ...]:
        """The candidates and their estimates, nearest first, and the gap that is sure to be real.

        The k-th smallest of the minima of some groups of points bounds the k-th distance.
        """
        width, d = queries.shape
        block = np.ones((width, d + 1), np.float32)
        norms = self._move(queries, block[:, :d])
        block[:, :d] *= -1
        halves = block @ self.moved.T  # (‖x − q‖² − ‖q‖²) / 2
        if self.own:
            halves[np.arange(width), rows] = _FAR
        minima = halves.reshape(width, -1, self.groups).min(axis=1)
        bound = np.partition(minima, self.k - 1, axis=1)[:, self.k - 1]
        noise = 4 * product_noise(2 * np.abs(norms + bound) + 1e-20, d)
        cells = np.flatnonzero(halves <= (bound + noise / 2)[:, None])
        if len(cells) > width * (2 * self.k + 16 + 8000 / d + len(self.points) / 50):
            raise CrowdedError

        owners, candidates = np.divmod(cells, halves.shape[1])
        counts = np.bincount(owners)
        is_used = np.arange(counts.max()) < counts[:, None]
        indices, estimates = np.zeros(is_used.shape, int), np.full(is_used.shape, np.inf)
        indices[is_used], estimates[is_used] = candidates, halves.ravel()[cells]
        estimates = (2 * estimates + norms[:, None]).clip(min=0) * self.unit**2
        return *_sorted_by(estimates, indices, estimates), noise.astype(float) * self.unit**2

    def _measure(self, queries: np.ndarray, owners: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Σ(x − q)² for pairs of a query and a point."""
        distances, step = np.empty(len(owners)), max(1, _CELLS // queries.shape[1])
        for start in range(0, len(owners), step):
            part = slice(start, start + step)
            gaps = self.points.take(points[part], axis=0)
            gaps -= queries[owners[part]]
            distances[part] = np.vecdot(gaps, gaps)
        return distances


def _sorted_by(keys: np.ndarray, *tables: np.ndarray) -> list[np.ndarray]:
    """The tables, with each row in the order of its keys."""
    order = keys.argsort(axis=1) + keys.shape[1] * np.arange(len(keys))[:, None]
    return [table.take(order) for table in tables]
