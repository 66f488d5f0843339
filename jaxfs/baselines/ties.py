"""Giving a tie to the lower index, although rounding has parted the two values."""

import numpy as np
from jaxtyping import Float

#: Sums of entropies that should be equal differ by less; real winning margins are 10⁴ times more.
ROUNDING_BITS = 1e-10
_RELATIVE_ROUNDING = 1e-12


def first_best(values: Float[np.ndarray, " d"], slack: float) -> int:
    """The lowest index whose value is the largest, give or take rounding and `slack`."""
    best = values.max()
    return int(np.argmax(values >= best - slack - _RELATIVE_ROUNDING * abs(best)))


def settle_ties(values: Float[np.ndarray, " d"], slack: float = 0) -> Float[np.ndarray, " d"]:
    """Make values equal that differ only by rounding and `slack`."""
    order = np.argsort(-values)
    falling = values[order]
    leads = np.r_[True, -np.diff(falling) > slack + _RELATIVE_ROUNDING * np.abs(falling[1:])]
    settled = np.empty_like(values)
    settled[order] = falling[leads][np.cumsum(leads) - 1]
    return settled
