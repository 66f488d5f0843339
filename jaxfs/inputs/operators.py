"""Handing a checked matrix to the core."""

import jax
import numpy as np
import scipy.sparse as sp

from jaxfs.inputs.features import Matrix, dense
from jaxfs.inputs.limits import require_memory
from jaxfs.inputs.neighbours import find_neighbours
from jaxfs.kernels.devices import to_device
from jaxfs.kernels.neighbours import Neighbours
from jaxfs.objectives.features import DenseFeatures, Features, SparseFeatures

_DENSE_CELLS = 5e7  # a sparse matrix up to this size is quicker to solve dense


def as_features(X: Matrix) -> Features:
    """The operator for X. A large sparse matrix stays sparse."""
    n, d = X.shape
    if sp.issparse(X) and n * d > _DENSE_CELLS:
        cells = sp.coo_array(X)
        return jax.device_put(_HostSparse(cells.row, cells.col, cells.data, np.zeros(d), n))  # type: ignore[arg-type]
    require_memory(5 * 8 * n * d, f"Solving with {n:,} rows and {d:,} features")
    return DenseFeatures(to_device(dense(X)))


class _HostSparse(SparseFeatures):
    """Sparse X whose neighbours SciPy finds. The shift of the columns changes no distance."""

    def neighbours(self, k: int) -> Neighbours:
        values, rows, columns = jax.device_get((self.values, self.rows, self.columns))
        points = sp.csr_array((values, (rows, columns)), shape=self.shape)
        return jax.device_put(find_neighbours(points, k))
