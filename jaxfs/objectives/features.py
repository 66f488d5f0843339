"""The one operator through which terms reach X, whether it is tall, wide or sparse."""

import abc
from functools import partial
from typing import Literal, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from jaxfs.kernels.devices import on_cpu, to_device
from jaxfs.kernels.namespaces import is_traced
from jaxfs.kernels.neighbours import Neighbours, nearest_neighbours
from jaxfs.kernels.products import (
    host_gram,
    lower_gram,
    narrow_product,
    product,
    transposed_product,
)
from jaxfs.objectives.operators import Diagonal, Operator, Scalable, Symmetric, apply, row_norms

type Scale = Literal["standard", "centre", "minmax"] | None
SCALES: tuple[Scale, ...] = ("standard", "centre", "minmax", None)

_LARGEST_GRAM = 8000  # features; the matrix then takes half a gigabyte


class Features(Scalable):
    """An n×d matrix: `X @ W`, `X.T @ R`, and `X.gram(M)` for XᵀMX."""

    @property
    @abc.abstractmethod
    def shape(self) -> tuple[int, ...]: ...

    @abc.abstractmethod
    def __matmul__(self, W: Float[Array, "d ..."]) -> Float[Array, "n ..."]: ...

    @abc.abstractmethod
    def transposed_product(self, R: Float[Array, "n ..."]) -> Float[Array, "d ..."]:
        """XᵀR."""

    @abc.abstractmethod
    def __abs__(self) -> Features:
        """A matrix whose entries bound the magnitudes of this one's."""

    @abc.abstractmethod
    def dense(self) -> Float[Array, "n d"]:
        """The matrix as an array."""

    @abc.abstractmethod
    def scaled(self, scale: Scale) -> Self:
        """The columns standardised, centred, scaled to [0, 1], or (None) as they are."""

    @abc.abstractmethod
    def gram_diagonal(self, middle: Symmetric | None = None) -> Float[Array, " d"]:
        """The diagonal of XᵀMX. For sparse X it leaves out what is off M's diagonal."""

    @abc.abstractmethod
    def is_nonnegative(self) -> bool:
        """Whether no entry is negative. The values must be concrete."""

    def neighbours(self, k: int) -> Neighbours:
        """Each row's k nearest other rows, and their squared distances."""
        return nearest_neighbours(self.dense(), k)

    def row_norms(self) -> Float[Array, " n"]:
        """Each row's length."""
        return row_norms(self.dense())

    def gram(self, middle: Symmetric | None = None) -> Gram:
        """XᵀMX, formed only where its products are then the cheaper."""
        return Gram(self, middle, None)

    @property
    def T(self) -> _Transposed:
        return _Transposed(self)

    def __jax_array__(self) -> Float[Array, "n d"]:
        return self.dense()


class _Transposed(Scalable):
    X: Features

    def __matmul__(self, R: Float[Array, "n ..."] | Features) -> Float[Array, "d ..."]:
        return self.X.transposed_product(R.dense() if isinstance(R, Features) else R)


class Gram(Operator):
    """XᵀMX, with M the identity if `middle` is None."""

    X: Features
    middle: Symmetric | None
    formed: Float[Array, "d d"] | None

    def __matmul__(self, W: Float[Array, "d ..."]) -> Float[Array, "d ..."]:
        if self.formed is not None:
            return narrow_product(self.formed, W)
        return self.X.T @ apply(self.middle, self.X @ W)

    def __abs__(self) -> Symmetric:
        if self.formed is not None:
            return abs(self.formed)
        return abs(self.X).gram(None if self.middle is None else abs(self.middle))

    def diagonal(self) -> Float[Array, " d"]:
        return self.X.gram_diagonal(self.middle) if self.formed is None else self.formed.diagonal()

    def dense(self) -> Float[Array, "d d"]:
        return _form(self.X, self.middle) if self.formed is None else self.formed


@jax.jit
def _form(X: Features, middle: Symmetric | None) -> Float[Array, "d d"]:
    lower = jnp.tril(lower_gram(X.dense().T, apply(middle, X.dense())))
    return lower + jnp.tril(lower, -1).T


class DenseFeatures(Features):
    """Dense X. It is scaled outright, so that a large offset never meets a Gram matrix."""

    array: Float[Array, "n d"]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.array.shape

    def __matmul__(self, W: Float[Array, "d ..."]) -> Float[Array, "n ..."]:
        return narrow_product(self.array, W)

    def transposed_product(self, R: Float[Array, "n ..."]) -> Float[Array, "d ..."]:
        return transposed_product(self.array, R)

    def __abs__(self) -> DenseFeatures:
        return DenseFeatures(abs(self.array))

    def dense(self) -> Float[Array, "n d"]:
        return self.array

    def is_nonnegative(self) -> bool:
        return bool(np.asarray(self.array).min() >= 0)

    def scaled(self, scale: Scale) -> DenseFeatures:
        return self if scale is None else DenseFeatures(_scale_columns(self.array, scale))

    def gram_diagonal(self, middle: Symmetric | None = None) -> Float[Array, " d"]:
        return (self.array * apply(middle, self.array)).sum(axis=0)

    def gram(self, middle: Symmetric | None = None) -> Gram:
        n, d = self.shape
        if d > min(max(n, 256), 2 * n, _LARGEST_GRAM):
            return Gram(self, middle, None)
        if middle is None and on_cpu() and not is_traced(self):
            return Gram(self, None, to_device(host_gram(np.asarray(self.array))))
        return Gram(self, middle, _form(self, middle))


@partial(jax.jit, static_argnames="scale")
def _scale_columns(X: Float[Array, "n d"], scale: Scale) -> Float[Array, "n d"]:
    if scale == "minmax":
        X = X - X.min(axis=0)
        return X / _or_one(X.max(axis=0))
    X = X - X[0]  # exact for a constant column, and it takes away any large offset
    X = X - X.mean(axis=0)
    return X if scale == "centre" else X / jnp.sqrt(_or_one((X * X).mean(axis=0)))


def _or_one(divisor: Array) -> Array:
    return jnp.where(divisor > 0, divisor, 1)


class SparseFeatures(Features):
    """Sparse X, as its non-zero cells less one `shift` for each column, so it is never dense."""

    rows: Int[Array, " cells"]
    columns: Int[Array, " cells"]
    values: Float[Array, " cells"]
    shift: Float[Array, " d"]
    n_rows: int = eqx.field(static=True)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.n_rows, len(self.shift)

    def __matmul__(self, W: Float[Array, "d ..."]) -> Float[Array, "n ..."]:
        return self._times(W, self.columns, self.rows, self.n_rows) - product(self.shift, W)

    def transposed_product(self, R: Float[Array, "n ..."]) -> Float[Array, "d ..."]:
        shifted = jnp.tensordot(self.shift, R.sum(axis=0), axes=0)
        return self._times(R, self.rows, self.columns, self.shape[1]) - shifted

    def _times(self, V: Array, source: Array, into: Array, size: int) -> Array:
        """Add each cell times row `source` of V to row `into`, in chunks that stay in the cache."""

        def add(total: Array, cells: list[Array]) -> tuple[Array, None]:
            values, source, into = cells
            return total.at[into].add(Diagonal(values) @ jnp.asarray(V)[source]), None

        count = max(len(self.values) // max(self.shape), 1)
        chunks = [
            jnp.pad(each, (0, -len(each) % count)).reshape(count, -1)
            for each in (self.values, source, into)
        ]
        return lax.scan(
            add, jnp.zeros((size, *V.shape[1:]), jnp.result_type(V, self.values)), chunks
        )[0]

    def _sum(self, factors: Float[Array, " cells"], into: Array, size: int) -> Array:
        return jax.ops.segment_sum(self.values * factors, into, size)

    def _with(self, values: Array, shift: Array) -> Self:
        return type(self)(self.rows, self.columns, values, shift, self.n_rows)

    def __abs__(self) -> SparseFeatures:
        return self._with(abs(self.values), -abs(self.shift))

    def dense(self) -> Float[Array, "n d"]:
        return (
            jnp.broadcast_to(-self.shift, self.shape).at[self.rows, self.columns].add(self.values)
        )

    def row_norms(self) -> Float[Array, " n"]:
        excess = self._sum(self.values - 2 * self.shift[self.columns], self.rows, self.shape[0])
        return jnp.sqrt(jnp.maximum(excess + (self.shift**2).sum(), 0))

    def is_nonnegative(self) -> bool:
        return bool(np.asarray(self.values).min() >= 0 >= np.asarray(self.shift).max())

    @partial(jax.jit, static_argnames="scale")
    def scaled(self, scale: Scale) -> Self:
        if scale is None:
            return self
        n, d = self.shape
        if scale == "minmax":
            has_zero = jnp.bincount(self.columns, length=d) < n
            low = jnp.where(has_zero, 0, jnp.inf).at[self.columns].min(self.values)
            high = jnp.where(has_zero, 0, -jnp.inf).at[self.columns].max(self.values)
            shift, unit = low, _or_one(high - low)
        else:
            shift = jax.ops.segment_sum(self.values, self.columns, d) / n
            variance = self._with(self.values, shift).gram_diagonal() / n
            unit = jnp.sqrt(_or_one(variance)) if scale == "standard" else jnp.ones_like(shift)
        return self._with(self.values / unit[self.columns], shift / unit)

    def gram_diagonal(self, middle: Symmetric | None = None) -> Float[Array, " d"]:
        n, d = self.shape
        weights = jnp.ones(n, self.values.dtype) if middle is None else middle.diagonal()
        excess = weights[self.rows] * (self.values - 2 * self.shift[self.columns])
        return self._sum(excess, self.columns, d) + weights.sum() * self.shift**2
