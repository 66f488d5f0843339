"""What a selection method is given, and what it gives back."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from jaxtyping import Bool, Float, Int

from jaxfs.inputs.columns import Columns, take_columns
from jaxfs.inputs.features import Matrix, dense


@dataclass(frozen=True)
class Ranking:
    """A method's answer.

    Attributes:
        scores: One for each column; higher is better.
        order: Column indices, best first. None means by descending score, ties to the lower index.
        n_selected: How many lead the order, for a method that chooses that itself.
        per_column: Fitted attributes whose last axis runs over the columns, such as `coef_`.
            Columns that were set aside get zeros.
        attributes: Other fitted attributes, such as `status_`.
        symmetric: Whether identical columns are interchangeable. They are not if the user
            supplied something of their own for each column.
    """

    scores: Float[np.ndarray, " d"]
    order: Int[np.ndarray, " d"] | None = None
    n_selected: int | None = None
    per_column: dict[str, np.ndarray] = field(default_factory=dict)
    attributes: dict[str, Any] = field(default_factory=dict)
    symmetric: bool = True

    @property
    def best_first(self) -> Int[np.ndarray, " d"]:
        """The order, whether given or implied by the scores."""
        return np.argsort(-self.scores, kind="stable") if self.order is None else self.order


@dataclass(frozen=True)
class Task:
    """Checked data: finite, float64, no constant column, text categories as indicator columns.

    Attributes:
        matrix: The features, dense or CSR as the user gave them.
        Y: The target, in the form that the selector's `target` names.
        categorical: Which columns hold category codes, and so must not be binned.
        sources: For each column here, the user's column that it came from.
        n_features: How many columns the user gave.
    """

    matrix: Matrix
    Y: Any
    categorical: Bool[np.ndarray, " d"]
    sources: Int[np.ndarray, " d"]
    n_features: int

    @cached_property
    def X(self) -> Float[np.ndarray, "n d"]:
        """The features as a dense array."""
        return dense(self.matrix)

    @cached_property
    def columns(self) -> Columns:
        """What one pass over the matrix says of its columns."""
        return Columns(self.matrix)

    def without_constants(self) -> Task:
        """The task on the columns that vary."""
        keep = np.flatnonzero(self.columns.varying())
        if len(keep) == 0:
            raise ValueError("Every column of X is constant, so there is nothing to rank.")
        if len(keep) == len(self.sources):
            return self
        matrix = take_columns(self.matrix, keep)
        return Task(matrix, self.Y, self.categorical[keep], self.sources[keep], self.n_features)

    def restore(self, ranking: Ranking) -> Ranking:
        """Carry a ranking of these columns over to the user's columns."""
        order = ranking.best_first
        origin = np.arange(len(order))  # the column whose results each column takes
        if ranking.symmetric and self._twins:
            place = np.argsort(order)
            for group in self._twins:
                origin[group] = group[np.argsort(place[group])]
            order = np.argsort(origin)[order]
        elif self._is_as_given:
            per_column = {name: np.array(values) for name, values in ranking.per_column.items()}
            scores = np.array(ranking.scores)  # copies, since JAX's arrays are read-only
            return replace(ranking, scores=scores, order=order, per_column=per_column)

        _, first = np.unique(self.sources[order], return_index=True)
        best = order[np.sort(first)]  # of each source, its best column
        ranked = self.sources[best]
        is_constant = np.ones(self.n_features, dtype=bool)
        is_constant[ranked] = False

        def spread(values: np.ndarray, fill: float = 0) -> np.ndarray:
            full = np.full((*values.shape[:-1], self.n_features), fill, dtype=values.dtype)
            full[..., ranked] = values[..., origin[best]]
            return full

        n_selected = ranking.n_selected
        return replace(
            ranking,
            scores=spread(ranking.scores, fill=ranking.scores.min(initial=0)),
            order=np.concatenate([ranked, np.flatnonzero(is_constant)]),
            n_selected=None if n_selected is None else int((first < n_selected).sum()),
            per_column={name: spread(values) for name, values in ranking.per_column.items()},
        )

    @cached_property
    def _is_as_given(self) -> bool:
        return np.array_equal(self.sources, np.arange(self.n_features))

    @cached_property
    def _twins(self) -> list[Int[np.ndarray, " size"]]:
        return self.columns.twins()
