"""Finding the columns that are not finite, are constant, or repeat another."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp
from jaxtyping import Bool, Float, Int

from jaxfs.inputs.features import LARGEST, Matrix, require_finite
from jaxfs.kernels.threads import in_shares


class Columns:
    """One pass takes a random weighted sum of each column. Only suspect sums get a second look."""

    def __init__(self, X: Matrix) -> None:
        self._X = X
        weights: np.ndarray = np.random.default_rng(0).random(X.shape[:1])
        weights /= weights.sum()

        def add(rows: slice) -> Float[np.ndarray, " d"]:
            """Equal columns have equal sums if added in the same order, which BLAS may not do."""
            return np.einsum("i,ij->j", weights[rows], X[rows])

        with np.errstate(invalid="ignore", over="ignore"):
            self._means = weights @ X if sp.issparse(X) else sum(in_shares(add, *X.shape))

    def require_finite(self, names: Sequence[str] | None = None) -> None:
        """Raise an error that names the first cell that is NaN, infinite or too large to square."""
        if not (np.abs(self._means) < 1e-20 * LARGEST).all():  # no weight is that small
            require_finite(self._X, "X", names)

    def varying(self) -> Bool[np.ndarray, " d"]:
        """Which columns hold more than one value."""
        X = self._X
        if isinstance(X, sp.csr_array):
            return (X.max(axis=0) != X.min(axis=0)).toarray().ravel()
        rounding = 2 * len(X) * np.spacing(np.abs(X[0]))
        varies = np.abs(self._means - X[0]) > rounding
        suspects = take_columns(X, np.flatnonzero(~varies))
        varies[~varies] = (suspects[0] != suspects).any(axis=0)
        return varies

    def twins(self) -> list[Int[np.ndarray, " size"]]:
        """The groups of identical columns, each in ascending order."""
        _, group, sizes = np.unique(self._means, return_inverse=True, return_counts=True)
        suspects = np.flatnonzero(sizes[group] > 1)
        groups = defaultdict(list)
        for column, content in zip(suspects, _contents(self._X[:, suspects]), strict=True):
            groups[content].append(column)
        return [np.array(members) for members in groups.values() if len(members) > 1]


def take_columns(X: Matrix, columns: Int[np.ndarray, " some"]) -> Matrix:
    """A copy of those columns. Unlike X[:, columns], a dense one is still stored row by row."""
    return X[:, columns] if isinstance(X, sp.csr_array) else X.take(columns, axis=1)


def _contents(X: Matrix) -> list[bytes]:
    if isinstance(X, np.ndarray):
        return [column.tobytes() for column in np.add(X.T, 0.0, order="C")]  # −0 + 0 is 0
    rows = sp.csr_array(X.T)
    rows.eliminate_zeros()
    spans = map(slice, rows.indptr[:-1], rows.indptr[1:], strict=True)
    return [rows.indices[span].tobytes() + rows.data[span].tobytes() for span in spans]
