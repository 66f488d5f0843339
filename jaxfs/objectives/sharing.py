"""A pytree in which an array that occurs twice is one leaf."""

from typing import Any

import equinox as eqx
import jax
import numpy as np

from jaxfs.objectives.module import Module


class Shared[Tree](Module):
    """Two terms that hold XᵀX then hand XLA one argument, and it computes XᵀX·W once for both.

    Arrays and floats are traced. Any other leaf is static.
    """

    leaves: tuple[Any, ...]
    places: tuple[int | None, ...] = eqx.field(static=True)
    static: tuple[Any, ...] = eqx.field(static=True)
    structure: Any = eqx.field(static=True)

    def __init__(self, tree: Tree) -> None:
        leaves, self.structure = jax.tree.flatten(tree)
        found: dict[Any, tuple[int, Any]] = {}
        places: list[int | None] = []
        for position, leaf in enumerate(leaves):
            if isinstance(leaf, jax.Array | np.ndarray | np.generic | float):
                identity = id(leaf) if np.ndim(leaf) else (position,)
                held = jax.device_put(leaf) if isinstance(leaf, np.ndarray) else leaf
                places.append(found.setdefault(identity, (len(found), held))[0])
            else:
                places.append(None)
        self.leaves = tuple(leaf for _, leaf in found.values())
        self.places = tuple(places)
        self.static = tuple(
            leaf if place is None else None for leaf, place in zip(leaves, places, strict=True)
        )

    def tree(self) -> Tree:
        """The pytree, put together again."""
        pairs = zip(self.places, self.static, strict=True)
        leaves = [static if place is None else self.leaves[place] for place, static in pairs]
        return jax.tree.unflatten(self.structure, leaves)
