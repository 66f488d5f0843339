"""The nearest-neighbour search on NumPy or sparse input."""

import jax
import numpy as np
import scipy.sparse as sp
from jaxtyping import Float, Int

from jaxfs.inputs.features import Matrix, dense
from jaxfs.kernels.neighbours import nearest_neighbours
from jaxfs.kernels.smallest import blocks_of_rows, product_noise, smallest

Neighbours = tuple[Int[np.ndarray, "m k"], Float[np.ndarray, "m k"]]

_DENSE_CELLS = 4e6  # a sparse matrix up to this size is searched as a dense one
_BLOCK = 128


def find_neighbours(
    points: Matrix, k: int, queries: Matrix | None = None, *, measured: bool = True
) -> Neighbours:
    """`nearest_neighbours` in float64, with NumPy results. A large sparse matrix stays sparse."""
    n, d = points.shape
    with jax.enable_x64(True):
        if isinstance(points, sp.csr_array) and n * d > max(_DENSE_CELLS, 5 * points.nnz):
            return _search_sparse(points, k, queries)
        queries = None if queries is None else dense(queries)
        return jax.device_get(nearest_neighbours(dense(points), k, queries, measured=measured))


def _search_sparse(points: sp.csr_array, k: int, queries: Matrix | None) -> Neighbours:
    """SciPy makes each block of distances, and the kernel picks the nearest."""
    own = queries is None
    offsets = _offsets(points)
    points = _move(points, offsets)
    queries = points if own else _move(sp.csr_array(queries), offsets)
    norms, query_norms = ((side * side).sum(axis=1) for side in (points, queries))
    terms = int(np.diff(points.indptr).max())
    m, parts = queries.shape[0], []
    for rows in blocks_of_rows(m, _BLOCK):
        distances = (points @ (-2 * queries[rows]).T).toarray()
        distances += norms[:, None]
        distances += query_norms[rows]
        if own:
            distances[rows, np.arange(_BLOCK)] = np.inf
        noise = product_noise(query_norms[rows], terms)
        indices, nearest = jax.device_get(smallest(distances, k, noise))
        parts.append((indices.T, np.where(nearest > noise, nearest, 0).T))
    indices, nearest = (np.concatenate(side)[:m] for side in zip(*parts, strict=True))
    return indices, nearest


def _offsets(points: sp.csr_array) -> sp.csr_array:
    """The first row's value in each column without zeros: a large offset there would cancel."""
    is_full = np.bincount(points.indices, minlength=points.shape[1]) == points.shape[0]
    return sp.csr_array(points[[0]].toarray() * is_full)


def _move(rows: sp.csr_array, offsets: sp.csr_array) -> sp.csr_array:
    return rows - offsets[np.zeros(rows.shape[0], dtype=int)]
