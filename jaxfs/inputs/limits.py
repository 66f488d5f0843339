"""Refusing at once a problem that cannot fit in memory."""

import psutil


def require_memory(n_bytes: float, what: str) -> None:
    """Raise an error that gives the size, if `what` needs more memory than the machine has."""
    total = psutil.virtual_memory().total
    if n_bytes > total:
        raise ValueError(
            f"{what} needs about {n_bytes / 1e9:,.1f} GB of memory, "
            f"and this machine has {total / 1e9:,.1f} GB."
        )
