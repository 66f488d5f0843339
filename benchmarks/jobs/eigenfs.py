"""EigenFS beside NumPy: a one-hot information matrix, and the power method for each k."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from benchmarks import Job, benchmark_arrays, close

BINS = 10
_BLOCK = 256  # features whose joint histograms are held at once


def arrays(name: str) -> dict[str, np.ndarray]:
    """A set with its gaps filled, its constant columns dropped and its classes coded."""
    data = benchmark_arrays(name)
    X = np.where(np.isnan(data["X"]), np.nanmedian(data["X"], axis=0), data["X"])
    X = X[:, np.ptp(X, axis=0) > 0]
    X = X * np.where(X.min(axis=0) + X.max(axis=0) < 0, -1, 1)  # both sides then bin alike
    return {"X": np.ascontiguousarray(X), "y": np.unique(data["Y"], return_inverse=True)[1]}


def every_size(X: np.ndarray, y: np.ndarray) -> Callable[[], np.ndarray]:
    from jaxfs import EigenFS, sweep

    sizes = range(1, X.shape[1] + 1)
    return lambda: sweep(EigenFS(), X, y, n_features_to_select=sizes).objective.values


def one_size(X: np.ndarray, y: np.ndarray) -> Callable[[], list[float]]:
    from jaxfs import EigenFS

    return lambda: [EigenFS().fit(X, y).objective_]


def numpy_every_size(X: np.ndarray, y: np.ndarray) -> Callable[[], list[float]]:
    return lambda: power_method(performance(X, y), range(1, X.shape[1] + 1))


def numpy_one_size(X: np.ndarray, y: np.ndarray) -> Callable[[], list[float]]:
    return lambda: power_method(performance(X, y), [max(1, X.shape[1] // 5)])


def performance(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    n, d = X.shape
    low = X.min(axis=0)
    codes = np.minimum(((X - low) / (X.max(axis=0) - low) * BINS).astype(int), BINS - 1)
    hot = np.zeros((n, d * BINS), np.float32)
    hot[np.arange(n)[:, None], codes + BINS * np.arange(d)] = 1
    p = np.arange(n + 1) / n
    terms = -p * np.log2(np.maximum(p, 1 / n))
    joint = np.empty((d, d))
    for left in range(0, d, _BLOCK):  # the upper triangle only
        counts = hot[:, left * BINS : (left + _BLOCK) * BINS].T @ hot[:, left * BINS :]
        block = terms[counts.astype(np.int32)].reshape(-1, BINS, (d - left) * BINS).sum(axis=1)
        block = block.reshape(len(block), -1, BINS) @ np.ones(BINS)
        joint[left : left + _BLOCK, left:], joint[left:, left : left + _BLOCK] = block, block.T
    entropy = joint.diagonal()
    M = (2 * joint / (entropy + entropy[:, None]) - 2) / (d - 1)

    centred, members = X - X.mean(axis=0), np.eye(y.max() + 1)[y]
    between = (1 / members.sum(axis=0)) @ (members.T @ centred) ** 2
    np.fill_diagonal(M, between / np.einsum("nd,nd->d", centred, centred))
    return M


def power_method(M: np.ndarray, sizes: Sequence[int]) -> list[float]:
    """The value at each size. The projection and Gershgorin's shift are applied to M once."""
    d, sums = len(M), M.sum(axis=0)
    shift = max((np.abs(M).sum(axis=0) - 2 * M.diagonal()).max(), 0)
    A = M + shift * np.eye(d)
    A -= A.mean(axis=0)
    values = []
    for k in sizes:
        centre, radius = (2 * k - d) / d, 2 * np.sqrt(k * (d - k) / d)
        slope, u = (centre + 1) * (sums - sums.mean()), np.zeros(d)
        for _ in range(100_000 if k < d else 0):
            last, u = u, A @ u + slope
            u *= radius / np.sqrt(u @ u)
            last -= u
            if last @ last < 1e-16 * radius**2:
                break
        z = centre + u
        values.append(z @ M @ z + 2 * sums @ z)
    return values


JOBS = [
    Job(
        name=work,
        data=name,
        interface="selector",
        inputs=partial(arrays, name),
        ours=ours,
        peers={"NumPy": peer},
        agree=close(1e-8, 1e-8),
        target=target,
        quick=name == "mfeat_fourier",
        peer_threads=(2,) if name == "pcmac" else (1, 2),
    )
    for work, ours, peer, target, names in [
        (
            "EigenFS, every k",
            every_size,
            numpy_every_size,
            5,
            "letter mfeat_fourier musk2 arrhythmia",
        ),
        ("EigenFS, one k", one_size, numpy_one_size, 2, "zoo colon pcmac"),
    ]
    for name in names.split()
]
