"""Checking a similarity matrix that a user supplies."""

from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse as sp
from jaxtyping import Float

from jaxfs.inputs.limits import require_memory

_TOLERANCE = 1e-6  # of the largest entry, so that a matrix computed in float32 passes


def check_similarity(
    name: str, matrix: Any, size: int, of: str, as_graph: bool
) -> Float[np.ndarray, "size size"]:
    """A symmetric array: non-negative `as_graph`, and otherwise positive semi-definite."""
    if np.shape(matrix) != (size, size):
        raise ValueError(
            f"{name} must be {size}×{size}, as X has {size} {of}, but has shape {np.shape(matrix)}."
        )
    require_memory(4 * 8 * size**2, f"{name} over {size:,} {of}")
    matrix = np.asarray(matrix.toarray() if sp.issparse(matrix) else matrix, np.float64)
    if not np.isfinite(matrix).all():
        raise ValueError(f"{name} holds NaN or infinity.")
    slack = _TOLERANCE * (abs(matrix).max() or 1)
    if abs(matrix - matrix.T).max() > slack:
        raise ValueError(f"{name} must be symmetric. Pass (S + S.T) / 2.")
    matrix = (matrix + matrix.T) / 2
    if as_graph and matrix.min() < 0:
        raise ValueError(f"{name} must have no negative entry when its Laplacian is taken.")
    return matrix if as_graph else _semi_definite(name, matrix, slack * size**0.5)


def _semi_definite(name: str, matrix: np.ndarray, slack: float) -> np.ndarray:
    """The matrix, less any negative eigenvalue that is only rounding."""
    lowest = scipy.linalg.eigvalsh(matrix, subset_by_index=(0, 0))[0]
    if lowest < -slack:
        raise ValueError(
            f"{name} must be positive semi-definite, or the objective has no minimum, but it has "
            f"the eigenvalue {lowest:.3g}. If it holds a graph's weights, pass laplacian=True."
        )
    return matrix + max(-lowest, 0) * np.eye(len(matrix))
