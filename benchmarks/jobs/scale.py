"""RMLFS on problems far larger than the benchmark sets."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks import Job


def generate(rows: int, columns: int, labels: int, density: float = 1) -> tuple[Any, np.ndarray]:
    """Features, and labels that a twentieth of them decide, with noise."""
    import scipy.sparse as sp

    rng = np.random.default_rng(0)
    shape = rows, columns
    X = rng.normal(size=shape) if density == 1 else sp.random_array(shape, density=density, rng=rng)
    X = X if density == 1 else X.tocsr()
    signal = X[:, : columns // 20] @ rng.normal(size=(columns // 20, labels))
    noisy = signal / signal.std(axis=0) + 0.5 * rng.normal(size=signal.shape)
    return X, 1.0 * (noisy > 1)


def fit(**shape: Any) -> Callable[[], Any]:
    """The data is made in the timed process, so that its peak memory holds one copy."""
    from jaxfs import RMLFS

    X, Y = generate(**shape)

    def run() -> int:
        selector = RMLFS().fit(X, Y)
        if selector.status_ != "converged":
            raise RuntimeError(f"The fit ended as {selector.status_}.")
        return selector.n_iter_

    return run


def large_grid() -> Callable[[], Any]:
    from jaxfs import RMLFS, sweep

    X, Y = generate(400, 70, 6)
    weights, gammas = np.geomspace(0.01, 1, 20), np.geomspace(0.01, 0.5, 25)
    return lambda: sweep(RMLFS(), X, Y, alpha=weights, beta=weights, gamma=gammas).n_iter.values


def _job(name: str, **shape: Any) -> Job:
    size = "{rows:,}×{columns:,}, {labels} labels".format(**shape)
    data = f"{size}, {shape['density']:.1%} dense" if "density" in shape else size
    return Job(name=name, data=data, interface="selector", ours=partial(fit, **shape))


JOBS = [
    _job("RMLFS, tall", rows=100_000, columns=500, labels=20),
    _job("RMLFS, wide", rows=200, columns=50_000, labels=20),
    _job("RMLFS, sparse", rows=20_000, columns=50_000, labels=20, density=0.001),
    Job(
        name="RMLFS, 10,000 points", data="400×70, 6 labels", interface="function", ours=large_grid
    ),
]
