"""Recognising a target, and converting it to the form that a method needs."""

from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
import scipy.sparse as sp
from jaxtyping import Float, Int

from jaxfs.inputs.features import bad_cell, require_finite

TargetKind: TypeAlias = Literal["labels", "distributions", "classes", "values", "none"]

_TRUTH = {"true": 1.0, "yes": 1.0, "y": 1.0, "false": 0.0, "no": 0.0, "n": 0.0}
_SUM_TOLERANCE = 0.02  # distributions typed to two or three decimals do not sum to exactly 1


def target_kind(y: Any) -> TargetKind:
    """Say what y is: a 0/1 matrix, distributions, classes, other real values, or nothing."""
    if y is None:
        return "none"
    array = _read(y)
    if array.ndim == 1:
        return "values" if _is_continuous(array) else "classes"
    if np.isin(array, (0, 1)).all():
        return "labels"
    if (array >= 0).all() and np.allclose(array.sum(axis=1), 1, atol=_SUM_TOLERANCE):
        return "distributions"
    return "values"


def as_matrix(y: Any) -> Float[np.ndarray, "n q"]:
    """Logical labels as 0/1, classes as one column each, and other numbers as they are."""
    array = _read(y)
    if array.ndim == 2:
        return array
    if _is_continuous(array):
        return array[:, None]
    classes, codes = np.unique(array, return_inverse=True)
    return np.eye(len(classes))[codes]


def as_labels(y: Any, method: str) -> Float[np.ndarray, "n q"]:
    """A 0/1 label matrix, for the method of that name."""
    Y = as_matrix(y)
    rows, columns = np.nonzero((Y != 0) & (Y != 1))
    if len(rows):
        raise ValueError(
            f"Unknown label type: {method} needs 0/1 labels or classes, but Y has "
            f"{Y[rows[0], columns[0]]:g} in column {columns[0]}, row {rows[0]}. "
            "FSSRS takes label distributions, and RMLFS any numeric target."
        )
    return Y


def as_distributions(y: Any, method: str) -> Float[np.ndarray, "n q"]:
    """Each row divided by its sum. A row without labels stays zero."""
    Y = as_matrix(y)
    rows, columns = np.nonzero(Y < 0)
    if len(rows):
        raise ValueError(
            f"{method} needs label distributions or 0/1 labels, but Y is negative in column "
            f"{columns[0]}, row {rows[0]}. RMLFS takes any numeric target."
        )
    totals = Y.sum(axis=1, keepdims=True)
    return Y / np.where(totals > 0, totals, 1)


def as_classes(y: Any, method: str) -> Int[np.ndarray, " n"]:
    """Class codes 0, 1, …, in the sorted order of the classes."""
    array = _read(y)
    if array.ndim == 2 and array.shape[1] > 1:
        raise ValueError(
            f"{method} takes one class for each row, but Y has {array.shape[1]} columns. "
            "Use RMLFS for a label matrix, or FSSRS for label distributions."
        )
    if _is_continuous(array):
        raise ValueError(
            f"Unknown label type: {method} needs classes, but the target is continuous. "
            "RMLFS takes any numeric target."
        )
    return np.unique(array.ravel(), return_inverse=True)[1]


def _is_continuous(array: np.ndarray) -> bool:
    return array.dtype.kind == "f" and bool((array != np.round(array)).any())


def _read(y: Any) -> np.ndarray:
    """A vector of numbers or text, or a float matrix with logical values as 0/1. No gaps."""
    names = getattr(y, "columns", None)
    array = y.toarray() if sp.issparse(y) else np.asarray(y)
    if array.ndim not in (1, 2) or array.size == 0:
        raise ValueError(f"Y must be a vector or a matrix with cells, but has shape {array.shape}.")
    table = array.reshape(len(array), -1)
    for row, column in np.argwhere(pd.isna(table))[:1]:
        raise bad_cell("Y", "NaN", row, column, names)
    if table.dtype.kind in "OUS":
        table = _read_text(table, names, is_vector=array.ndim == 1)
    if table.dtype.kind == "U":
        return table.ravel()
    table = table.astype(np.float64)
    require_finite(table, "Y", names)
    if array.ndim == 1:
        return table.ravel()
    if np.isin(table, (-1, 1)).all():
        return (table > 0).astype(np.float64)
    is_class_column = table.shape[1] == 1 and not np.isin(table, (0, 1)).all()
    return table.ravel() if is_class_column else table


def _read_text(table: np.ndarray, names: Any, *, is_vector: bool) -> np.ndarray:
    """Numbers where the text spells numbers or yes and no; else one column of class names."""
    text = table.astype(str)
    words, codes = np.unique(text, return_inverse=True)
    spelt = pd.Series([_TRUTH.get(word.strip().lower(), word) for word in words], dtype=object)
    numbers = pd.to_numeric(spelt, errors="coerce").to_numpy(float)[codes].reshape(text.shape)
    if is_vector and table.dtype.kind != "O":
        return text
    unreadable = np.argwhere(np.isnan(numbers))
    if len(unreadable) == 0:
        return numbers
    if text.shape[1] == 1:
        return text
    row, column = unreadable[0]
    name = column if names is None else repr(str(names[column]))
    raise ValueError(
        f"Y has {str(text[row, column])!r} in column {name}, row {row} (counted from 0). "
        "A label matrix holds 0 and 1, -1 and 1, true and false, or yes and no."
    )
