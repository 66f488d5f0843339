"""Each column's scatter between and within classes."""

import numpy as np
from jaxtyping import Float, Int

from jaxfs.kernels.information import CACHED_CELLS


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
    sums, squares = np.zeros((2, *origins.shape))
    height = max(8, CACHED_CELLS // X.shape[1])
    for c, rows in enumerate(members):
        for top in range(0, len(rows), height):
            block = X.take(rows[top : top + height], axis=0).astype(np.float64, copy=False)
            block -= origins[c]
            sums[c] += np.einsum("nd->d", block)
            squares[c] += np.einsum("nd,nd->d", block, block)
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
    centre, (n, d) = weights @ X / weights.sum(), X.shape
    of_sums, of_squares = np.column_stack([F, np.ones(n)]), np.column_stack([weights, np.ones(n)])
    sums, (total, squares) = np.zeros((F.shape[1] + 1, d)), np.zeros((2, d))
    height = max(64, CACHED_CELLS // d)
    for rows in (slice(top, top + height) for top in range(0, n, height)):
        block = X[rows] - centre
        sums += of_sums[rows].T @ block
        total, squares = (total, squares) + of_squares[rows].T @ np.square(block, out=block)
    between = (sums[:-1] ** 2 / F.sum(axis=0)[:, None]).sum(axis=0)
    length = squares - sums[-1] ** 2 / n
    return between / length, np.maximum(total - between, 0) / length
