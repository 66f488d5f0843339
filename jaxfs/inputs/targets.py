"""Recognising a target, and converting it to the form that a method needs."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from jaxfs.inputs.features import bad_cell, column_name, dense, require_finite, unmask
from jaxfs.inputs.limits import Limits, require_memory

type TargetKind = Literal["labels", "distributions", "classes", "values", "none"]

_TRUTH = {"true": 1.0, "yes": 1.0, "y": 1.0, "false": 0.0, "no": 0.0, "n": 0.0}
_SUM_TOLERANCE = 0.02  # distributions typed to two or three decimals do not sum to exactly 1
_IF_MEASURED = "RMLFS takes any numeric target. If the numbers name classes, pass them as text."


def target_kind(y: Any) -> TargetKind:
    """Say what y is: a 0/1 matrix, distributions, classes, other real values, or nothing."""
    if y is None:
        return "none"
    array = _read(y)
    if array.ndim == 1:
        return "classes"
    if _is_binary(array):
        return "labels"
    if (array >= 0).all() and np.allclose(array.sum(axis=1), 1, atol=_SUM_TOLERANCE):
        return "distributions"
    return "values"


def as_matrix(y: Any) -> Float[np.ndarray, "n q"]:
    """Logical labels as 0/1, classes as one column each, and other numbers as they are."""
    array = _read(y)
    if array.ndim == 2:
        return array
    n, q = len(array), int(array.max()) + 1
    require_memory(32 * n * q, f"A target of {q:,} classes in {n:,} rows")
    return (array[:, None] == np.arange(q)).astype(np.float64)


def as_labels(y: Any, method: str) -> Float[np.ndarray, "n q"]:
    """A 0/1 label matrix, for the method of that name."""
    Y = as_matrix(y)
    for row, column in _first((Y != 0) & (Y != 1)):
        others = "FSSRS takes label distributions, and RMLFS any numeric target."
        raise ValueError(
            f"Unknown label type: {method} needs 0/1 labels or classes, but Y has "
            f"{Y[row, column]:g} in column {column}, row {row}. "
            f"{others if Y.shape[1] > 1 else _IF_MEASURED}"
        )
    return Y


def as_distributions(y: Any, method: str) -> Float[np.ndarray, "n q"]:
    """Each row divided by its sum. A row without labels stays zero."""
    Y = as_matrix(y)
    if Y.shape[1] == 1 and not _is_binary(Y):
        raise ValueError(
            f"Unknown label type: {method} needs label distributions, 0/1 labels or classes, but "
            f"the target is one continuous column. {_IF_MEASURED}"
        )
    for row, column in _first(Y < 0):
        raise ValueError(
            f"{method} needs label distributions or 0/1 labels, but Y is negative in column "
            f"{column}, row {row}. RMLFS takes any numeric target."
        )
    totals = Y.sum(axis=1, keepdims=True)
    return Y / np.where(totals > 0, totals, 1)


def as_classes(y: Any, method: str) -> Int[np.ndarray, " n"]:
    """Class codes 0, 1, …, in the sorted order of the classes."""
    array = _read(y)
    if array.ndim == 1:
        return array
    if array.shape[1] > 1:
        raise ValueError(
            f"{method} takes one class for each row, but Y has {array.shape[1]} columns. "
            "Use RMLFS for a label matrix, or FSSRS for label distributions."
        )
    if not _is_binary(array):
        raise ValueError(
            f"Unknown label type: {method} needs classes, but the target is continuous, with "
            f"{len(np.unique(array)):,} different values. {_IF_MEASURED}"
        )
    return _codes(array)


def check_size(Y: np.ndarray, n: int, limits: Limits, method: str) -> None:
    """Require a matrix or a vector of class codes to have n rows, and not too many labels."""
    if len(Y) != n:
        raise ValueError(f"X has {n} rows but Y has {len(Y)}. Each needs one row a sample.")
    limits.require(method, labels=Y.shape[1] if Y.ndim == 2 else int(Y.max()) + 1)


def require_variation(Y: np.ndarray, method: str) -> None:
    """Refuse a target that is the same in every row."""
    if (Y[:1] == Y).all():
        raise ValueError(
            f"{method} needs the target's values to differ between rows, but y has only one class."
        )


def _read(y: Any) -> np.ndarray:
    """A vector of class codes, or a float matrix with logical values as 0/1. No gaps."""
    names = getattr(y, "columns", None)
    array = np.asarray(dense(unmask(y)))
    if array.ndim not in (1, 2) or array.size == 0:
        raise ValueError(f"Y must be a vector or a matrix with cells, but has shape {array.shape}.")
    if array.dtype.kind in "cmM":
        raise ValueError(
            f"Unknown label type: Y must hold real numbers or text, not {array.dtype}."
        )
    table = array.reshape(len(array), -1)
    is_spelt = array.dtype.kind == "U" and not isinstance(y, np.ndarray)  # NaN has become "nan"
    cells = np.asarray(y, dtype=object).reshape(table.shape) if is_spelt else table
    for row, column in _first(pd.isna(cells)):
        raise bad_cell("Y", "NaN", row, column, names)
    if array.ndim == 1 and _names_classes(y, array):
        return _codes(array)
    if table.dtype.kind in "OUST":
        table = _read_text(table, names)
    if table.dtype.kind == "U":
        return _codes(table)
    table = table.astype(np.float64)
    require_finite(table, "Y", names)
    if array.ndim == 2 and _is_binary(table):
        return table
    if array.ndim == 2 and (np.abs(table) == 1).all():
        return (table > 0).astype(np.float64)
    return table if table.shape[1] > 1 or _is_measured(table) else _codes(table)


def _names_classes(y: Any, vector: np.ndarray) -> bool:
    """Whether its type says that a vector holds classes, whatever they look like."""
    if isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
        return not pd.api.types.infer_dtype(vector).startswith("mixed")
    return pd.api.types.infer_dtype(vector) in ("string", "bytes")


def _is_measured(column: Float[np.ndarray, "n 1"]) -> bool:
    """Whether the numbers are quantities, such as prices or ages, and not the names of classes.

    Whole numbers are if they show two of three signs: there are many different ones, each is on
    few rows, and they are not a numbering from about 0.
    """
    values = np.unique(column)
    if (values != values.round()).any():
        return True
    count = len(values)
    is_numbering = -1 <= values[0] <= 5 and values[-1] <= 2 * count
    return count > 5 and sum([count > 20, 3 * count > len(column), not is_numbering]) >= 2


def _first(faults: np.ndarray) -> list[list[int]]:
    """The row and column of the first fault, if there is one."""
    return np.argwhere(faults)[:1].tolist() if faults.any() else []


def _is_binary(Y: np.ndarray) -> bool:
    return bool(((Y == 0) | (Y == 1)).all())


def _codes(column: np.ndarray) -> Int[np.ndarray, " n"]:
    return pd.factorize(column.ravel(), sort=True)[0]


def _read_text(table: np.ndarray, names: Any) -> np.ndarray:
    """Numbers where the text spells numbers or yes and no; else one column of class names."""
    if isinstance(table.flat[0], list | tuple | set | np.ndarray):
        raise ValueError(
            "Unknown label type: Y holds a collection of labels for each row. Make it a 0/1 "
            "matrix, as scikit-learn's MultiLabelBinarizer does."
        )
    text = table.astype(object, copy=False).astype(str)
    words, codes = np.unique(text, return_inverse=True)
    spelt = pd.Series([_TRUTH.get(word.strip().lower(), word) for word in words], dtype=object)
    numbers = pd.to_numeric(spelt, errors="coerce").to_numpy(float)[codes].reshape(text.shape)
    unreadable = np.argwhere(np.isnan(numbers))
    if len(unreadable) == 0:
        return numbers
    if text.shape[1] == 1:
        return text
    row, column = unreadable[0].tolist()
    raise ValueError(
        f"Y has {str(text[row, column])!r} in column {column_name(column, names)}, row {row} "
        "(counted from 0). A label matrix holds 0 and 1, -1 and 1, true and false, or yes and no."
    )
