"""Turning a table's columns into features: numbers, categories, or identifiers to set aside."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float

from jaxfs.data.cells import by_value, number
from jaxfs.data.dataset import Dataset
from jaxfs.data.matrices import stack_rows
from jaxfs.data.strays import is_mostly_text, refuse_stray_text
from jaxfs.data.table import Table, look_up

_IDENTIFIER_NAME = re.compile(r"(?i:(.*[\W_])?(id|name)|index|row|unnamed: \d+)|.*[a-z]I[dD]|#")
_MANY = 60  # more distinct values than a list of categories usually has


def read_features(
    table: Table, positions: Sequence[int], keep: Collection[int] = (), *, papers: bool = False
) -> Dataset:
    """Those columns, less identifiers, as a data set without a name or a target.

    Columns in `keep` are features whatever they look like. With `papers`, text categories are
    numbered in their declared order; otherwise by first appearance, which spelling cannot change.
    """
    aside = [j for j in positions if j not in keep and is_identifier(table, j)]
    used = sorted(set(positions) - set(aside))
    if not used:
        listed = ", ".join(repr(table.names[j]) for j in aside[:5]) or "none"
        raise ValueError(f"No column is left to be a feature. Set aside as identifiers: {listed}.")
    categorical, unordered = np.zeros((2, len(used)), dtype=bool)
    recoded = {}
    for target, position in enumerate(used):
        words = table.words.get(position)
        if words is None:
            continue
        numbers = by_value(words, table.decimal)
        if None not in numbers and not (table.declared and np.nan in numbers):
            categorical[target] = table.declared or any(
                number(w, table.decimal) is None for w in words
            )
            if numbers != tuple(range(len(words))):
                recoded[target] = look_up(numbers, table.column(position))
            continue
        if position not in keep:
            refuse_stray_text(table, position, "If it holds categories, name it in `keep`.")
        categorical[target], unordered[target] = True, not papers
        if not papers:
            recoded[target] = _by_first_appearance(table.column(position))
    X = _replace_columns(_take_columns(table.values, used), recoded)
    names, set_aside = [table.names[j] for j in used], [table.names[j] for j in aside]
    return Dataset("", X, None, names, [], categorical, unordered, set_aside)


def is_identifier(table: Table, position: int) -> bool:
    """Whether a column names its rows, so that ranking it would only reward memorising them.

    That is text, or whole numbers under a name such as `id`, which hardly ever repeats or has very
    many values.
    """
    words = table.words.get(position)
    is_named = bool(_IDENTIFIER_NAME.fullmatch(table.names[position]))
    if not is_named and (words is None or len(words) < 3 or not is_mostly_text(table, position)):
        return False
    column = table.column(position)
    present = column[~np.isnan(column)]
    if (present != np.round(present)).any():
        return False
    distinct = len(np.unique(present))
    many = _MANY if is_named else max(_MANY, len(present) / 10)
    return distinct > many or distinct >= max(3, 0.9 * len(present))


def _by_first_appearance(column: Float[np.ndarray, " n"]) -> Float[np.ndarray, " n"]:
    seen = list(dict.fromkeys(column[~np.isnan(column)].astype(int).tolist()))
    codes = np.zeros(max(seen, default=0) + 1)
    codes[seen] = np.arange(len(seen))
    return look_up(codes, column)


def _take_columns(values: Any, positions: list[int]) -> Any:
    is_run = positions[-1] - positions[0] + 1 == len(positions)  # a slice spares one copy
    return stack_rows([values[:, slice(positions[0], positions[-1] + 1) if is_run else positions]])


def _replace_columns(X: Any, columns: dict[int, np.ndarray]) -> Any:
    if sp.issparse(X) and columns:
        order = np.arange(X.shape[1])
        order[list(columns)] = X.shape[1] + np.arange(len(columns))
        added = [sp.csr_array(column[:, None]) for column in columns.values()]
        return sp.hstack([X, *added], format="csr")[:, order]
    for position, column in columns.items():
        X[:, position] = column
    return X
