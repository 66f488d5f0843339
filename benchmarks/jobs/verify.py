"""`verify` at its defaults, and over a grid. No other library does this job."""

from collections.abc import Callable
from functools import partial
from typing import Any

from benchmarks import Job, benchmark_arrays

GRID = {"alpha": [0.1, 1.0], "gamma": [0.1, 1.0]}


def published(X: Any, Y: Any, method: str = "RMLFS", **options: Any) -> Callable[[], str]:
    import jaxfs

    selector = getattr(jaxfs, method).paper()
    return lambda: jaxfs.verify(selector, X, Y, progress=False, **options).summary


def _job(name: str, data: str, quick: bool = False, **options: Any) -> Job:
    return Job(
        name=name,
        data=data,
        interface="function",
        inputs=partial(benchmark_arrays, data),
        ours=partial(published, **options),
        peers={},
        quick=quick,
    )


JOBS = [
    _job("verify RMLFS.paper()", "emotions", quick=True),
    _job("verify RMLFS.paper()", "scene"),
    _job("verify RMLFS.paper(), 4 settings × 2 starts", "emotions", starts=2, **GRID),
    _job("verify UMLFS", "emotions", method="UMLFS"),
]
