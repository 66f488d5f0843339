"""What the filters ask of a target beyond its kind: that it varies, and where it has gaps."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from jaxtyping import Bool


def require_variation(Y: np.ndarray, method: str) -> None:
    """Refuse a target that is the same in every row."""
    if (Y[:1] == Y).all():
        raise ValueError(
            f"{method} needs rows that differ in their target, but y has only one class."
        )


def split_missing(y: Any, method: str) -> tuple[Any, Bool[np.ndarray, " n"]]:
    """The labelled rows of y, and a mask of them. An unlabelled row is all NaN or None."""
    cells = y.toarray() if sp.issparse(y) else np.asarray(y)
    if cells.dtype.kind == "U":  # NumPy spells a NaN among strings as "nan"
        cells = np.asarray(y, dtype=object)
    labelled: np.ndarray = ~np.all(np.atleast_2d(pd.isna(cells.T)), axis=0)
    if labelled.all() or y is None:
        return y, labelled
    if not labelled.any():
        raise ValueError(f"{method} needs some labelled rows, but y is NaN in all of them.")
    return cells[labelled], labelled
