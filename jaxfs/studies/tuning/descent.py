"""Following the gradient of a validation loss, within a budget of evaluations."""

import contextlib
from collections.abc import Callable, Mapping

import numpy as np
from jaxtyping import Float
from scipy.optimize import minimize

Vector = Float[np.ndarray, " hyperparameters"]
Slope = Callable[[dict[str, float]], tuple[float, Vector]]


class _Ended(Exception):
    """SciPy tests its own budget only between line searches."""


def descend(
    slope: Slope, start: Mapping[str, float], bounds: Mapping[str, tuple[float, float]], most: int
) -> list[tuple[dict[str, float], float]]:
    """Each setting that L-BFGS-B tries, and its loss. Empty if the start has no derivative.

    It moves in log(θ + 10·low). Weights act by ratios, yet in log θ itself one that should vanish
    would only creep towards its lower bound. The loss counts in per cent of its first value.
    """
    low, high = np.array(list(bounds.values())).T
    shift = 10 * low
    tried: dict[tuple[float, ...], tuple[float, Vector]] = {}

    def evaluate(z: Vector) -> tuple[float, Vector]:
        values = tuple(float(f"{value:.6g}") for value in np.exp(z) - shift)
        values = tuple(np.clip(values, low, high).tolist())
        if values not in tried:
            if len(tried) == most:
                raise _Ended
            tried[values] = slope(dict(zip(bounds, values, strict=True)))
        loss, gradient = tried[values]
        first = next(iter(tried.values()))[0]
        unit = abs(first) / 100 or 1
        if np.isfinite([loss, *gradient]).all():
            return loss / unit, gradient * np.exp(z) / unit
        if len(tried) == 1:
            raise _Ended
        return first / unit + 10, np.zeros_like(z)  # worse than the start, so the step is shortened

    values = np.clip([start[name] for name in bounds], low, high)
    with contextlib.suppress(_Ended):
        # Where the weights make W zero the loss is flat, and shows no way down.
        while not evaluate(np.log(values + shift))[1].any() and (values > low).any():
            values = np.maximum(values / 4, low)
        box = np.log([low + shift, high + shift]).T
        stopping = {"gtol": 1e-3, "ftol": 1e-7}
        minimize(evaluate, np.log(values + shift), jac=True, bounds=box, options=stopping)
    if not np.isfinite(next(iter(tried.values()))[1]).all():
        return []
    return [(dict(zip(bounds, values, strict=True)), found[0]) for values, found in tried.items()]
