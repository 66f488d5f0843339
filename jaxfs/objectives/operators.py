"""Symmetric matrices that are known by their products."""

import abc
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxfs.kernels.devices import full_precision
from jaxfs.kernels.products import narrow_product
from jaxfs.objectives.module import Module


def by_row(values: Float[Array, " n"], like: Float[Array, "n ..."]) -> Array:
    """One value for each row, shaped to broadcast against `like`."""
    return values.reshape(like.shape[:1] + (1,) * (like.ndim - 1))


def row_norms(M: Float[Array, "n ..."], floor: float = 0.0) -> Float[Array, " n"]:
    """Each row's Euclidean norm, at least `floor`. Its gradient at a zero row is 0, not NaN."""
    squares = (M * M).sum(axis=tuple(range(1, M.ndim)))
    small = squares <= floor**2
    return jnp.where(small, floor, jnp.sqrt(jnp.where(small, 1, squares)))


class Scalable(Module):
    """A matrix that takes a factor in front, as in a formula: `2 * X.T @ R` is `2 * (X.T @ R)`."""

    def __rmul__(self, factor: Any) -> _Scaled:
        return _Scaled(factor, self) if jnp.ndim(factor) == 0 else NotImplemented

    def __neg__(self) -> _Scaled:
        return _Scaled(-1, self)


class _Scaled(Scalable):
    factor: Any
    matrix: Any

    def __matmul__(self, V: Any) -> Array:
        return self.factor * (self.matrix @ V)


class Operator(Scalable):
    """A symmetric matrix that need not be formed. It stands wherever an array would."""

    __array_ufunc__ = None  # so that a NumPy array on the left defers to `__rmatmul__`

    @abc.abstractmethod
    def __matmul__(self, V: Float[Array, "n ..."]) -> Float[Array, "n ..."]: ...

    @abc.abstractmethod
    def __abs__(self) -> Symmetric:
        """A matrix whose entries bound the magnitudes of this one's."""

    @abc.abstractmethod
    def diagonal(self) -> Float[Array, " n"]:
        """The diagonal."""

    def __rmatmul__(self, V: Float[Array, "... n"]) -> Float[Array, "... n"]:
        return (self @ V.T).T

    def dense(self) -> Float[Array, "n n"]:
        """The matrix as an array."""
        diagonal = self.diagonal()
        return self @ jnp.eye(len(diagonal), dtype=diagonal.dtype)


type Symmetric = Operator | Float[Array, "n n"]


class Diagonal(Operator):
    """diag(entries)."""

    entries: Float[Array, " n"]

    def __matmul__(self, V: Float[Array, "n ..."]) -> Float[Array, "n ..."]:
        return by_row(self.entries, V) * V

    def __abs__(self) -> Diagonal:
        return Diagonal(abs(self.entries))

    def diagonal(self) -> Float[Array, " n"]:
        return self.entries


def apply(left: Symmetric | None, V: Array, right: Symmetric | None = None) -> Array:
    """left @ V @ right, where None is the identity."""
    with full_precision():
        if left is not None:
            V = narrow_product(left, V) if isinstance(left, jax.Array) else left @ V
        return V if right is None else V @ right


def as_array(matrix: Symmetric) -> Float[Array, "n n"]:
    """An operator or an array, as an array."""
    return matrix.dense() if isinstance(matrix, Operator) else matrix
