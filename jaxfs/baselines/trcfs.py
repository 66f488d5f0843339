"""The trace ratio criterion on soft labels, for data that is only partly labelled."""

from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float

from jaxfs.baselines.targets import split_missing
from jaxfs.baselines.ties import settle_ties
from jaxfs.inputs.limits import ALL_PAIRS
from jaxfs.inputs.parameters import check_count, check_number
from jaxfs.inputs.targets import require_variation
from jaxfs.kernels.scatter import soft_scatter
from jaxfs.objectives.graphs import Graph, knn_graph
from jaxfs.selectors.base import Selector
from jaxfs.selectors.task import Ranking, Task

_CARRY = 0.99  # Λ of an unlabelled row


class TRCFS(Selector):
    """The Fisher score of soft labels, spread over a neighbour graph. Liu, Nie, Wu and Chen, 2013.

    A row is unlabelled if its target is NaN or None, or if none of its labels is on. The others
    are divided by their sums. The soft labels are F = (I − ΛP)⁻¹(I − Λ)Y, where P is the
    row-normalised graph, and Λ is 0.99 on unlabelled rows and 0 on the rest.

    Args:
        n_features_to_select: A count or a fraction. The default is 20% of the features.
        p: Neighbours of each row, by Euclidean distance on X as given.
        sigma: Edges weigh exp(−‖u − v‖²/σ²), so scale X first. "auto" takes σ² to be the mean
            squared length of the edges.
    """

    target = "labels"
    limits = ALL_PAIRS

    def __init__(
        self,
        n_features_to_select: float | None = None,
        *,
        p: int = 5,
        sigma: float | Literal["auto"] = 1.0,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.p = p
        self.sigma = sigma

    def _check_parameters(self) -> None:
        check_count("p", self.p)
        if self.sigma != "auto":
            check_number("sigma, unless it is 'auto',", self.sigma, low=1e-100)

    def _read_target(self, y: Any) -> Float[np.ndarray, "n q"]:
        y, labelled = split_missing(y, "TRCFS")
        known = super()._read_target(y)
        Y = np.zeros((len(labelled), known.shape[1]))
        Y[labelled] = known
        # In a single 0/1 column a zero is the other class, not a missing label.
        return np.column_stack([labelled - Y[:, 0], Y]) if Y.shape[1] == 1 else Y

    def _rank(self, task: Task) -> Ranking:
        totals = task.Y.sum(axis=1, keepdims=True)
        F = task.Y / np.maximum(totals, 1)
        require_variation(F[totals[:, 0] > 0], "TRCFS")
        if not totals.all():
            F = _spread(knn_graph(task.X, self.p, "heat", self.sigma), F)
        between, within = soft_scatter(task.X, F)
        return Ranking(settle_ties(between / (within + 1e-12), slack=1e-15))


def _spread(graph: Graph, Y: Float[np.ndarray, "n q"]) -> Float[np.ndarray, "n q"]:
    """Iterate F ← Y + ΛPF, which shrinks the error by at least Λ each time."""
    F, change = Y, np.inf
    while change > 1e-14:
        F, change = _advance(graph, Y, F)
    return np.asarray(F)


@jax.jit
def _advance(graph: Graph, Y: Array, F: Array) -> tuple[Array, Array]:
    is_open = ~Y.any(axis=1) & (graph.degree > 0)
    carry = jnp.where(is_open, _CARRY / graph.degree, 0)[:, None]
    new = lax.fori_loop(0, 10, lambda _, F: Y + carry * (graph.similarity @ F), F)
    return new, jnp.abs(new - F).max()
