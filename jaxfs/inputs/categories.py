"""Columns of categories: finding them in a DataFrame, and turning them into indicator columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int

from jaxfs.inputs.features import Matrix, column_name, dense
from jaxfs.inputs.limits import Limits, require_memory

_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty")


def code_categories(X: Any) -> tuple[Any, Bool[np.ndarray, " d"] | None]:
    """Replace a DataFrame's text and categorical columns by codes, and say which they are.

    Codes follow first appearance, so they depend neither on spelling nor on declared order.
    Anything but a DataFrame passes through.
    """
    if not isinstance(X, pd.DataFrame):
        return X, None
    X, is_text = X.copy(deep=False), np.zeros(X.shape[1], dtype=bool)
    for position in np.flatnonzero([dtype.kind not in "biufc" for dtype in X.dtypes]):
        column = X.iloc[:, position]
        content = pd.api.types.infer_dtype(column)
        if content.startswith(("date", "time", "period")):
            raise ValueError(
                f"Column {str(column.name)!r} holds dates or times. Turn it into numbers, such as "
                "days since the first, or leave it out."
            )
        is_text[position] = content not in _NUMBERS
        numbers = pd.factorize(column)[0] if is_text[position] else column
        X.isetitem(position, np.where(column.isna(), np.nan, numbers).astype(np.float64))
    return X, is_text


def count_categories(
    X: Matrix, coded: Bool[np.ndarray, " d"], limits: Limits, names: Sequence[str] | None
) -> Int[np.ndarray, " d"]:
    """How many values each coded column has, and 1 for the others. Too many are refused."""
    counts = np.ones(len(coded), dtype=np.intp)
    for column in np.flatnonzero(coded):
        counts[column] = len(np.unique(dense(X[:, [column]])))
        limits.require(f"Column {column_name(int(column), names)}", categories=int(counts[column]))
    return counts


def expand_indicators(
    X: Float[np.ndarray, "n d"], coded: Bool[np.ndarray, " d"], counts: Int[np.ndarray, " d"]
) -> tuple[Float[np.ndarray, "n e"], Int[np.ndarray, " e"]]:
    """Replace each column of codes by one 0/1 column a category. Also return each one's source."""
    sources = np.repeat(np.arange(len(counts)), counts)
    require_memory(
        16 * len(X) * len(sources),
        f"Making {len(sources):,} columns of {len(X):,} rows, one for each category of text,",
    )
    starts = np.cumsum(counts) - counts
    expanded = np.zeros((len(X), len(sources)))
    expanded[:, starts[~coded]] = X[:, ~coded]
    np.put_along_axis(expanded, starts[coded] + X[:, coded].astype(np.intp), 1, axis=1)
    return expanded, sources
