"""Every feature's joint histogram with every label, split on demand by a third variable."""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int, Integer

from jaxfs.kernels.counting import Sets, count, entropy_terms, look_up, pack, packed_entropy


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
        feature_sets, self._n_feature_sets = pack(features, width=_round_up(self._d))
        label_sets, self._n_label_sets = pack(labels)
        self.feature_entropy = packed_entropy(feature_sets, n)[: self._d]
        self.label_entropy = packed_entropy(label_sets, n)
        with jax.enable_x64(True):
            arrays = feature_sets, label_sets, entropy_terms(n)
            self._features, self._labels, self._terms = jax.device_put(arrays)
            self._table, information = _tabulate(self._features, self._labels, n, self._terms)
        self.information = self._by_feature(information)

    def with_feature(self, s: int) -> Float[np.ndarray, " d"]:
        """I(f;s), for the feature s."""
        with jax.enable_x64(True):
            margin = self._table.features
            split = self._features, s, self._n_feature_sets[s]
            joint = _joint_entropy(self._features, margin, split, self._terms)
        return self.feature_entropy + self.feature_entropy[s] - self._by_feature(joint)

    def given_feature(self, s: int) -> Float[np.ndarray, "d q"]:
        """I(f;l|s), for the feature s."""
        return self._given((self._features, s, self._n_feature_sets[s]))

    def given_label(self, label: int) -> Float[np.ndarray, "d q"]:
        """I(f;l|l′), for the label l′."""
        return self._given((self._labels, label, self._n_label_sets[label]))

    def _given(self, split: "_Split") -> Float[np.ndarray, "d q"]:
        with jax.enable_x64(True):
            result = _conditional(self._features, self._labels, self._table, split, self._terms)
        return self._by_feature(result)

    def _by_feature(self, padded: Float[Array, "*q width"]) -> Float[np.ndarray, "d *q"]:
        return np.asarray(padded).T[: self._d]


def _round_up(d: int) -> int:
    """At most an eighth more than d, so that folds which lose a few columns compile only once."""
    step = 2 ** max(d.bit_length() - 4, 0)
    return -(-d // step) * step


#: A variable that splits the rows: packed variables, its index among them, and its number of sets.
_Split = tuple[Sets, int, int]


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
    return values.sum(axis=axis, dtype=values.dtype)


def _margin(variables: Sets, rows: Sets) -> _Margin:
    return _Margin(count(variables, rows), count(rows))


def _joint_cells(features: Sets, labels: Sets) -> Int[Array, "feature_values label_values q d"]:
    return count(features[:, :, None, None], labels[:, None, :, :, None])


def _sum_over(
    split: _Split, whole: Any, tabulate: Callable[[Sets], Any], measure: Callable[[Any], Array]
) -> Array:
    """Σ measure(tabulate(rows)) over a variable's values, the first by subtraction."""
    variables, index, n_sets = split

    def add(value: Int[Array, ""], state: tuple[Array, Any]) -> tuple[Array, Any]:
        total, rest = state
        part = tabulate(variables[:, value, index])
        return total + measure(part), jax.tree.map(operator.sub, rest, part)

    state = jnp.zeros_like(jax.eval_shape(measure, whole)), whole
    total, rest = lax.fori_loop(0, n_sets, add, state) if variables.size else state
    return total + measure(rest)


@jax.jit
def _tabulate(
    features: Sets, labels: Sets, n: int, terms: Float[Array, " counts"]
) -> tuple[_Table, Float[Array, "q d"]]:
    margins = (_Margin(count(variables), jnp.int32(n)) for variables in (features, labels))
    table = _Table(_joint_cells(features, labels), *margins)
    return table, jnp.maximum(table.information(terms), 0)


@jax.jit
def _joint_entropy(
    features: Sets, whole: _Margin, split: _Split, terms: Float[Array, " counts"]
) -> Float[Array, " d"]:
    return _sum_over(
        split, whole, lambda rows: _margin(features, rows), lambda part: part.entropy(terms)
    )


@jax.jit
def _conditional(
    features: Sets, labels: Sets, whole: _Table, split: _Split, terms: Float[Array, " counts"]
) -> Float[Array, "q d"]:
    def tabulate(rows: Sets) -> _Table:
        cells = _joint_cells(features, labels & rows[:, None, None])
        return _Table(cells, _margin(features, rows), _margin(labels, rows))

    return _sum_over(split, whole, tabulate, lambda part: part.information(terms))
