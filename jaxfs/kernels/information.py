"""Binning, and plug-in entropy and mutual information in bits. NumPy in, NumPy out."""

from itertools import product

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int, Integer

from jaxfs.kernels.counting import Sets, count, entropy_terms, look_up, pack, packed_entropy
from jaxfs.kernels.histograms import Histograms
from jaxfs.kernels.threads import in_shares

CACHED_CELLS = 2**16  # a block of float64 that stays in the processor's cache
_TILE = 256


def equal_width(
    X: Float[np.ndarray, "n d"], n_bins: int, categorical: Bool[np.ndarray, " d"] | None = None
) -> Integer[np.ndarray, "n d"]:
    """Bin each column: min(⌊(x − min)/(max − min)·n_bins⌋, n_bins − 1), and 0 if it is constant.

    A categorical column is only recoded, to 0 … r − 1. The codes come in a narrow unsigned
    type, so widen them before doing arithmetic. This stays in NumPy because XLA
    rewrites the division, which moves values that lie on a bin's edge.
    """
    n, d = X.shape
    ends = np.concatenate(in_shares(lambda rows: [X[rows].min(axis=0), X[rows].max(axis=0)], n, d))
    low = ends.min(axis=0).astype(np.float64)
    span = ends.max(axis=0) - low
    span[span == 0] = 1
    codes = np.empty((n, d), dtype=np.min_scalar_type(n_bins))
    in_shares(lambda rows: _bin(X[rows], low, span, n_bins, out=codes[rows]), n, d)

    for column in () if categorical is None else np.flatnonzero(categorical):
        values, recoded = np.unique(X[:, column], return_inverse=True)
        if len(values) - 1 > np.iinfo(codes.dtype).max:
            codes = codes.astype(np.min_scalar_type(len(values) - 1))
        codes[:, column] = recoded
    return codes


def _bin(
    X: Float[np.ndarray, "n d"],
    low: Float[np.ndarray, " d"],
    span: Float[np.ndarray, " d"],
    n_bins: int,
    out: Integer[np.ndarray, "n d"],
) -> None:
    n, d = X.shape
    width = max(1, min(d, CACHED_CELLS // 8))
    height = CACHED_CELLS // width
    for left, top in product(range(0, d, width), range(0, n, height)):
        rows, columns = slice(top, top + height), slice(left, left + width)
        block = X[rows, columns] - low[columns]
        block /= span[columns]
        block *= n_bins
        out[rows, columns] = block
    out -= out == n_bins


def entropy(codes: Integer[np.ndarray, "n d"]) -> Float[np.ndarray, " d"]:
    """H of each column of codes."""
    return packed_entropy(pack(codes).sets, len(codes))


def mutual_information(
    a: Integer[np.ndarray, "n a"], b: Integer[np.ndarray, "n b"]
) -> Float[np.ndarray, "a b"]:
    """I(a;b) = H(a) + H(b) − H(a,b) for each column of `a` and each of `b`."""
    return Histograms(a, b).information


def pairwise_information(codes: Integer[np.ndarray, "n d"]) -> Float[np.ndarray, "d d"]:
    """I(a;b) for all pairs of columns. The diagonal holds the entropies.

    Beside the result this needs one bit for each row and value. Columns are tiled in order of
    their numbers of values, so that empty bins cost nothing.
    """
    n, d = codes.shape
    n_tiles = -(-d // _TILE)
    size = -(-d // n_tiles)
    sets, n_sets, _ = pack(codes, width=n_tiles * size)
    entropies = packed_entropy(sets, n)
    result = np.zeros((n_tiles * size, n_tiles * size))
    order = np.argsort(-n_sets, kind="stable")
    spans = [slice(start, start + size) for start in range(0, len(order), size)]
    with jax.enable_x64(True):
        table = jnp.asarray(entropy_terms(n))
        tiles = [(jnp.asarray(sets[:, :, order[s]]), n_sets[order[s]].max()) for s in spans]
        for i, rows in enumerate(spans if n_sets.any() else ()):
            joints = [_joint_entropy(*tiles[i], *tile, n, table) for tile in tiles[i:]]
            for columns, joint in zip(spans[i:], joints, strict=True):
                block = entropies[order[rows], None] + entropies[order[columns]] - np.asarray(joint)
                block = np.maximum((block + block.T) / 2 if rows == columns else block, 0)
                result[rows, columns], result[columns, rows] = block, block.T
    place = np.argsort(order)[:d]
    return result.take(place, axis=0).take(place, axis=1)


@jax.jit
def _joint_entropy(
    a: Sets, n_a: int, b: Sets, n_b: int, n: int, terms: Float[Array, " counts"]
) -> Float[Array, "a b"]:
    """H(a,b) for two tiles, one cell of all their histograms at a time."""
    shape = a.shape[2], b.shape[2]
    a_sizes, b_sizes = count(a)[:, :, None], count(b)[:, None, :]

    def add_row(i: Int[Array, ""], state: tuple[Array, Array]) -> tuple[Array, Array]:
        def add_cell(j: Int[Array, ""], state: tuple[Array, ...]) -> tuple[Array, ...]:
            total, first_row, first_cell = state
            cell = count(a[:, i, :, None], b[:, j, None])
            return total + look_up(terms, cell), first_row.at[j].add(-cell), first_cell - cell

        start = (*state, jnp.broadcast_to(a_sizes[i], shape))
        total, first_row, first_cell = lax.fori_loop(0, n_b, add_cell, start)
        return total + look_up(terms, first_cell), first_row

    def add_first(j: Int[Array, ""], state: tuple[Array, Array]) -> tuple[Array, Array]:
        total, corner = state
        return total + look_up(terms, first_row[j]), corner - first_row[j]

    start = jnp.zeros(shape), jnp.broadcast_to(b_sizes, (len(b_sizes), *shape))
    total, first_row = lax.fori_loop(0, n_a, add_row, start)
    corner = jnp.broadcast_to(n - a_sizes.sum(axis=0, dtype=jnp.int32), shape)
    total, corner = lax.fori_loop(0, n_b, add_first, (total, corner))
    return total + look_up(terms, corner)


def symmetric_uncertainty(codes: Integer[np.ndarray, "n d"]) -> Float[np.ndarray, "d d"]:
    """2·I(a;b)/(H(a) + H(b)) for all pairs of columns, and 0 where both are constant."""
    result = pairwise_information(codes)
    halves = result.diagonal() / 2
    for row, half in zip(result, halves, strict=True):
        row /= np.maximum(half + halves, np.finfo(float).tiny)
    return result
