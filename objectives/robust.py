"""RMLFS with a robust loss: Huber's, on the norm of each row's error.

A row whose error passes `delta` counts linearly, so a few wrong rows cannot choose the features.
For the limit of a small `delta`, the ℓ2,1 loss, swap in `jaxfs.l21_loss`.
"""

import jax.numpy as jnp

import jaxfs


@jaxfs.convex
def huber_loss(W, data, *, delta=0.5):
    errors = jaxfs.row_norms(data.X @ W - (data.Y - data.training_Y.mean(axis=0)))
    return jnp.where(errors < delta, errors**2, delta * (2 * errors - delta)).sum()


objective = jaxfs.rmlfs_objective().replace(loss=huber_loss)
