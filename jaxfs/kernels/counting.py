"""The counting kernel: joint histograms of discrete variables, 64 rows to a machine word.

Each value of a variable is held as the set of rows that take it, one bit a row. A cell of a joint
histogram is then the population count of an AND. Each variable's commonest value, called its first,
is left out, since its cells follow by subtraction. The JAX functions here need float64 enabled.
"""

import operator
from functools import reduce
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int, Integer, UInt8, UInt64

from jaxfs.kernels.threads import in_shares

_CHUNK = 32  # XLA fuses a sum of up to 32 words with its population counts, but no longer one

type Sets = UInt64[Array, "chunks *sets words"]


class Packed(NamedTuple):
    """Discrete variables as sets of rows.

    Attributes:
        sets: For each variable, the rows that take each value but its commonest, then padding.
        n_sets: How many of each variable's sets are not padding.
        values: The code that each set stands for.
    """

    sets: UInt64[np.ndarray, "chunks values d words"]
    n_sets: Int[np.ndarray, " d"]
    values: Int[np.ndarray, "values d"]


def pack(codes: Integer[np.ndarray, "n d"], width: int | None = None) -> Packed:
    """Pack columns of codes, skipping unused values. Constant variables pad them to `width`."""
    n, d = codes.shape
    chunks, words = _layout(n)
    sets = np.zeros((int(codes.max()) + 1, width or d, chunks * words * 8), dtype=np.uint8)

    def fill(some: slice) -> None:
        columns = np.ascontiguousarray(codes[:, some].T)
        for value, rows in enumerate(sets):
            rows[some, : -(-n // 8)] = np.packbits(columns == value, axis=1)

    in_shares(fill, d, n)
    split = sets.view(np.uint64).reshape(len(sets), -1, chunks, words)
    sizes = np.bitwise_count(split).sum(axis=(2, 3), dtype=np.intp)
    n_sets = np.maximum(np.count_nonzero(sizes, axis=0) - 1, 0)
    kept = np.argsort(-sizes, axis=0, kind="stable")[1 : n_sets.max() + 1]
    split = split[kept, np.arange(len(n_sets))]
    return Packed(np.ascontiguousarray(np.moveaxis(split, 2, 0)), n_sets, kept)


def unpack(sets: UInt64[np.ndarray, "chunks *sets words"]) -> UInt8[np.ndarray, "*sets rows"]:
    """Each set as a 0/1 vector over the rows, and over the padding after them."""
    whole = np.ascontiguousarray(np.moveaxis(sets, 0, -2)).view(np.uint8)
    return np.unpackbits(whole.reshape(*whole.shape[:-2], -1), axis=-1)


def by_row(codes: Integer[np.ndarray, "n d"], packed: Packed) -> UInt64[np.ndarray, "rows eighths"]:
    """For `repack`: a byte for each row and set, eight sets to a word, then empty rows."""
    (n, d), (chunks, n_values, width, words) = codes.shape, packed.sets.shape
    table = np.zeros((64 * chunks * words + 1, -(-n_values * width // 8) * 8), dtype=bool)
    for place, values in enumerate(packed.values[:, :d].astype(codes.dtype)):
        np.equal(codes, values, out=table[:n, place * width : place * width + d])
    return table.view(np.uint64)


def repack(
    table: UInt64[Array, "rows eighths"], rows: Int[Array, " some"], values: int, d: int
) -> UInt64[Array, "1 values d words"]:
    """The sets of `by_row`, cut down to some rows, a multiple of 64 of them."""
    chosen = table.at[rows].get(mode="promise_in_bounds").reshape(len(rows) // 8, 8, -1)
    octets = (chosen << jnp.arange(8, dtype=jnp.uint64)[:, None]).sum(axis=1)
    octets = lax.bitcast_convert_type(octets, jnp.uint8).reshape(len(rows) // 64, 8, -1)
    words = lax.bitcast_convert_type(octets.transpose(2, 0, 1), jnp.uint64)
    return words[: values * d].reshape(1, values, d, -1)


def _layout(n: int) -> tuple[int, int]:
    """Equal chunks that cover n rows: how many, and the words in each."""
    words = -(-n // 64)
    chunks = -(-words // _CHUNK)
    return chunks, -(-words // chunks)


def count(*factors: Sets, unrolled: bool = False) -> Int[Array, "*sets"]:
    """The sizes of the intersections of sets, which broadcast against one another.

    `unrolled` writes out the sum over words. XLA then fills a table of four axes three times
    faster, and one of two axes more slowly.
    """

    def ones(words: tuple[Array, ...]) -> Array:
        return lax.population_count(reduce(operator.and_, words))

    def add(total: Array, chunk: tuple[Array, ...]) -> tuple[Array, None]:
        if unrolled:
            words = zip(*(jnp.unstack(factor, axis=-1) for factor in chunk), strict=True)
            return total + jnp.asarray(sum(map(ones, words)), jnp.int32), None
        return total + ones(chunk).sum(axis=-1).astype(jnp.int32), None

    shape = jnp.broadcast_shapes(*(factor.shape[1:-1] for factor in factors))
    return lax.scan(add, jnp.zeros(shape, jnp.int32), factors)[0]


def entropy_terms(n: int) -> Float[np.ndarray, " counts"]:
    """−p·log₂p for p = c/n, at index c. Padded, so that nearby n share a compiled program."""
    chunks, words = _layout(n)
    p = np.arange(1, n + 1) / n
    terms = np.zeros(64 * chunks * words + 1)
    terms[1 : n + 1] = -p * np.log2(p)
    return terms


def packed_entropy(sets: UInt64[np.ndarray, "chunks values d words"], n: int) -> np.ndarray:
    """H of each packed variable."""
    terms = entropy_terms(n)
    sizes = np.bitwise_count(sets).sum(axis=(0, -1), dtype=np.intp)
    return terms[sizes].sum(axis=0) + terms[n - sizes.sum(axis=0)]


def look_up(terms: Float[Array, " counts"], cells: Int[Array, "*cells"]) -> Float[Array, "*cells"]:
    """Each cell's share of the entropy. Four times faster than taking logarithms."""
    return terms.at[cells].get(mode="promise_in_bounds", wrap_negative_indices=False)
