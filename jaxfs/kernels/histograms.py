"""Every feature's joint histogram with every label, split on demand by a third variable."""

import functools
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int, Integer, UInt64

from jaxfs.kernels.counting import (
    Packed,
    Sets,
    by_row,
    count,
    entropy_terms,
    look_up,
    pack,
    packed_entropy,
    repack,
    unpack,
)
from jaxfs.kernels.devices import to_device

_BLOCK = 128  # rows repacked at a time
# Measured costs, in units of intersecting two sets on one row.
_REPACKING_COST = 50  # for each set and row
_BLOCK_COST = 4e6


class Histograms:
    """Information in bits between columns of codes: d features f and q labels l.

    Attributes:
        feature_entropy: H(f).
        label_entropy: H(l).
        information: I(f;l), shaped (d, q).
    """

    def __init__(
        self, features: Integer[np.ndarray, "n d"], labels: Integer[np.ndarray, "n q"]
    ) -> None:
        n, self._d = features.shape
        self._codes = features, labels
        self._packed = pack(features, width=_round_up(self._d)), pack(labels)
        sets = [packed.sets for packed in self._packed]
        self.feature_entropy = packed_entropy(sets[0], n)[: self._d]
        self.label_entropy = packed_entropy(sets[1], n)
        with jax.enable_x64(True):
            self._features, self._labels, self._terms = jax.device_put([*sets, entropy_terms(n)])
            self._table, information = _tabulate(self._features, self._labels, n, self._terms)
        self.information = self._by_feature(information)

    def with_feature(self, s: int) -> Float[np.ndarray, " d"]:
        """I(f;s), for the feature s."""
        sets, n_sets, _ = self._packed[0]
        with jax.enable_x64(True):
            whole = self._table.features
            joint = _joint_entropy(self._features, whole, sets[:, :, s], n_sets[s], self._terms)
        return self.feature_entropy + self.feature_entropy[s] - self._by_feature(joint)

    def given_feature(self, s: int) -> Float[np.ndarray, "d q"]:
        """I(f;l|s), for the feature s."""
        return self._given(self._packed[0], s)

    def given_label(self, label: int) -> Float[np.ndarray, "d q"]:
        """I(f;l|l′), for the label l′."""
        return self._given(self._packed[1], label)

    def _given(self, variables: Packed, index: int) -> Float[np.ndarray, "d q"]:
        sets, n_sets = variables.sets[:, :, index], variables.n_sets[index]
        if n_sets == 0:
            return self.information
        with jax.enable_x64(True):
            if self._by_row:
                rows = _members(sets)
                result = _given_rows(*self._by_row, self._table, rows, n_sets, self._terms)
            else:
                packed = self._features, self._labels
                result = _given_sets(*packed, self._table, sets, n_sets, self._terms)
        return self._by_feature(result)

    @functools.cached_property
    def _by_row(self) -> list[Array] | None:
        """The sets ready for `repack`, if a pick's rarer values hold so few rows that it pays."""
        sizes, n = jax.device_get(self._table.features)
        n_values, n_label_values, q, d = self._table.cells.shape
        pairs = n_values * d * n_label_values * q
        blocks = sizes.sum() / d / _BLOCK + n_values / 2
        repacked = blocks * (_BLOCK_COST + _BLOCK * (_REPACKING_COST * n_values * d + pairs))
        if repacked >= float(n) * n_values * pairs:
            return None
        return [*map(to_device, map(by_row, self._codes, self._packed, strict=True))]

    def _by_feature(self, padded: Float[Array, "*q width"]) -> Float[np.ndarray, "d *q"]:
        return np.asarray(padded).T[: self._d]


def _round_up(d: int) -> int:
    """At most an eighth more than d, so that folds which lose a few columns compile only once."""
    step = 2 ** max(d.bit_length() - 4, 0)
    return -(-d // step) * step


def _members(sets: UInt64[np.ndarray, "chunks values words"]) -> Int[np.ndarray, "values slots"]:
    """The rows in each set, and then -1 up to a whole number of blocks."""
    members = unpack(sets).view(bool)
    rows = np.full((len(members), -(-members.shape[1] // _BLOCK) * _BLOCK), -1, dtype=np.int32)
    for slots, found in zip(rows, map(np.flatnonzero, members), strict=True):
        slots[: len(found)] = found
    return rows


class _Margin(NamedTuple):
    """Histograms of single variables, without each one's first value."""

    cells: Int[Array, "values d"]
    n_rows: Int[Array, ""]

    @property
    def first(self) -> Int[Array, " d"]:
        return self.n_rows - _total(self.cells)

    def entropy(self, terms: Float[Array, " counts"]) -> Float[Array, " d"]:
        return _total(look_up(terms, self.cells)) + look_up(terms, self.first)


class _Table(NamedTuple):
    """Joint histograms of features and labels, without each one's first value."""

    cells: Int[Array, "feature_values label_values q d"]
    features: _Margin
    labels: _Margin

    def information(self, terms: Float[Array, " counts"]) -> Float[Array, "q d"]:
        """These rows' share of H(f) + H(l) − H(f,l) − H(the rows)."""
        first_label = self.features.cells[:, None] - _total(self.cells, axis=1)
        first_feature = self.labels.cells[..., None] - _total(self.cells)
        both_first = self.features.first - _total(first_feature)
        joint = _total(_total(look_up(terms, self.cells)) + look_up(terms, first_feature))
        joint += _total(look_up(terms, first_label)) + look_up(terms, both_first)
        apart = self.features.entropy(terms) + self.labels.entropy(terms)[:, None]
        return apart - joint - terms[self.features.n_rows]


def _total(values: Array, axis: int = 0) -> Array:
    """A sum, written out if it is short: XLA then fuses it, which is ten times faster."""
    if 0 < values.shape[axis] < 16:
        return functools.reduce(operator.add, jnp.unstack(values, axis=axis))
    return values.sum(axis=axis, dtype=values.dtype)


def _table(features: Sets, labels: Sets, n_rows: Any) -> _Table:
    cells = count(features[:, :, None, None], labels[:, None, :, :, None], unrolled=True)
    n_rows = jnp.asarray(n_rows, dtype=jnp.int32)
    return _Table(cells, _Margin(count(features), n_rows), _Margin(count(labels), n_rows))


def _sum_over(
    n_sets: int, whole: Any, tabulate: Callable[[Array], Any], measure: Callable[[Any], Array]
) -> Array:
    """Σ measure(tabulate(value)) over a variable's values, the first by subtraction."""

    def add(value: Int[Array, ""], state: tuple[Array, Any]) -> tuple[Array, Any]:
        total, rest = state
        part = lax.cond(value < n_sets, tabulate, lambda _: rest, value)
        return total + measure(part), jax.tree.map(operator.sub, rest, part)

    start = jnp.zeros_like(jax.eval_shape(measure, whole)), whole
    return lax.fori_loop(0, n_sets + 1, add, start)[0]


@jax.jit
def _tabulate(
    features: Sets, labels: Sets, n: int, terms: Float[Array, " counts"]
) -> tuple[_Table, Float[Array, "q d"]]:
    table = _table(features, labels, n)
    return table, jnp.maximum(table.information(terms), 0)


@jax.jit
def _joint_entropy(
    features: Sets, whole: _Margin, split: Sets, n_sets: int, terms: Float[Array, " counts"]
) -> Float[Array, " d"]:
    def tabulate(value: Int[Array, ""]) -> _Margin:
        return _Margin(count(features, split[:, value]), count(split[:, value]))

    return _sum_over(n_sets, whole, tabulate, lambda part: part.entropy(terms))


@jax.jit
def _given_sets(
    features: Sets, labels: Sets, whole: _Table, split: Sets, n_sets: int, terms: Array
) -> Float[Array, "q d"]:
    def tabulate(value: Int[Array, ""]) -> _Table:
        rows = split[:, value, None, None]
        return _table(features & rows, labels & rows, count(split[:, value]))

    return _sum_over(n_sets, whole, tabulate, lambda part: part.information(terms))


@jax.jit
def _given_rows(
    features: Array, labels: Array, whole: _Table, members: Array, n_sets: int, terms: Array
) -> Float[Array, "q d"]:
    def tabulate(value: Int[Array, ""]) -> _Table:
        def add(block: Int[Array, ""], table: _Table) -> _Table:
            rows = members[value].reshape(-1, _BLOCK)[block]
            some_features = repack(features, rows, *whole.features.cells.shape)
            some_labels = repack(labels, rows, *whole.labels.cells.shape)
            part = _table(some_features, some_labels, jnp.sum(rows >= 0))
            return jax.tree.map(operator.add, table, part)

        n_blocks = jnp.sum(members[value, ::_BLOCK] >= 0)
        return lax.fori_loop(0, n_blocks, add, jax.tree.map(jnp.zeros_like, whole))

    return _sum_over(n_sets, whole, tabulate, lambda part: part.information(terms))
