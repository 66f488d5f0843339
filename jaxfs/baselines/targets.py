"""The gaps in a target that is only partly labelled."""

from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Bool

from jaxfs.inputs.features import dense, unmask


def split_missing(y: Any, method: str) -> tuple[Any, Bool[np.ndarray, " n"]]:
    """The labelled rows of y, and a mask of them. An unlabelled row is all NaN or None."""
    cells = np.asarray(dense(unmask(y)))
    if cells.dtype.kind == "U":  # NumPy spells a NaN among strings as "nan"
        cells = np.asarray(y, dtype=object)
    labelled: np.ndarray = ~np.all(np.atleast_2d(pd.isna(cells.T)), axis=0)
    if labelled.all() or y is None:
        return y, labelled
    if not labelled.any():
        raise ValueError(f"{method} needs some labelled rows, but y is NaN in all of them.")
    return cells[labelled], labelled
