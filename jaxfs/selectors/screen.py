"""A quick estimate of how well columns correlate with a target, to turn most of a stream away.

This is the one step that reads every cell of a stream, and memory bandwidth limits it. It is in
NumPy, which reads a block where it lies and in any layout; handing it to JAX would copy it first.
"""

import numpy as np
from jaxtyping import Bool, Float

_LEAST_SPREAD = 1e-6  # of Σx², below which Σx² − n·mean² has cancelled too many digits
_UNDERFLOW = 1e-280


class CorrelationScreen:
    """Estimates the mean over labels of |Pearson(column, label)| without centring the column.

    Args:
        labels: From `unit_rows`, over the counted rows.
        counted: The rows that the correlation is taken over.

    Attributes:
        error: A bound on the rounding error of a finite estimate.
    """

    def __init__(self, labels: Float[np.ndarray, "q c"], counted: Bool[np.ndarray, " n"]) -> None:
        q, n_counted = labels.shape
        probes = np.zeros((1 + q, len(counted)))
        probes[:, counted] = np.vstack([np.full(n_counted, n_counted**-0.5), labels])
        self._probes = probes.T.copy()  # BLAS is quicker with the narrow matrix on the right
        self._weights = np.append(0, np.full(q, 1 / q))
        self._left_out = np.flatnonzero(~counted)
        self.error = float(8 * len(counted) * np.finfo(float).eps / _LEAST_SPREAD)

    @np.errstate(all="ignore")
    def __call__(self, columns: Float[np.ndarray, "*m n"]) -> Float[np.ndarray, " *m"]:
        """The estimates. One is not finite if its column is not, or is too near to a constant."""
        products = (columns @ self._probes).T
        squares = _sum_of_squares(columns)
        spread = squares - products[0] ** 2
        if len(self._left_out):
            spread -= _sum_of_squares(columns[..., self._left_out])
        is_sound = spread > _LEAST_SPREAD * squares + _UNDERFLOW
        return self._weights.dot(abs(products)) / (spread * is_sound) ** 0.5


def _sum_of_squares(columns: Float[np.ndarray, "*m n"]) -> Float[np.ndarray, " *m"]:
    if columns.strides[-1] == columns.itemsize:
        return np.vecdot(columns, columns)
    return np.einsum("...i,...i->...", columns, columns)  # follows the memory's order
