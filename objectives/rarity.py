"""ℓ2,1 least squares in which a feature that is seldom non-zero pays a smaller penalty.

The penalty is γ·Σ sᵢ^rarity·‖wᵢ‖, where sᵢ is the share of rows in which feature i is not zero. It
is meant for nearest neighbours on word counts: a rare word moves few distances, so it adds little
noise. Each column is stretched by sᵢ^−rarity, which is the same as shrinking its penalty.
"""

import jax.numpy as jnp

import jaxfs


def stretched_loss(data, *, rarity=0.2):
    shares = (data.given.dense() != 0).mean(axis=0, dtype=data.dtype)
    stretch = jnp.maximum(shares, 1 / data.X.shape[0]) ** -rarity
    plain = jaxfs.squared_loss(data, centre_labels=True)
    gram = stretch[:, None] * data.gram.dense() * stretch
    return jaxfs.Quadratic(gram, None, stretch[:, None] * plain.linear, plain.constant)


objective = jaxfs.Objective(loss=stretched_loss, sparsity=jaxfs.L21(gamma=0.1, relative=True))
