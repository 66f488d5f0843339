"""The update of RMLFS's Algorithm 1, as printed."""

from typing import Any

from jaxtyping import Array, Float

from jaxfs.objectives.data import Data
from jaxfs.solvers.multiplicative import Multiplicative, half_norm_gradient

Matrix = Float[Array, "d q"]


def printed_update(**stopping: Any) -> Multiplicative:
    """W ← W ∘ (XᵀY + α·XᵀS_X XW + β·XᵀXW S_Y) / (XᵀXW + α·XᵀA_X XW + β·XᵀXW A_Y + γ·DW).

    It descends when X, Y ≥ 0, and need not otherwise.
    """
    return Multiplicative(_split, setup=_graph_parts, **stopping)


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
