"""Exact nearest neighbours, in blocks.

Matrix products give ‖x − q‖² = ‖x‖² − 2x·q + ‖q‖² quickly but with cancellation, so they only
nominate candidates. The candidates are then ranked by Σ(x − q)². `shortlist` does that in NumPy.
The compiled search here, whose work is fixed, takes tracers, accelerators and data full of ties.
"""

import math
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, ArrayLike, Bool, Float, Int

from jaxfs.kernels.devices import on_cpu, precision
from jaxfs.kernels.namespaces import is_traced
from jaxfs.kernels.shortlist import CrowdedError, shortlisted_neighbours
from jaxfs.kernels.smallest import (
    Found,
    ascending,
    block_width,
    blocks_of_rows,
    product_noise,
    smallest,
)

Neighbours = tuple[Int[Array, "m k"], Float[Array, "m k"]]

_SMALL = 1e10  # multiply-adds; up to here an accelerator does not repay a compilation
_SPARE = 6  # candidates beyond the k that are wanted
_WORK_PER_CALL = 5e10  # multiply-adds between returns to Python
_ROUGH_FROM = 5000  # with fewer points, trying float32 first does not repay its compilation


class _Points(NamedTuple):
    """The points as given, and moved near the origin so that their products lose little."""

    given: Float[Array, "n d"]
    centre: Float[Array, " d"]
    unit: Float[Array, ""]
    moved: Float[Array, "n d"]
    rough: Float[Array, "n d"] | None
    norms: Float[Array, " n"]


def nearest_neighbours(
    points: Float[ArrayLike, "n d"],
    k: int,
    queries: Float[ArrayLike, "m d"] | None = None,
    *,
    measured: bool = True,
) -> Neighbours:
    """Each query's k nearest points, nearest first: their indices and squared distances.

    Distances that are equal up to rounding go to the lower index. Without `queries` the points
    themselves are the queries, and none is its own neighbour. Memory is linear in the rows.
    A caller that needs only the indices saves time with `measured=False`, and gets rough distances.
    """
    n, d = np.shape(points)
    available = n - (queries is None)
    if not 1 <= k <= available:
        raise ValueError(f"The number of neighbours must be from 1 to {available}, not {k}.")
    m = n if queries is None else np.shape(queries)[0]
    is_for_host = on_cpu() or m * n * d <= _SMALL
    if is_for_host and not is_traced(points, queries):
        dtype = jnp.result_type(points, 0.0)
        given, asked = (
            np.asarray(points, dtype),
            None if queries is None else np.asarray(queries, dtype),
        )
        with suppress(CrowdedError):
            return jax.device_put(shortlisted_neighbours(given, k, asked, measured=measured))
    return _compiled_neighbours(points, k, queries, m)


def _compiled_neighbours(
    points: ArrayLike, k: int, queries: ArrayLike | None, m: int
) -> Neighbours:
    n, d = np.shape(points)
    prepared = _prepare(points)
    queries = None if queries is None else jnp.asarray(queries, prepared.given.dtype)
    rows = blocks_of_rows(m, min(m, 2 * block_width(n, m)))
    calls = math.ceil(m * n * (d + 50) / _WORK_PER_CALL)
    hopeful = np.True_
    if calls == 1 or is_traced(prepared, queries):
        return _search(prepared, queries, rows, hopeful, k, m)[1]

    blocks = math.ceil(len(rows) / calls)
    parts = []
    for part in np.resize(rows, (math.ceil(len(rows) / blocks), blocks, rows.shape[1])):
        hopeful, found = jax.device_get(_search(prepared, queries, part, hopeful, k, part.size))
        parts.append(found)
    indices, distances = (np.concatenate(side)[:m] for side in zip(*parts, strict=True))
    return jnp.asarray(indices), jnp.asarray(distances)


@jax.jit
def _prepare(points: Float[Array, "n d"]) -> _Points:
    points = points.astype(jnp.result_type(points, 0.0))
    # A median of medians of nine rows ignores outliers, and leaves sparse columns at zero.
    sample = points[np.linspace(0, len(points) - 1, 9).astype(int)]
    centre = _median(*_median(*sample.reshape(3, 3, -1)))
    unit = jnp.maximum(jnp.abs(points - centre).max(), 1e-30)
    moved = (points - centre) / unit
    try_rough = len(points) >= _ROUGH_FROM and points.dtype == jnp.float64
    rough = moved.astype(jnp.float32) if try_rough else None
    return _Points(points, centre, unit, moved, rough, (moved**2).sum(axis=1))


def _median(a: Array, b: Array, c: Array) -> Array:
    return jnp.clip(a, jnp.minimum(b, c), jnp.maximum(b, c))


@partial(jax.jit, static_argnames=("k", "m"))
def _search(
    points: _Points,
    queries: Float[Array, "all d"] | None,
    rows: Int[Array, "blocks width"],
    hopeful: Bool[Array, ""],
    k: int,
    m: int,
) -> tuple[Bool[Array, ""], Neighbours]:
    """Search block by block: in float32, until a block's ties are too close for it."""

    def search(hopeful: Array, rows: Array) -> tuple[Array, Found]:
        block = (points.given if queries is None else queries)[rows]
        using = partial(_search_block, points, block, rows if queries is None else None, k)
        if (rough := points.rough) is None:
            return hopeful, using(points.moved)[1]
        nothing = jnp.zeros((k, len(rows)), jnp.int32), jnp.zeros((k, len(rows)), block.dtype)
        sure, found = lax.cond(hopeful, lambda: using(rough), lambda: (hopeful, nothing))
        return sure, lax.cond(sure, lambda: found, lambda: using(points.moved)[1])

    hopeful, found = lax.scan(search, hopeful, rows)
    indices, distances = (side.transpose(0, 2, 1).reshape(-1, k)[:m] for side in found)
    return hopeful, (indices, distances)


def _search_block(
    points: _Points,
    queries: Float[Array, "width d"],
    own: Int[Array, " width"] | None,
    k: int,
    moved: Float[Array, "n d"],
) -> tuple[Bool[Array, ""], Found]:
    """The neighbours of a block, and whether every other point is certainly farther."""
    n, d = moved.shape
    block = ((queries - points.centre) / points.unit).astype(moved.dtype)
    norms = (block**2).sum(axis=1)
    products = jnp.matmul(moved, block.T, precision=precision())
    estimates = jnp.maximum(points.norms.astype(moved.dtype)[:, None] - 2 * products + norms, 0)
    if own is not None:
        estimates = jnp.where(jnp.arange(n)[:, None] == own, jnp.inf, estimates)
    count = min(k + _SPARE, n - (own is not None))
    candidates, estimates = smallest(estimates, count, product_noise(norms, d))

    candidates = ascending(candidates)
    exact = lax.map(
        lambda pair: _distances(points.given[pair[0]], pair[1]), (candidates.T, queries)
    )
    places, distances = smallest(exact.T, k)
    others = estimates[-1] - 4 * product_noise(norms + estimates[-1], d)
    sure = (distances[-1] / points.unit**2 < others).all()
    return sure, (jnp.take_along_axis(candidates, places, axis=0), distances)


def _distances(rows: Float[Array, "count d"], query: Float[Array, " d"]) -> Float[Array, " count"]:
    """Σ(x − q)². XLA adds up much faster by a product with ones than by a sum."""
    return jnp.matmul((rows - query) ** 2, jnp.ones_like(query), precision=precision())
