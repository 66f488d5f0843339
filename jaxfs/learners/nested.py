"""The learners' neighbour search, in one subset of the columns or in many nested ones."""

import math
from collections.abc import Sequence

import jax
import numpy as np
from jaxtyping import Float, Int

from jaxfs.inputs.features import Matrix, dense
from jaxfs.inputs.limits import require_memory
from jaxfs.inputs.neighbours import find_neighbours
from jaxfs.kernels.nested import search_nested
from jaxfs.kernels.smallest import GROUP, block_width, blocks_of_rows
from jaxfs.kernels.threads import on_all_cores

_STRIDES = (2, 3, 5, 8)
_EXACT = 1e5  # float32 adds whole numbers up to this exactly, and does not take two for a tie


def nested_neighbours(
    points: Matrix, queries: Matrix, sizes: Sequence[int], k: int, *, own: bool = False
) -> Int[np.ndarray, "sizes rows k"]:
    """Each query's k nearest points in the first `size` columns, for each ascending size.

    The last size is all the columns. With `own`, n rows come first that hold each point's nearest
    other points.
    """
    if len(sizes) > 1:
        return _grow(dense(points), dense(queries), sizes, k, own)
    searches = [None] * own + [queries] * (queries.shape[0] > 0)
    found = [find_neighbours(points, k, each, measured=False)[0] for each in searches]
    return np.vstack(found)[None]


def _grow(
    points: Float[np.ndarray, "n d"],
    queries: Float[np.ndarray, "m d"],
    sizes: Sequence[int],
    k: int,
    own: bool,
) -> Int[np.ndarray, "sizes rows k"]:
    """Shapes are rounded up, so that folds and subsets of similar size share one program."""
    n, d = points.shape
    queries = np.vstack([points, queries]) if own else queries
    m = len(queries)
    require_memory(
        8 * m * k * len(sizes), f"A search for {k:,} neighbours in {len(sizes):,} subsets"
    )
    selves = np.where(own & (np.arange(m) < n), np.arange(m), -1)
    dtype = _narrowest(queries if own else np.vstack([points, queries]))
    points, queries = points.astype(dtype, copy=False), queries.astype(dtype, copy=False)
    steps = np.diff(sizes, prepend=0)
    stride = min(_STRIDES, key=lambda stride: np.ceil(steps / stride).sum() * (stride + 1))

    room = _power_of_two(d + max(_STRIDES), least=128)
    is_point = np.arange(n + -n % GROUP**3) < n
    padded_sizes = np.pad(sizes, (0, _power_of_two(len(sizes), least=32) - len(sizes)))
    with jax.enable_x64(True):
        shared = jax.device_put((_transposed(points, room, len(is_point)), is_point))

    def search(rows: np.ndarray) -> np.ndarray:
        block = _transposed(queries[rows], room, len(rows))
        with jax.enable_x64(True):  # each thread has its own setting
            found = search_nested(*shared, block, selves[rows], padded_sizes, k, stride)
        return np.asarray(found)[: len(sizes)]

    found = on_all_cores(search, blocks_of_rows(m, block_width(n, max(m, 128))))
    return np.concatenate(found, axis=-1)[..., :m].transpose(0, 2, 1)


def _narrowest(rows: np.ndarray) -> type:
    """float32, which is twice as fast, if it changes no distance: for 0/1 data and small counts."""
    is_small = np.abs(rows).max() <= _EXACT and (np.ptp(rows, axis=0) ** 2).sum() <= _EXACT
    return np.float32 if is_small and (rows == np.rint(rows)).all() else np.float64


def _power_of_two(count: int, least: int) -> int:
    return max(least, 2 ** math.ceil(math.log2(count)))


def _transposed(rows: np.ndarray, height: int, width: int) -> Float[np.ndarray, "height width"]:
    padded = np.zeros((height, width), rows.dtype)
    padded[: rows.shape[1], : len(rows)] = rows.T
    return padded
