"""RMLFS with a redundancy term, n·Σ rᵢⱼ²‖wᵢ‖‖wⱼ‖ over the pairs of different features.

r is their correlation, so two features that say the same thing are not both kept. The term is not
convex, and it expects standardised features, which is the default.
"""

import jax.numpy as jnp
from jax.tree_util import Partial

import jaxfs


def redundancy(data):
    """This runs once for a whole sweep."""
    n = data.X.shape[0]
    overlap = n * (data.gram.dense() / n) ** 2
    return Partial(pair_cost, overlap=jnp.fill_diagonal(overlap, 0, inplace=False))


def pair_cost(W, overlap):
    norms = jnp.sqrt((W**2).sum(axis=1) + 0.01**2) - 0.01  # rounded at zero: a term must be smooth
    return norms @ overlap @ norms


objective = jaxfs.rmlfs_objective().replace(redundancy=jaxfs.Term(redundancy, delta=0.3))
