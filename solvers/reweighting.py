"""A paper's update as one function: W ← (XᵀX + γ·diag(1/(2‖wᵢ‖)))⁻¹XᵀY.

It minimises ‖XW − Y‖² + γ‖W‖₂,₁. A zero row would stay zero, so the start is all ones.
"""

import jax.numpy as jnp

import jaxfs


def ones(data):
    return jnp.ones((data.X.shape[1], data.Y.shape[1]))


def update(W, data, terms, weights):
    diagonal = weights["sparsity"] / (2 * jaxfs.row_norms(W, floor=1e-12))
    return jnp.linalg.solve(data.gram.dense() + jnp.diag(diagonal), terms["loss"].linear)


objective = jaxfs.Objective(
    loss=jaxfs.squared_loss, sparsity=jaxfs.L21(gamma=0.1, relative=True), start=ones
)
solver = jaxfs.Update(update)
