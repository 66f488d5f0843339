"""A multiplicative update, W ← W ∘ numerator / denominator, from a hand-derived split.

It minimises ‖XW − Y‖² + γ‖W‖₂,₁ over W ≥ 0. The denominator less the numerator is half the
gradient. Each signed matrix is split into its two parts, so it descends on standardised data too.
"""

import jax.numpy as jnp

import jaxfs


def setup(data):
    """This runs once for a whole sweep."""
    return {"G": data.gram.dense(), "B": data.X.T @ data.Y}


def split(W, G, B, weights):
    shrinkage = weights["sparsity"] * W / (2 * jaxfs.row_norms(W, floor=1e-12)[:, None])
    numerator = jnp.maximum(B, 0) + abs(G) @ W - G @ W
    return numerator, jnp.maximum(-B, 0) + abs(G) @ W + shrinkage


objective = jaxfs.Objective(
    loss=jaxfs.squared_loss, sparsity=jaxfs.L21(gamma=0.1, relative=True, nonnegative=True)
)
solver = jaxfs.Multiplicative(split, setup=setup)
