"""Neighbour graphs, held as a table of p neighbours for each node."""

from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, ArrayLike, Float, Int

from jaxfs.kernels.namespaces import add_at, is_traced
from jaxfs.kernels.products import product
from jaxfs.objectives.features import DenseFeatures, Features
from jaxfs.objectives.module import Module
from jaxfs.objectives.operators import Diagonal, Operator, by_row

type EdgeWeights = Literal["heat", "cosine", "binary"]
EDGE_WEIGHTS: tuple[EdgeWeights, ...] = ("heat", "cosine", "binary")

_SMALL = 512  # nodes; up to here a dense product beats a gather


class Adjacency(Operator):
    """diag(centre) + E + Eᵀ, where row i of E holds `edges[i]` in the columns `neighbours[i]`."""

    centre: Float[Array, " n"]
    neighbours: Int[Array, "n p"]
    edges: Float[Array, "n p"]
    formed: Float[Array, "n n"] | None

    @classmethod
    def of(cls, centre: Array, neighbours: Array, edges: Array) -> Adjacency:
        """The operator, with its matrix formed if that is small."""
        implicit = cls(centre, neighbours, edges, None)
        return (
            cls(centre, neighbours, edges, implicit.dense()) if len(centre) <= _SMALL else implicit
        )

    def __matmul__(self, V: Float[Array, "n ..."]) -> Float[Array, "n ..."]:
        if self.formed is not None:
            return product(self.formed, V)

        def add(total: Array, column: tuple[Array, Array]) -> tuple[Array, None]:
            others, edges = column[0], by_row(column[1], V)
            return (total + edges * V[others]).at[others].add(edges * V), None

        return lax.scan(add, Diagonal(self.centre) @ V, (self.neighbours.T, self.edges.T))[0]

    def __rmatmul__(self, V: Float[Array, "... n"]) -> Float[Array, "... n"]:
        # Transposing V = XᵀX·W would make XLA compute it again, rather than share it.
        return super().__rmatmul__(V) if self.formed is None else product(V, self.formed)

    def __abs__(self) -> Adjacency:
        return Adjacency.of(abs(self.centre), self.neighbours, abs(self.edges))

    def diagonal(self) -> Float[Array, " n"]:
        return self.centre

    @jax.jit
    def parts(self) -> tuple[Diagonal, "Adjacency"]:
        """A Laplacian A − S as (A, S)."""
        off_diagonal = Adjacency.of(jnp.zeros_like(self.centre), self.neighbours, -self.edges)
        return Diagonal(self.centre), off_diagonal

    def dense(self) -> Float[Array, "n n"]:
        if self.formed is not None:
            return self.formed
        xp = self.centre.__array_namespace__()
        cells = xp.arange(len(self.centre))[:, None], self.neighbours
        half = add_at(xp.diag(self.centre / 2), cells, self.edges)
        return half + half.T


class Graph(Module):
    """A symmetric weighted graph without self-loops.

    Attributes:
        similarity: S, the edge weights.
        degree: The row sums of S.
        laplacian: diag(degree) − S.
    """

    similarity: Adjacency
    degree: Float[Array, " n"]
    laplacian: Adjacency

    @property
    def normalised_laplacian(self) -> Adjacency:
        """I − A^(−½)·S·A^(−½), with A the degrees. An isolated node's row is zero."""
        S, linked = self.similarity, self.degree > 0
        unit = lax.rsqrt(jnp.where(linked, self.degree, 1))
        edges = unit[:, None] * S.edges * unit[S.neighbours]
        return Adjacency.of(linked.astype(unit.dtype), S.neighbours, -edges)


def knn_graph(
    points: Float[ArrayLike, "n d"] | Features,
    p: int = 5,
    weights: EdgeWeights = "heat",
    sigma: float | Literal["auto"] = "auto",
    symmetrise: Literal["max", "mean"] = "max",
) -> Graph:
    """The graph that joins each row to its p nearest others (all of them, if there are fewer).

    Args:
        points: One row for each node. Distance is Euclidean; ties go to the lower index.
        p: The number of neighbours.
        weights: "heat" is exp(−‖u − v‖²/σ²), "cosine" the cosine (0 if negative), "binary" 1.
        sigma: With "auto", σ² is the mean squared length of the edges, or 1 if that is 0.
        symmetrise: How the weights of i → j and j → i combine.
    """
    if weights not in EDGE_WEIGHTS:
        raise ValueError(f"Edge weights must be one of {EDGE_WEIGHTS}, not {weights!r}.")
    if symmetrise not in ("max", "mean"):
        raise ValueError(f"symmetrise must be 'max' or 'mean', not {symmetrise!r}.")
    points = points if isinstance(points, Features) else DenseFeatures(_as_array(points))
    n = points.shape[0]
    no_edges = np.zeros((1, 0), int), np.zeros((1, 0), np.float32)
    neighbours, squares = no_edges if n == 1 else points.neighbours(min(p, n - 1))
    norms = points.row_norms() if weights == "cosine" else None
    width = None if isinstance(sigma, str) else 1.0 * sigma**2
    arrays = neighbours, squares, norms, width
    move: Any = jax.device_put if is_traced(arrays) else jax.device_get
    return jax.device_put(_weigh(weights, symmetrise, *move(arrays)))


def _as_array(points: ArrayLike) -> Array:
    return points if isinstance(points, jax.Array) else jax.device_put(np.asarray(points))


def _weigh(
    weights: EdgeWeights,
    symmetrise: str,
    neighbours: Int[Array, "n p"],
    squares: Float[Array, "n p"],
    norms: Float[Array, " n"],
    width: Float[Array, ""] | None,
) -> Graph:
    """The graph, in NumPy or in JAX like the arrays."""
    xp = squares.__array_namespace__()
    if weights == "heat":
        width = squares.sum() / max(squares.size, 1) if width is None else width
        edges = xp.exp(-squares / xp.where(width > 0, width, 1).astype(squares.dtype))
    elif weights == "cosine":
        own, other = norms[:, None], norms[neighbours]
        cosine = (own**2 + other**2 - squares) / xp.where(own * other > 0, 2 * own * other, 1)
        edges = xp.where(own * other > 0, xp.clip(cosine, 0, 1), 0)
    else:
        edges = xp.ones_like(squares)

    # E + Eᵀ counts an edge twice where each of its ends chose the other.
    mutual = (neighbours[neighbours] == xp.arange(len(neighbours))[:, None, None]).any(axis=2)
    edges = xp.where(mutual | (symmetrise == "mean"), edges / 2, edges)
    degree = add_at(edges.sum(axis=1), neighbours, edges)
    similarity = Adjacency.of(xp.zeros_like(degree), neighbours, edges)
    return Graph(similarity, degree, Adjacency.of(degree, neighbours, -edges))
