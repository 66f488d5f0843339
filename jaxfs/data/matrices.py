"""Choosing between dense and sparse storage, and refusing a matrix that cannot fit."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from jaxfs.inputs.limits import require_memory

_DENSE_LIMIT = 2**30  # bytes; a sparse source above it stays sparse
_BYTES_A_LINE = 100  # what a row or a column costs even when empty: pointers, a name


def require_room(shape: Sequence[int], what: str = "A matrix") -> None:
    """Refuse a shape that would not fit in memory as float64."""
    size = " × ".join(f"{length:,}" for length in shape)
    require_memory(8 * math.prod(map(int, shape)), f"{what} of {size}")


def to_dense(matrix: Any) -> np.ndarray:
    """The matrix as a NumPy array."""
    if not sp.issparse(matrix):
        return matrix
    require_room(matrix.shape)
    return matrix.toarray(order="C")


def stack_rows(blocks: Sequence[Any]) -> Any:
    """The blocks one above another in float64: dense, unless they are sparse and would be huge."""
    n, d = sum(int(block.shape[0]) for block in blocks), int(blocks[0].shape[1])
    if all(map(sp.issparse, blocks)):
        # Rows that are nearly all empty are a declared size with no data behind it.
        if 8 * n * d > _DENSE_LIMIT and 10 * sum(block.nnz for block in blocks) >= n:
            require_memory(_BYTES_A_LINE * (n + d), f"A sparse matrix of {n:,} × {d:,}")
            return sp.csr_array(sp.vstack(blocks), dtype=np.float64)
        require_room((n, d))
        return to_dense(sp.vstack(blocks, format="csr", dtype=np.float64))
    require_room((n, d))
    return np.concatenate([to_dense(block) for block in blocks], out=np.empty((n, d)))
