"""Each column's scatter between and within classes."""

from functools import reduce

import numpy as np
from jaxtyping import Float, Int

from jaxfs.kernels.information import CACHED_CELLS
from jaxfs.kernels.threads import in_shares, one_blas_thread


def class_scatter(
    X: Float[np.ndarray, "n d"], classes: Int[np.ndarray, " n"]
) -> tuple[Float[np.ndarray, " d"], Float[np.ndarray, " d"]]:
    """Between, Σ n_c·(μ_c − μ)², and within, Σ n_c·v_c, with population variances v_c.

    Each class is measured from one of its own rows. An offset then costs no accuracy, and a column
    that is constant within every class has a within-class scatter of exactly 0.
    """
    sizes, means, scatters = class_moments(X, classes)
    means -= sizes @ means / len(X)
    return np.einsum("c,cd,cd->d", sizes, means, means), scatters.sum(axis=0)


def class_moments(
    X: Float[np.ndarray, "n d"], classes: Int[np.ndarray, " n"]
) -> tuple[Float[np.ndarray, " c"], Float[np.ndarray, "c d"], Float[np.ndarray, "c d"]]:
    """For each class that occurs: its size, its mean less the first row, and n_c·v_c."""
    sizes = np.bincount(classes)
    sizes = sizes[sizes > 0]
    by_class = np.argsort(classes.astype(np.min_scalar_type(classes.max())), kind="stable")
    members = np.split(by_class, np.cumsum(sizes)[:-1])
    origins = X[[rows[0] for rows in members]].astype(np.float64)
    d = X.shape[1]
    height = max(8, 2 * CACHED_CELLS // d)
    blocks = [
        (c, rows[top : top + height])
        for c, rows in enumerate(members)
        for top in range(0, len(rows), height)
    ]

    def add(share: slice) -> Float[np.ndarray, "2 c d"]:
        moments = np.zeros((2, *origins.shape))
        for c, rows in blocks[share]:
            block = X.take(rows, axis=0).astype(np.float64, copy=False)
            block -= origins[c]
            moments[0, c] += np.einsum("nd->d", block)
            moments[1, c] += np.einsum("nd,nd->d", block, block)
        return moments

    sums, squares = reduce(np.add, in_shares(add, len(blocks), X.size // len(blocks)))
    shifts = sums / sizes[:, None]
    return sizes.astype(np.float64), (origins - X[0]) + shifts, squares - sums * shifts


def fisher_score(
    between: Float[np.ndarray, " d"], within: Float[np.ndarray, " d"]
) -> Float[np.ndarray, " d"]:
    """Between over within: 0 for a constant column, and 2·10³¹ where only within is 0."""
    floor = np.finfo(float).eps ** 2 * between + np.finfo(float).tiny
    return between / np.maximum(within, floor)


def soft_scatter(
    X: Float[np.ndarray, "n d"], F: Float[np.ndarray, "n c"]
) -> tuple[Float[np.ndarray, " d"], Float[np.ndarray, " d"]]:
    """Between and within, where row i belongs to class c with weight F_ic.

    They are those of the columns centred and scaled to unit length. Empty classes are skipped.
    """
    F = F[:, F.any(axis=0)]
    weights = F.sum(axis=1)
    n, d = X.shape
    of_sums, of_squares = np.column_stack([F, np.ones(n)]), np.column_stack([weights, np.ones(n)])
    height = max(64, CACHED_CELLS // d)

    def add(share: slice) -> Float[np.ndarray, "c+3 d"]:
        moments = np.zeros((F.shape[1] + 3, d))
        for top in range(share.start, share.stop, height):
            rows = slice(top, min(top + height, share.stop))
            block = X[rows] - centre
            moments[:2] += of_squares[rows].T @ np.square(block)
            moments[2:] += of_sums[rows].T @ block
        return moments

    with one_blas_thread():
        centre = weights @ X / weights.sum()
        moments = reduce(np.add, in_shares(add, n, d))
    (total, squares), sums = moments[:2], moments[2:]
    between = (sums[:-1] ** 2 / F.sum(axis=0)[:, None]).sum(axis=0)
    length = squares - sums[-1] ** 2 / n
    return between / length, np.maximum(total - between, 0) / length
