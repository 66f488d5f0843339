"""Reading a metric's two arguments."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from jaxtyping import Bool, Float

from jaxfs.inputs.features import require_finite


def paired(truth: Any, prediction: Any) -> tuple[np.ndarray, np.ndarray]:
    """Both as arrays, which must have the same shape and some cells."""
    a, b = (
        side.toarray() if sp.issparse(side) else np.asarray(side) for side in (truth, prediction)
    )
    if a.shape != b.shape or a.size == 0 or a.ndim not in (1, 2):
        raise ValueError(
            "The truth and the prediction must be vectors or matrices of one shape, "
            f"but have shapes {a.shape} and {b.shape}."
        )
    return a, b


def numbers(values: np.ndarray, what: str) -> Float[np.ndarray, "n q"]:
    """A finite matrix. A vector is one sample."""
    matrix = np.atleast_2d(values).astype(np.float64, copy=False)
    require_finite(matrix, what)
    return matrix


def logical(labels: np.ndarray, what: str) -> Bool[np.ndarray, "n q"]:
    """A matrix of 0/1 or −1/+1 as booleans. A vector is one sample."""
    labels = np.atleast_2d(labels)
    if labels.dtype == bool:
        return labels
    is_on = labels == 1
    if not ((is_on | (labels == 0)).all() or (is_on | (labels == -1)).all()):
        raise ValueError(f"{what} must hold labels, as 0/1, −1/+1 or booleans, and not scores.")
    return is_on
