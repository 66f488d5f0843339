"""Filling missing cells from the training rows."""

from dataclasses import replace

import numpy as np
import pandas as pd
import scipy.sparse as sp

from jaxfs.data import Dataset
from jaxfs.inputs.features import dense


def count_missing(data: Dataset) -> int:
    """How many cells of X are missing."""
    return int(np.count_nonzero(np.isnan(data.X.data if sp.issparse(data.X) else data.X)))


def impute(data: Dataset, train: Dataset | None = None) -> Dataset:
    """Fill each missing cell with its column's mean, or its commonest category.

    Those come from `train`; by default from the data's own training rows, which without a
    standard split are all its rows. A column with no value there is filled with 0.
    """
    if not count_missing(data):
        return data
    known = (train or data.train or data).X
    X = data.X.copy()
    if isinstance(X, sp.csr_array):
        cells, gaps = X.data, np.isnan(X.data)
        columns = X.indices[gaps]
    else:
        cells, gaps = X, np.isnan(X)
        columns = np.nonzero(gaps)[1]
    columns, places = np.unique(columns, return_inverse=True)
    fills = map(_typical, dense(known[:, columns]).T, data.categorical[columns], strict=True)
    cells[gaps] = np.fromiter(fills, float)[places]
    return replace(data, X=X)


def _typical(column: np.ndarray, is_categorical: bool) -> float:
    values = column[~np.isnan(column)]
    if len(values) == 0:
        return 0.0
    if not is_categorical:  # rounding must not push the mean of a constant column off its value
        return float(np.clip(values.mean(), values.min(), values.max()))
    codes, categories = pd.factorize(values)  # ties go to the first seen, whatever its code
    return float(categories[np.bincount(codes).argmax()])
