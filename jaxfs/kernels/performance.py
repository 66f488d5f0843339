"""EigenFS's performance matrix, and the subset that is best under it. NumPy in, NumPy out."""

import numpy as np
from jaxtyping import Bool, Float, Int

from jaxfs.kernels.information import equal_width, symmetric_uncertainty
from jaxfs.kernels.scatter import class_scatter

LARGEST_ENUMERATION = 20  # features


def performance_matrix(
    X: Float[np.ndarray, "n d"],
    classes: Int[np.ndarray, " n"],
    n_bins: int = 10,
    categorical: Bool[np.ndarray, " d"] | None = None,
) -> Float[np.ndarray, "d d"]:
    """Mᵢᵢ = F/(1 + F) for the Fisher score F, and Mᵢⱼ = −SUᵢⱼ/(d − 1), for columns that vary."""
    M = symmetric_uncertainty(equal_width(_upright(X), n_bins, categorical))
    M *= -1 / max(len(M) - 1, 1)
    between, within = class_scatter(X, classes)
    share = between / np.maximum(between + within, np.finfo(float).tiny)
    np.fill_diagonal(M, np.where(share > np.finfo(float).eps, share, 0))
    return M


def _upright(X: Float[np.ndarray, "n d"]) -> Float[np.ndarray, "n d"]:
    """X with each mostly negative column negated, so that x and −x get the same bins.

    A value on the edge between two bins joins the upper one, which negation would reverse.
    """
    if X.min() >= 0:
        return X
    side = X.min(axis=0) + X.max(axis=0)
    for column in np.flatnonzero(side == 0):
        values = X[:, column]
        side[column] = values[np.argmax(values != 0)]
    return X * np.sign(side)


def best_subset(M: Float[np.ndarray, "d d"], size: int) -> Int[np.ndarray, " size"]:
    """The indices of the w ∈ {0,1}ᵈ with `size` ones that maximises wᵀMw, by trying all 2ᵈ."""
    d = len(M)
    if d > LARGEST_ENUMERATION:
        raise ValueError(
            f"Enumeration handles up to {LARGEST_ENUMERATION} features that vary, not {d}. "
            "EigenFS's bound_ limits the best subset's value for any number."
        )
    values = np.zeros(1)  # bit i of the index is wᵢ
    for i in range(d):
        gains = M[i, i : i + 1]
        for j in range(i):
            gains = np.concatenate([gains, gains + (M[i, j] + M[j, i])])
        values = np.concatenate([values, values + gains])
    values[np.bitwise_count(np.arange(2**d)) != size] = -np.inf
    return np.flatnonzero(values.argmax() >> np.arange(d) & 1)
