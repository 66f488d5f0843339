"""Running the nested neighbour search over all the queries, on every core."""

import math
from collections.abc import Sequence

import jax
import numpy as np
from jaxtyping import Float, Int

from jaxfs.inputs.limits import require_memory
from jaxfs.kernels.nested import search_nested
from jaxfs.kernels.smallest import GROUP, block_width, blocks_of_rows
from jaxfs.learners.threads import on_all_cores

_STRIDES = (2, 5, 8)


def nested_neighbours(
    points: Float[np.ndarray, "n d"],
    queries: Float[np.ndarray, "m d"],
    sizes: Sequence[int],
    k: int,
    *,
    own: bool = False,
) -> Int[np.ndarray, "sizes rows k"]:
    """Each query's k nearest points in the first `size` columns, for each ascending size.

    With `own`, n rows come first that hold each point's nearest other points. Shapes are rounded
    up, so that folds and subsets of similar size share one compiled program.
    """
    n, d = points.shape
    queries = np.vstack([points, queries]) if own else queries
    m = len(queries)
    require_memory(
        8 * m * k * len(sizes), f"A search for {k:,} neighbours in {len(sizes):,} subsets"
    )
    selves = np.where(own & (np.arange(m) < n), np.arange(m), -1)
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


def _power_of_two(count: int, least: int) -> int:
    return max(least, 2 ** math.ceil(math.log2(count)))


def _transposed(rows: np.ndarray, height: int, width: int) -> Float[np.ndarray, "height width"]:
    padded = np.zeros((height, width))
    padded[: rows.shape[1], : len(rows)] = rows.T
    return padded
