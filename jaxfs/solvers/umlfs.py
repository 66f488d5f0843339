"""UMLFS's published iteration: reweighted least squares, over F and W in turn.

F = (H + βΛ)⁻¹·H·XW
W = (XᵀHX + αL)⁻¹·XᵀH·F
H = diag(1/(2·max(‖(XW − F)ᵢ‖, 10⁻⁸)))

Each block is found as a correction to its last value, so neither half-step can ascend, however
ill-conditioned H makes its system.
"""

from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.scipy.linalg import cho_solve
from jaxtyping import Array, Float

from jaxfs.kernels.devices import full_precision
from jaxfs.kernels.products import narrow_product
from jaxfs.objectives.data import Data
from jaxfs.objectives.operators import Diagonal, Symmetric, as_array
from jaxfs.objectives.problem import Blocks, Problem
from jaxfs.solvers.bound import reweighted_majoriser
from jaxfs.solvers.linear.cholesky import rounding, weighted_cholesky
from jaxfs.solvers.linear.shifted import solve_shifted
from jaxfs.solvers.linear.sketch import Sketch, sketch
from jaxfs.solvers.rules import Update

Weights = Float[Array, "d m"]
Labels = Float[Array, "n m"]
Square = Float[Array, "d d"]
Named = dict[str, Any]


class _Batched(Update):
    @property
    def lanes(self) -> int:
        """A product costs the time to read Λ, so a row of the paper's grid costs under two."""
        return 7

    @property
    def lockstep(self) -> bool:
        """The first iterations take ten times the inner steps of the later ones."""
        return True

    def system_size(self, problem: Problem) -> int:
        return problem.data.X.shape[1]


def umlfs_update(stall: float = 1e-3, max_iter: int = 50) -> Update:
    """The solver. It locks at a point that is not stationary, so it never reports convergence."""
    rules = (_update_F, _update_W, _update_H)
    stop: Named = {"tol": 0.0, "stall": stall, "max_iter": max_iter}
    return _Batched(rules, state=_update_H, setup=_setup, majoriser=reweighted_majoriser, **stop)


def _setup(data: Data, terms: Named) -> Named:
    near = sketch(terms["rows"].left) if "rows" in terms else None
    L, null = _feature_matrices(data.gram, terms["features"].left if "features" in terms else None)
    return {"near": near, "columns": data.X.dense().T, "L": L, "null": null}


def _update_F(
    W: Weights,
    F: Labels,
    H: Array,
    image: Labels,
    data: Data,
    terms: Named,
    weights: Named,
    near: tuple[Sketch, ...] | None,
) -> Blocks:
    fitted = narrow_product(data.X.dense(), W)
    if near is None:
        return {"F": fitted}
    beta, similarity = weights["rows"], terms["rows"].left
    held, spread = Diagonal(H) @ F, beta * image
    # First the best multiple of F. Correcting one that is far too large would cancel its digits.
    bend = ((held + spread) * F).sum()
    factor = jnp.where(bend > 0, (held * fitted).sum() / bend, 1)
    F, spread = factor * F, factor * spread
    misfit = fitted - F
    pull = Diagonal(H) @ misfit
    slack = ((pull * misfit).sum() + (spread * F).sum()) * jnp.finfo(F.dtype).eps ** 1.5
    return {"F": F + solve_shifted(H, beta, similarity, near, pull - spread, slack)}


def _update_W(
    W: Weights,
    F: Labels,
    H: Array,
    data: Data,
    weights: Named,
    columns: Array,
    L: Square,
    null: Square,
) -> Blocks:
    X, alpha = data.X.dense(), weights.get("features", 0.0)
    H += 0 * F[0, 0]  # so that this factorisation waits for F's: see `jaxfs.solvers.batches`
    factor = weighted_cholesky(columns, H, alpha, L), True
    for _ in range(2):  # the second pass takes back the effect of the factor's raised diagonal
        pull = narrow_product(columns, Diagonal(H) @ (F - narrow_product(X, W)))
        W += cho_solve(factor, pull - alpha * narrow_product(L, W))
    return {"W": W - narrow_product(null, W)}  # of all the solutions, the shortest


def _update_H(W: Weights, F: Labels, data: Data, terms: Named) -> dict[str, Array]:
    """With it ΛF for the next step, which comes free: evaluating the objective needs it too."""
    image = terms["rows"].product(F) if "rows" in terms else F
    return {"H": terms["loss"].weights(data.X @ W - F), "image": image}


@jax.jit
@full_precision()
def _feature_matrices(gram: Symmetric, similarity: Symmetric | None) -> tuple[Square, Square]:
    """L, and the projector onto what both X and L send to zero, which no H changes."""
    G = as_array(gram)
    L = jnp.zeros_like(G) if similarity is None else as_array(similarity)
    joint = G + G.diagonal().min() / jnp.maximum(L.diagonal().max(), 1) * L
    unit = lax.rsqrt(joint.diagonal())[:, None]
    joint = unit * joint * unit.T

    def projector() -> Square:
        values, vectors = jnp.linalg.eigh(joint)
        basis = jnp.linalg.qr(unit * vectors)[0] * (values < 4 * rounding(joint))
        return basis @ basis.T

    is_regular = jnp.linalg.cholesky(joint).diagonal().min() ** 2 > rounding(joint) ** 0.5
    return L, lax.cond(is_regular, lambda: jnp.zeros_like(G), projector)
