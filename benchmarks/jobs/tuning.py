"""Tuning RMLFS by the gradient of the validation loss, beside the 343-point grid."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks import Job, benchmark_arrays


def search(X: np.ndarray, Y: np.ndarray, on_grid: bool) -> Callable[[], np.ndarray]:
    """The best validation loss, and the solves that it took, counting each adjoint solve as one."""
    from jaxfs import RMLFS, tune

    def run() -> np.ndarray:
        tuned = tune(RMLFS(), X, Y, cv=3, **(RMLFS().default_grid() if on_grid else {}))
        record = tuned.tuning_
        return np.array([tuned.best_score_, record.n_solves + record.n_adjoint_solves])

    return run


def by_gradient(X: np.ndarray, Y: np.ndarray) -> Callable[[], np.ndarray]:
    return search(X, Y, on_grid=False)


def by_grid(X: np.ndarray, Y: np.ndarray) -> Callable[[], np.ndarray]:
    return search(X, Y, on_grid=True)


def as_low_in_a_tenth(ours: np.ndarray, theirs: np.ndarray, _: dict[str, Any]) -> bool:
    return bool(ours[0] <= theirs[0] and 10 * ours[1] <= theirs[1])


JOBS = [
    Job(
        name="Tuning RMLFS on three folds",
        data=name,
        interface="function",
        inputs=partial(benchmark_arrays, name, train=True),
        ours=by_gradient,
        peers={"tune on the 343-point grid": by_grid},
        agree=as_low_in_a_tenth,
        target=2,
        peer_threads=(2,),
        peers_use_jax=True,
    )
    for name in ("flags", "emotions", "yeast")
]
