"""Refusing at once a problem that is past a method's limits, or cannot fit in memory."""

from dataclasses import dataclass

import psutil


@dataclass(frozen=True)
class Limits:
    """The largest problem that a method takes.

    Attributes:
        rows: Of X.
        features: Columns of X. A text column counts once for each of its categories.
        labels: Columns of Y, or classes.
        categories: In any one text or categorical column.
    """

    rows: int = 100_000_000
    features: int = 100_000_000
    labels: int = 100_000
    categories: int = 10_000

    def require(self, method: str, **sizes: int) -> None:
        """Raise an error that gives the size, if any of the named sizes is past its limit."""
        for name, size in sizes.items():
            if size > (limit := getattr(self, name)):
                raise ValueError(
                    f"{method} takes up to {limit:,} {name}, but was given {size:,}. "
                    f"{_REMEDIES[name]}"
                )


#: For methods that compare every row with every other, whose time grows as the square of the rows.
ALL_PAIRS = Limits(rows=2_000_000)

_REMEDIES = {
    "rows": "Use a sample of the rows.",
    "features": "Keep fewer first, with a filter such as FSSRS or MIM.",
    "labels": "Leave out the rarest, and check that the target is not an identifier.",
    "categories": "Merge the rare ones, or leave the column out if it is an identifier.",
}
_SURELY_FITS = 3e7  # bytes; asking the system would take a tenth of a small fit


def require_memory(n_bytes: float, what: str) -> None:
    """Raise an error that gives the size, if `what` needs more memory than the machine has."""
    if n_bytes > _SURELY_FITS and n_bytes > (total := psutil.virtual_memory().total):
        raise ValueError(
            f"{what} needs about {n_bytes / 1e9:,.1f} GB of memory, "
            f"and this machine has {total / 1e9:,.1f} GB."
        )
