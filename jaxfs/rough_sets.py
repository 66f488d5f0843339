"""Pawlak's rough sets: classes, approximations, regions and dependency.

`attributes` is one column or a table of discrete values, numbers or text, with one row a sample.
Bin continuous columns first. A set of rows is a boolean mask.
"""

from typing import Any, NamedTuple

import jax
import numpy as np
import pandas as pd
from jaxtyping import Bool, Int

from jaxfs.kernels import rough

__all__ = [
    "Regions",
    "classes",
    "dependency",
    "lower_approximation",
    "positive_region",
    "regions",
    "upper_approximation",
]

_single_valued = jax.jit(rough.single_valued, static_argnames="n_classes")


class Regions(NamedTuple):
    """The rows that are certainly in a set, that may be, and that certainly are not."""

    positive: Bool[np.ndarray, " n"]
    boundary: Bool[np.ndarray, " n"]
    negative: Bool[np.ndarray, " n"]


def classes(attributes: Any) -> Int[np.ndarray, " n"]:
    """Each row's class, numbered by first appearance. Rows share one if no attribute differs."""
    table = pd.DataFrame(attributes)
    if len(table) == 0:
        raise ValueError("The attributes have no rows.")
    partition = np.zeros(len(table), dtype=np.intp)
    for name, column in table.items():
        codes, values = pd.factorize(column)
        if (codes < 0).any():
            raise ValueError(
                f"Attribute {name!r} is missing in row {codes.argmin()} (counted from 0). "
                "Fill that cell in or drop the row."
            )
        partition = pd.factorize(partition * len(values) + codes)[0]
    return partition


def positive_region(attributes: Any, decision: Any) -> Bool[np.ndarray, " n"]:
    """POS: the rows whose class under the attributes holds a single value of the decision."""
    partition, values = classes(attributes), classes(decision)
    if len(values) != len(partition):
        raise ValueError(
            f"The attributes have {len(partition)} rows, but the decision or set has {len(values)}."
        )
    return np.asarray(_single_valued(partition, values[:, None], len(partition)))[partition, 0]


def dependency(attributes: Any, decision: Any) -> float:
    """Dep = |POS|/n: the share of rows whose decision follows from their attributes."""
    return float(positive_region(attributes, decision).mean())


def regions(attributes: Any, rows: Any) -> Regions:
    """Divide all rows by whether their class is inside the set, straddles it, or is outside."""
    inside = np.asarray(rows)
    if inside.dtype != bool or inside.ndim != 1:
        raise ValueError("rows must be a boolean mask with one entry for each row, such as y == 1.")
    certain = positive_region(attributes, inside)
    return Regions(positive=certain & inside, boundary=~certain, negative=certain & ~inside)


def lower_approximation(attributes: Any, rows: Any) -> Bool[np.ndarray, " n"]:
    """The union of the classes that lie inside a set of rows."""
    return regions(attributes, rows).positive


def upper_approximation(attributes: Any, rows: Any) -> Bool[np.ndarray, " n"]:
    """The union of the classes that meet a set of rows."""
    return ~regions(attributes, rows).negative
