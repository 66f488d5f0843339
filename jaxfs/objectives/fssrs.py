"""The criterion of FSSRS (Cheng, Chen and Wang, 2018, doi:10.11772/j.issn.1001-9081.2018041275).

For each arriving feature f with relevance r:

1. r ≥ strong: keep it.
2. r ≤ irrelevant: drop it.
3. Otherwise keep it only if Dep(kept, f) = |POS_kept(f)|/n ≤ redundancy.

Nothing is optimised, so there is no solver. The thresholds are traced: `decide` can be jitted, and
vmapped over them.
"""

from enum import IntEnum
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int, Integer

from jaxfs.kernels.correlation import unit_rows
from jaxfs.kernels.devices import full_precision
from jaxfs.kernels.namespaces import is_traced
from jaxfs.kernels.rough import positive_size, refine


class Decision(IntEnum):
    """The rule that settled a feature. Those from `WEAK` on keep it."""

    IRRELEVANT = 0
    REDUNDANT = 1
    WEAK = 2
    STRONG = 3


class Rules(NamedTuple):
    """The paper's α, β and γ, and whether rule 3 applies to strong features too."""

    strong: float = 0.8
    irrelevant: float = 0.3
    redundancy: float = 0.5
    prune_strong: bool = False

    def consider(self, relevance: Any) -> Any:
        """Which features escape rule 2. One of no relevance, such as a constant, never does."""
        return (relevance > self.irrelevant) | ((relevance >= self.strong) & (relevance > 0))


@full_precision()
def relevance(columns: Float[Any, "*m n"], labels: Float[Any, "q n"]) -> Float[Any, " *m"]:
    """The mean of |Pearson(column, label)|, for labels that are centred and of unit length.

    Contiguous NumPy columns all run the same instructions, so a column's rounding does not depend
    on which others come with it.
    """
    xp = jnp if is_traced(columns, labels) else columns.__array_namespace__()
    return abs(xp.vecdot(unit_rows(columns)[..., None, :], labels)).mean(axis=-1)


def explained_by_any(
    kept: Integer[Array, "k n"], n_kept: int, codes: Integer[Array, "n m"], n_codes: int
) -> Int[Array, " m"]:
    """For each column f of the codes, the largest |POS_b(f)| over the first `n_kept` features b."""

    def include(b: Array, largest: Array) -> Array:
        return jnp.maximum(largest, positive_size(kept[b], codes, n_codes))

    return lax.fori_loop(0, n_kept, include, jnp.zeros(codes.shape[1], jnp.int32))


def decide(
    relevance: Float[Array, " m"],
    codes: Integer[Array, "n m"],
    rules: Rules,
    earlier: Int[Array, " _"] | None = None,
    *,
    n_codes: int = 10,
    joint: bool = False,
) -> tuple[Int[Array, " m"], Int[Array, " n"]]:
    """Apply the three rules to m binned features, in order.

    Args:
        relevance: Of each feature, on the thresholds' scale.
        codes: The binned features, below `n_codes`.
        rules: The thresholds.
        earlier: What the features kept before these leave behind, to go on with a stream:
            `explained_by_any` for these columns, or if `joint` the classes last returned.
        n_codes: The number of bins.
        joint: Whether Dep conditions on all kept features at once, or is the largest on any one.

    Returns:
        Each feature's `Decision`, and if `joint` the classes of the rows under all kept features.
    """
    relevance, codes = jnp.asarray(relevance), jnp.asarray(codes)
    n, m = codes.shape
    classes, explained = jnp.zeros(n, jnp.int32), jnp.zeros(m, jnp.int32)
    if earlier is not None and joint:
        classes, explained = earlier, positive_size(earlier, codes, n)
    elif earlier is not None:
        explained = earlier
    considered, is_strong = rules.consider(relevance), relevance >= rules.strong
    is_exempt = is_strong & jnp.logical_not(rules.prune_strong)
    allowed = rules.redundancy * n + 1e-9  # in rows, as XLA's division would misround 3/10 ≤ 0.3

    def keep(f: Array, classes: Array, explained: Array) -> tuple[Array, Array]:
        if joint:
            classes = refine(classes, codes[:, f], n_codes)
            return classes, positive_size(classes, codes, n)
        return classes, jnp.maximum(explained, positive_size(codes[:, f], codes, n_codes))

    def arrive(state: tuple[Array, Array], f: Array) -> tuple[tuple[Array, Array], Array]:
        kept = considered[f] & (is_exempt[f] | (state[1][f] <= allowed))
        return lax.cond(kept, lambda: keep(f, *state), lambda: state), kept

    (classes, _), kept = lax.scan(arrive, (classes, explained), jnp.arange(m))
    return jnp.where(kept, Decision.WEAK + is_strong, Decision.REDUNDANT * considered), classes
