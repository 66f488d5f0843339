"""Checking parameters, with messages that name the parameter and what it may be."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

from jaxfs.objectives.naming import hint


def check_number(name: str, value: Any, low: float = 0, high: float = math.inf) -> float:
    """Return a finite number between `low` and `high`, both included."""
    if not (isinstance(value, Real) and math.isfinite(value) and low <= float(value) <= high):
        raise ValueError(f"{name} must be a number {_range(low, high)}, not {value!r}.")
    return float(value)


def check_count(name: str, value: Any, low: int = 1, high: float = math.inf) -> int:
    """Return a whole number between `low` and `high`, both included."""
    if isinstance(value, bool) or not (isinstance(value, Integral) and low <= int(value) <= high):
        raise ValueError(f"{name} must be a whole number {_range(low, high)}, not {value!r}.")
    return int(value)


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Require one of the choices."""
    if value not in list(choices):
        listed = ", ".join(map(repr, choices))
        raise ValueError(f"{name} must be one of {listed}, not {value!r}.{hint(value, choices)}")


def subset_size(request: Any, n_features: int, name: str = "n_features_to_select") -> int:
    """Turn a count or a fraction into a count. None means 20%, and a fraction gives at least 1."""
    if request is None:
        request = 0.2
    if isinstance(request, Real) and not isinstance(request, Integral) and 0 < float(request) <= 1:
        return max(1, math.floor(float(request) * n_features + 1e-9))
    is_count = isinstance(request, Integral) and not isinstance(request, bool)
    if is_count and 1 <= request <= n_features:
        return int(request)
    raise ValueError(
        f"{name} must be a count from 1 to {n_features} (the data has {n_features} feature(s)) "
        f"or a fraction above 0 and up to 1.0, not {request!r}."
    )


def _range(low: float, high: float) -> str:
    return f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
