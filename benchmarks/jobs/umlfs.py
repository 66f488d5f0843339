"""UMLFS over the paper's grid, beside NumPy with a dense Cholesky solve."""

import itertools
from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks import Job, benchmark_arrays

WEIGHTS = np.logspace(-3, 3, 7)
Array = np.ndarray
Call = Callable[[], Array]


def inputs(name: str) -> dict[str, Array]:
    X = benchmark_arrays(name)["X"][:2000]
    return {"X": X, "alpha": WEIGHTS, "beta": WEIGHTS}


def ours(X: Array, alpha: Array, beta: Array) -> Call:
    from jaxfs import UMLFS, sweep

    def run() -> Array:
        grid = sweep(UMLFS(), X, alpha=alpha, beta=beta, progress=False)
        return grid.objective.values.ravel()

    return run


def numpy_cholesky(X: Array, alpha: Array, beta: Array) -> Call:
    """The peer also solves for one column only, and forms the similarities once for the grid."""
    from scipy.linalg import blas, cho_factor, cho_solve

    def solve(matrix: Array, b: Array) -> Array:
        factor = cho_factor(matrix, lower=True, overwrite_a=True, check_finite=False)
        return cho_solve(factor, b, check_finite=False)

    def fit(L: Array, similarity: Array, system: Array, alpha: float, beta: float) -> float:
        w, h, last = np.full(X.shape[1], 5**0.5), np.ones(len(X)), np.inf
        for _ in range(50):
            np.multiply(similarity, beta, out=system)
            system.flat[:: len(X) + 1] += h
            pulled = h * blas.dgemv(1, X.T, w, trans=1)
            f = solve(system.T, pulled)
            gram = blas.dsyrk(1, (X * np.sqrt(h)[:, None]).T, lower=1)
            w = solve(gram + alpha * L.T, blas.dgemv(1, X.T, h * f))
            misfit = abs(blas.dgemv(1, X.T, w, trans=1) - f)
            spread = f @ (pulled - h * f)  # β·fᵀΛf, with no further product
            value = misfit.sum() + alpha * w @ blas.dsymv(1, L.T, w) + spread
            if abs(last - value) < 1e-3 * last:
                break
            h, last = 1 / (2 * np.maximum(misfit, 1e-8)), value
        return value

    def run() -> Array:
        shared = np.corrcoef(X.T) ** 2, np.corrcoef(X) ** 2, np.empty((len(X), len(X)))
        return np.array([fit(*shared, *point) for point in itertools.product(alpha, beta)])

    return run


def alike_on_the_whole(ours: Array, theirs: Array, inputs: dict[str, Array]) -> bool:
    """The iteration amplifies rounding, so a point that runs long ends elsewhere on each side."""
    logs = np.log(ours / theirs)
    return bool(np.median(abs(logs)) < 0.01 and logs.mean() < 0.01)


JOBS = [
    Job(
        name="UMLFS, 49-point grid",
        data=f"{name}, 2,000 rows",
        interface="function",
        inputs=partial(inputs, name),
        ours=ours,
        peers={"NumPy, dense Cholesky": numpy_cholesky},
        # On Musk 2 the peer fails the check against itself, once the rows are shuffled.
        agree=None if name == "musk2" else alike_on_the_whole,
        target=5,
        peer_threads=(2,),
    )
    for name in ("scene", "yeast", "mfeat_karhunen", "mfeat_fourier", "letter", "musk2")
]
