"""Each column's scatter between and within classes."""

import numpy as np
from jaxtyping import Float, Int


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
    members = np.split(np.argsort(classes, kind="stable"), np.cumsum(sizes)[:-1])
    means, scatters = np.empty((2, len(sizes), X.shape[1]))
    for c, rows in enumerate(members):
        block = X[rows].astype(np.float64, copy=False)
        origin = block[0].copy()
        block -= origin
        shift = block.mean(axis=0)
        means[c] = (origin - X[0]) + shift
        scatters[c] = np.einsum("nd,nd->d", block, block) - len(rows) * shift**2
    return sizes.astype(np.float64), means, scatters


def fisher_score(
    between: Float[np.ndarray, " d"], within: Float[np.ndarray, " d"]
) -> Float[np.ndarray, " d"]:
    """Between over within: 0 for a constant column, and 2·10³¹ where only within is 0."""
    floor = np.finfo(float).eps ** 2 * between + np.finfo(float).tiny
    return between / np.maximum(within, floor)
