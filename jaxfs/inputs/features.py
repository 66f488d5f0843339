"""Checking a feature matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float
from sklearn.utils.validation import validate_data

from jaxfs.inputs.limits import require_memory

type Matrix = Float[np.ndarray, "n d"] | sp.csr_array

LARGEST = np.float64(1e150)  # some programs mark a missing cell by the largest float
_BYTES_A_LINE = 100  # what is kept for each row and column, however sparse the matrix


def read_features(estimator: Any, X: Any, *, reset: bool, min_rows: int = 1) -> Matrix:
    """Return X in float64, dense or CSR. With `reset`, record its width and names, else check them.

    The result may share memory with X, so never write to it. Its cells may not be finite.
    """
    if len(shape := getattr(X, "shape", ())) == 2:  # before anything is converted
        n, d = map(int, shape)
        if reset:
            estimator.limits.require(type(estimator).__name__, rows=n, features=d)
        needed = _BYTES_A_LINE * (n + d) if sp.issparse(X) else 8 * n * d
        require_memory(needed, f"A matrix of {n:,} rows and {d:,} features")
    X = validate_data(
        estimator,
        unmask(X),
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
    return X


def check_features(estimator: Any, X: Any, *, reset: bool, min_rows: int = 1) -> Matrix:
    """`read_features`, with every cell finite."""
    X = read_features(estimator, X, reset=reset, min_rows=min_rows)
    require_finite(X, "X", getattr(estimator, "feature_names_in_", None))
    return X


def unmask(cells: Any) -> Any:
    """NaN in place of a masked array's hidden cells, which `np.asarray` would uncover."""
    return cells.astype(object).filled(np.nan) if np.ma.is_masked(cells) else cells


def require_finite(matrix: Matrix, what: str, names: Sequence[str] | None = None) -> None:
    """Raise an error that names the first cell that is NaN, infinite or too large to square."""
    cells = matrix.data if isinstance(matrix, sp.csr_array) else matrix
    if cells.min(initial=0) > -LARGEST and cells.max(initial=0) < LARGEST:
        return
    first = (np.abs(cells) < LARGEST).argmin()
    if isinstance(matrix, sp.csr_array):
        row, column = (side[first] for side in matrix.tocoo().coords)
    else:
        row, column = np.unravel_index(first, matrix.shape)
    value = matrix[row, column]
    found = f"{value:g}, which is too large to square," if np.isfinite(value) else "infinity"
    raise bad_cell(what, "NaN" if np.isnan(value) else found, row, column, names)


def bad_cell(what: str, value: str, row: int, column: int, names: Any = None) -> ValueError:
    """The error for a cell that no method can use."""
    return ValueError(
        f"{what} contains {value} in column {column_name(column, names)}, row {row} "
        "(counted from 0). Fill that cell in or drop the row."
    )


def column_name(column: int, names: Any) -> str:
    """How a message refers to a column: by its name if it has one, and else by its number."""
    return str(column) if names is None else repr(str(names[column]))


def dense(matrix: Matrix) -> Float[np.ndarray, "n d"]:
    """The matrix as a NumPy array, if there is room for it and for one more to work in."""
    if not sp.issparse(matrix):
        return matrix
    size = " × ".join(f"{side:,}" for side in matrix.shape)
    require_memory(16 * np.prod(matrix.shape, dtype=float), f"Making a sparse {size} matrix dense")
    return matrix.toarray()  # type: ignore[union-attr]
