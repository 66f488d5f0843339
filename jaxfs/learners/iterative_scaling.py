"""One step of improved iterative scaling.

For each feature k and label j, the step δ solves

    Σᵢ Dᵢⱼ·xᵢₖ = Σᵢ Pᵢⱼ·xᵢₖ·exp(δ·sign(xᵢₖ)·sᵢ),   where sᵢ = ‖xᵢ‖₁.

Evaluating the right side costs n exponentials. But exp(δs) is a smooth function of s, so it equals
its interpolant through a few Chebyshev nodes to within rounding, and one matrix product folds the
n rows into those nodes. The few steps that are too long for the interpolant use all the rows.
"""

import numpy as np
from jaxtyping import Float
from numpy.polynomial.chebyshev import chebpts1, chebvander

_NODES = 12
_REACH = 0.75  # the largest |δ|·(max s − min s)/2 for which the nodes are good to 10⁻¹³
_LONGEST = 50.0  # the largest |δ|·max s. The root is infinite if a label never occurs with k.


class ScalingStep:
    """Called with P, gives δ for every label and feature."""

    def __init__(self, X: Float[np.ndarray, "n d"], D: Float[np.ndarray, "q n"]) -> None:
        self.target = D @ X
        self.signs = np.array([1.0, -1.0] if (X < 0).any() else [1.0])
        self.parts = np.stack([np.where(sign * X > 0, X, 0) for sign in self.signs])
        self.lengths = np.abs(X).sum(axis=1)
        low, high = self.lengths.min(), self.lengths.max()
        self.radius, self.limit = (high - low) / 2, _LONGEST / (high or 1)
        nodes = chebpts1(_NODES)
        places = (self.lengths - low) / (self.radius or 1) - 1
        self.nodes = low + self.radius * (nodes + 1)
        self.basis = np.linalg.solve(
            chebvander(nodes, _NODES - 1).T, chebvander(places, _NODES - 1).T
        )

    def __call__(self, P: Float[np.ndarray, "q n"]) -> Float[np.ndarray, "q d"]:
        reach = min(self.limit, _REACH / self.radius) if self.radius else self.limit
        weights = (self.basis[:, None] * P).reshape(-1, P.shape[1]) @ self.parts
        rates = np.outer(self.signs, self.nodes).ravel()
        step = _root(weights.reshape(len(rates), -1), rates, self.target.ravel(), reach)
        step = step.reshape(self.target.shape)

        rates = np.outer(self.signs, self.lengths).ravel()
        is_long = np.abs(step) > 0.999 * reach
        for label in np.flatnonzero(is_long.any(axis=1)):
            long = is_long[label]
            weights = (self.parts[..., long] * P[label, :, None]).reshape(len(rates), -1)
            step[label, long] = _root(weights, rates, self.target[label, long], self.limit)
        return step


def _root(
    weights: Float[np.ndarray, "terms m"],
    rates: Float[np.ndarray, " terms"],
    target: Float[np.ndarray, " m"],
    limit: float,
) -> Float[np.ndarray, " m"]:
    """The δ within ±limit at which each increasing Σ weights·exp(rates·δ) meets its target.

    Newton's method, with bisection whenever a step would leave the bracket.
    """
    roots, unsettled = np.zeros(len(target)), np.arange(len(target))
    low, high = np.full(len(target), -limit), np.full(len(target), limit)
    terms, delta = weights, roots.copy()
    for _ in range(100):
        gap, slope = terms.sum(axis=0) - target, rates @ terms
        low, high = np.where(gap < 0, delta, low), np.where(gap > 0, delta, high)
        newton = delta - gap / np.maximum(slope, 1e-200)
        is_inside = (low <= newton) & (newton <= high)
        roots[unsettled] = new = np.where(is_inside, newton, (low + high) / 2)
        moves = np.abs(new - delta) > np.where(is_inside, 1e-8, 1e-5) * limit
        if not moves.any():
            break
        unsettled, delta, low, high, target = (
            a[moves] for a in (unsettled, new, low, high, target)
        )
        weights = weights[:, moves]
        terms = weights * np.exp(np.outer(rates, delta))
    return roots
