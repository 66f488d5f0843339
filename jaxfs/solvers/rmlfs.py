"""The update of RMLFS's Algorithm 1, as printed."""

from typing import Any

import jax.numpy as jnp
from jaxtyping import Array, Float, Scalar

from jaxfs.objectives.data import Data
from jaxfs.objectives.problem import Problem
from jaxfs.solvers.multiplicative import Multiplicative, half_norm_gradient

Matrix = Float[Array, "d q"]


def printed_update(**stopping: Any) -> Multiplicative:
    """W ← W ∘ (XᵀY + α·XᵀS_X XW + β·XᵀXW S_Y) / (XᵀXW + α·XᵀA_X XW + β·XᵀXW A_Y + γ·DW).

    It descends when X, Y ≥ 0, and need not otherwise.
    """
    return Multiplicative(_split, setup=_graph_parts, majoriser=_majoriser, **stopping)


def _graph_parts(data: Data, terms: dict[str, Any]) -> dict[str, Any]:
    """(XᵀA_X X, XᵀS_X X) and (A_Y, S_Y), for those graph terms that have a weight."""
    parts = {}
    if "rows" in terms:
        parts["rows"] = tuple(map(data.X.gram, terms["rows"].left.middle.parts()))
    if "labels" in terms:
        parts["labels"] = terms["labels"].right.parts()
    return parts


def _split(
    W: Matrix,
    data: Data,
    terms: dict[str, Any],
    weights: dict[str, Any],
    rows: Any = None,
    labels: Any = None,
) -> tuple[Matrix, Matrix]:
    fitted = data.gram @ W
    numerator = terms["loss"].linear
    denominator = fitted + weights["sparsity"] * half_norm_gradient(W)
    if rows is not None:
        denominator += weights["rows"] * (rows[0] @ W)
        numerator += weights["rows"] * (rows[1] @ W)
    if labels is not None:
        denominator += weights["labels"] * (fitted @ labels[0])
        numerator += weights["labels"] * (fitted @ labels[1])
    return numerator, denominator


def _majoriser(
    W: Matrix, anchor: Matrix, problem: Problem, rows: Any = None, labels: Any = None
) -> Scalar:
    """f(A) + ⟨∇f(A), W − A⟩ + 2·Σ (denominator/A)·(W − A)², which bounds f if X, Y ≥ 0.

    Lee and Seung's function has half this curvature. That bounds f along each entry, but not in
    every direction, as a graph's weights are an indefinite matrix. The update leaves this function
    at f(A), which still proves that f does not rise.
    """
    above, below = _split(anchor, problem.data, problem.terms, problem.weights, rows, labels)
    move = W - anchor
    rise = 2 * (below - above) * move + 2 * below * move * (move / anchor)
    return problem(anchor) + jnp.where(anchor != 0, rise, jnp.where(W == 0, 0, jnp.inf)).sum()
