"""A data set in memory."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from jaxtyping import Bool, Float

from jaxfs.data.matrices import to_dense


@dataclass(frozen=True)
class Origin:
    """How to read a data set's table again, to copy its cells as they were."""

    paths: tuple[Path, ...]
    header: bool | None
    sheet: str | int | None
    label_columns: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Features, a target, and the standard split if there is one.

    Attributes:
        name: The benchmark's name, or the file's without its extension.
        X: Float64, with NaN for a missing cell and codes 0, 1, … for categories. It is a SciPy
            CSR array only where a sparse source would be huge when dense.
        Y: A 0/1 matrix, a matrix of distributions, a class vector, or None.
        feature_names: One for each column of X.
        label_names: One for each column of Y; a class vector has one.
        categorical: Which columns of X hold codes.
        unordered: Which of those are a user's text categories, whose codes have no order. The
            named benchmarks have none: they keep the integer codes that the papers used.
        set_aside: The identifier columns that were left out of X.
        n_train: With a standard split, the first `n_train` rows train and the others test.
        files: The files that it was read from, which no command may overwrite.
        origin: Where its rows are in a table of named columns, if they came from one.
    """

    name: str
    X: Float[np.ndarray, "n d"]
    Y: np.ndarray | None
    feature_names: list[str]
    label_names: list[str]
    categorical: Bool[np.ndarray, " d"]
    unordered: Bool[np.ndarray, " d"] = field(default_factory=lambda: np.zeros(0, dtype=bool))
    set_aside: list[str] = field(default_factory=list)
    n_train: int | None = None
    files: tuple[Path, ...] = ()
    origin: Origin | None = None

    def __post_init__(self) -> None:
        if len(self.unordered) == 0:
            object.__setattr__(self, "unordered", np.zeros(self.X.shape[1], dtype=bool))

    @classmethod
    def from_arrays(cls, X: Any, Y: Any = None, name: str = "data") -> Dataset:
        """Wrap arrays, sparse matrices or DataFrames, whose names and text columns are kept."""
        from jaxfs.inputs.categories import code_categories  # brings in scikit-learn

        X, is_text = code_categories(X)
        matrix = sp.csr_array(X, dtype=float) if sp.issparse(X) else np.asarray(X, dtype=float)
        if matrix.ndim != 2:
            raise ValueError(f"X must have rows and columns, but has shape {matrix.shape}.")
        n, d = matrix.shape
        target = None if Y is None else Y.toarray() if sp.issparse(Y) else np.asarray(Y)
        if target is not None and (target.ndim not in (1, 2) or len(target) != n):
            raise ValueError(f"X has {n} rows, but Y has shape {target.shape}.")
        q = 0 if target is None else target.shape[1] if target.ndim == 2 else 1
        coded = np.zeros(d, dtype=bool) if is_text is None else is_text
        return cls(name, matrix, target, _names(X, "x", d), _names(Y, "y", q), coded, coded)

    @cached_property
    def train(self) -> Dataset | None:
        """The training rows of the standard split, or None."""
        return None if self.n_train is None else self.take(slice(None, self.n_train))

    @cached_property
    def test(self) -> Dataset | None:
        """The test rows of the standard split, or None."""
        return None if self.n_train is None else self.take(slice(self.n_train, None))

    def take(self, rows: Any) -> Dataset:
        """The rows given by indices, a mask or a slice, as a data set with no split."""
        Y = None if self.Y is None else self.Y[rows]
        return replace(self, X=self.X[rows], Y=Y, n_train=None, origin=None)

    def features(self, X: Any = None) -> Any:
        """What to hand to a selector's `fit`: X, or the given imputed copy of it.

        With text categories it is a DataFrame that marks them, so each is ranked as one feature.
        """
        X = self.X if X is None else X
        if not self.unordered.any():
            return X
        import pandas as pd

        frame = pd.DataFrame(to_dense(X), columns=self.feature_names)
        return frame.astype(dict.fromkeys(frame.columns[self.unordered], "category"))

    def __repr__(self) -> str:
        n, d = self.X.shape
        split = "" if self.n_train is None else f", split {self.n_train}/{n - self.n_train}"
        return f"Dataset({self.name!r}, n={n}, d={d}, q={len(self.label_names)}{split})"


def numbered(prefix: str, count: int) -> list[str]:
    """Names for columns that have none, as scikit-learn gives them: x0, x1, …"""
    return [f"{prefix}{position}" for position in range(count)]


def _names(table: Any, prefix: str, count: int) -> list[str]:
    """A DataFrame's column names or a Series' name, else numbered ones."""
    if hasattr(table, "columns"):
        return [str(column) for column in table.columns]
    name = getattr(table, "name", None)
    return numbered(prefix, count) if name is None else [str(name)]
