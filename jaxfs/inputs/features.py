"""Checking a feature matrix."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import scipy.sparse as sp
from jaxtyping import Bool, Float, Int
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

Matrix: TypeAlias = Float[np.ndarray, "n d"] | sp.csr_array


def check_features(estimator: BaseEstimator, X: Any, *, reset: bool, min_rows: int = 1) -> Matrix:
    """Return X in float64, dense or CSR. With `reset`, record its width and names, else check them.

    The result may share memory with X, so never write to it.
    """
    X = validate_data(
        estimator,
        X,
        reset=reset,
        accept_sparse="csr",
        dtype=np.float64,
        order="C",
        ensure_all_finite=False,
        ensure_min_samples=min_rows,
    )
    if sp.issparse(X):
        X = sp.csr_array(X, copy=True)
        X.sum_duplicates()
    require_finite(X, "X", getattr(estimator, "feature_names_in_", None))
    return X


def require_finite(matrix: Matrix, what: str, names: Sequence[str] | None = None) -> None:
    """Raise an error that names the first cell that is NaN or infinite."""
    if np.isfinite(matrix.data if sp.issparse(matrix) else matrix).all():
        return
    cells = sp.coo_array(matrix)
    first = np.flatnonzero(~np.isfinite(cells.data))[0]
    value = "NaN" if np.isnan(cells.data[first]) else "infinity"
    raise bad_cell(what, value, cells.row[first], cells.col[first], names)


def bad_cell(what: str, value: str, row: int, column: int, names: Any = None) -> ValueError:
    """The error for a cell that no method can use."""
    name = column if names is None else repr(str(names[column]))
    return ValueError(
        f"{what} contains {value} in column {name}, row {row} (counted from 0). "
        "Fill that cell in or drop the row."
    )


def dense(matrix: Matrix) -> Float[np.ndarray, "n d"]:
    """The matrix as a NumPy array."""
    return matrix.toarray() if isinstance(matrix, sp.csr_array) else matrix


def code_categories(X: Any) -> tuple[Any, Bool[np.ndarray, " d"] | None]:
    """Replace a DataFrame's text and categorical columns by codes, and say which they are.

    Codes follow first appearance, so they depend neither on spelling nor on declared order.
    Anything but a DataFrame passes through.
    """
    if not isinstance(X, pd.DataFrame):
        return X, None
    X = X.infer_objects()
    is_text = np.array([_holds_categories(dtype) for dtype in X.dtypes], dtype=bool)
    for position in np.flatnonzero(is_text):
        codes = pd.factorize(X.iloc[:, position])[0]
        X.isetitem(position, np.where(codes < 0, np.nan, codes))
    return X, is_text


def _holds_categories(dtype: Any) -> bool:
    return isinstance(dtype, pd.CategoricalDtype) or pd.api.types.is_string_dtype(dtype)


def expand_indicators(
    X: Float[np.ndarray, "n d"], coded: Bool[np.ndarray, " d"]
) -> tuple[Float[np.ndarray, "n e"], Int[np.ndarray, " e"]]:
    """Replace each coded column by one 0/1 column a category. Also return each column's source."""
    blocks = [
        column[:, None] == np.unique(column) if is_coded else column[:, None]
        for column, is_coded in zip(X.T, coded, strict=True)
    ]
    sources = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    return np.hstack(blocks, dtype=np.float64), sources
