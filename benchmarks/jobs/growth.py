"""Selectors on a generated set that grows in rows, columns and labels in turn."""

from collections.abc import Callable
from functools import partial
from typing import Any

from benchmarks import Job
from benchmarks.jobs.scale import generate

USUAL = {"rows": 2000, "columns": 300, "labels": 20}
FACTORS = (1, 3, 10)
METHODS = ("RMLFS", "FSSRS", "EigenFS", "SCLS")


def grown(side: str, factor: int) -> dict[str, int]:
    """The usual shape, with one side multiplied."""
    return USUAL | {side: factor * USUAL[side]}


def identity(method: str, shape: dict[str, int]) -> tuple[str, str]:
    """A job's name and data."""
    return f"Growth of {method}", "{rows:,}×{columns:,}, {labels} labels".format(**shape)


def fit(method: str, shape: dict[str, int]) -> Callable[[], Any]:
    """EigenFS gets as many classes as there are labels."""
    import jaxfs

    X, Y = generate(**shape)
    Y = X[:, : shape["labels"]].argmax(axis=1).astype(str) if method == "EigenFS" else Y
    selector = getattr(jaxfs.baselines if method == "SCLS" else jaxfs, method)()
    return lambda: selector.fit(X, Y).order_


JOBS = [
    Job(name=name, data=data, interface="selector", ours=partial(fit, method, shape))
    for method in METHODS
    for shape in [USUAL, *(grown(side, factor) for side in USUAL for factor in FACTORS[1:])]
    for name, data in [identity(method, shape)]
]
