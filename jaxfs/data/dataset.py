"""A data set in memory."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features, a target, and the standard split if there is one."""

    name: str
    X: Float[np.ndarray, "n d"]
    Y: np.ndarray | None
    feature_names: list[str]
    label_names: list[str]
    categorical: Bool[np.ndarray, " d"]
