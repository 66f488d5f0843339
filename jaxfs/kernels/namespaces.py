"""Code that runs once is quicker in NumPy than compiled. These let it be written for both."""

from typing import Any

import jax
import numpy as np


def is_traced(*trees: Any) -> bool:
    """Whether any array in them is a tracer, which NumPy cannot read."""
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(trees))


def add_at(array: Any, index: Any, values: Any) -> Any:
    """`array.at[index].add(values)`. A NumPy array is changed in place."""
    if isinstance(array, jax.Array):
        return array.at[index].add(values)
    np.add.at(array, index, values)
    return array


def transposed(array: Any) -> Any:
    """`array.T`, without compiling a program for it."""
    return array.T if is_traced(array) else np.asarray(array).T
