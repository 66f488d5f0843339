"""Pearson correlation as a product, in NumPy or in JAX."""

from typing import Any

from jaxtyping import Float


def unit_rows(rows: Float[Any, "*m n"]) -> Float[Any, "*m n"]:
    """Each row centred and of length 1, so that products are correlations. A constant row is 0."""
    xp = rows.__array_namespace__()
    result = rows - rows[..., :1]  # exactly 0 if constant, which centring alone need not give
    largest = abs(result).max(axis=-1, keepdims=True)
    result = result / xp.where(largest > 0, largest, 1)  # so that the squares stay in range
    result -= result.mean(axis=-1, keepdims=True)
    result /= xp.sqrt(xp.where(largest > 0, xp.vecdot(result, result)[..., None], 1))
    return result
