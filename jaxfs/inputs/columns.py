"""Finding the columns that are constant, and those that repeat another."""

from collections import defaultdict

import numpy as np
import scipy.sparse as sp
from jaxtyping import Bool, Int

from jaxfs.inputs.features import Matrix


def varying(X: Matrix) -> Bool[np.ndarray, " d"]:
    """Which columns hold more than one value."""
    if isinstance(X, sp.csr_array):
        return (X.max(axis=0) - X.min(axis=0)).toarray().ravel() > 0
    return (X[0] != X).any(axis=0)


def twins(X: Matrix) -> list[Int[np.ndarray, " size"]]:
    """The groups of identical columns, each in ascending order."""
    # Equal columns have equal weighted sums if added in the same order, which BLAS may not do.
    weights = np.random.default_rng(0).random(X.shape[0])
    sums = weights @ X if sp.issparse(X) else np.einsum("i,ij->j", weights, X)
    _, group, sizes = np.unique(sums, return_inverse=True, return_counts=True)
    suspects = np.flatnonzero(sizes[group] > 1)
    groups = defaultdict(list)
    for column, content in zip(suspects, _contents(X[:, suspects]), strict=True):
        groups[content].append(column)
    return [np.array(members) for members in groups.values() if len(members) > 1]


def _contents(X: Matrix) -> list[bytes]:
    rows = sp.csr_array(X.T)
    rows.eliminate_zeros()
    spans = map(slice, rows.indptr[:-1], rows.indptr[1:])
    return [rows.indices[span].tobytes() + rows.data[span].tobytes() for span in spans]
