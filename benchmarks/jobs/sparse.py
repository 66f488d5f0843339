"""RFS, MIFS, MDFS and RALM-FS beside their published iterations in NumPy and SciPy."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.linalg import cho_factor, cho_solve

from benchmarks import Job, benchmark_arrays

Call = Callable[[], Any]
SIZES = (10, 20, 30, 40, 50)


def ours(method: str, X: np.ndarray, Y: np.ndarray) -> Call:
    from jaxfs import baselines, sweep

    selector = getattr(baselines, method)()
    if method == "RALMFS":
        return lambda: sweep(selector, X, Y, n_features_to_select=SIZES).objective.values
    return lambda: selector.fit(X, Y).objective_


def standard(X: np.ndarray) -> np.ndarray:
    X = X[:, np.ptp(X, axis=0) > 0]
    return (X - X.mean(axis=0)) / X.std(axis=0)


def norms(M: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", M, M) + 1e-20)


def ridge(gram: np.ndarray, diagonal: np.ndarray, B: np.ndarray) -> np.ndarray:
    return cho_solve(
        cho_factor(gram + np.diag(diagonal), check_finite=False), B, check_finite=False
    )


def neighbour_edges(X: np.ndarray, k: int, weigh: Callable[..., np.ndarray]) -> sp.csr_array:
    X = X / np.maximum(np.ptp(X, axis=0), 1e-300)
    lengths = np.einsum("ij,ij->i", X, X)
    squares = lengths + lengths[:, None] - 2 * X @ X.T
    np.fill_diagonal(squares, np.inf)
    nearest = np.argpartition(squares, k, axis=1)[:, :k]
    edges = weigh(np.take_along_axis(squares, nearest, axis=1)).ravel()
    return sp.csr_array((edges, nearest.ravel(), k * np.arange(len(X) + 1)), squares.shape)


def sylvester(M: Callable[..., np.ndarray], diagonal: Any, N: Any, C: Any, F: Any) -> np.ndarray:
    """Preconditioned conjugate gradients, which here beat decomposing the n×n matrix."""
    from scipy.sparse.linalg import LinearOperator, cg

    shifts, Q = np.linalg.eigh(N)
    shape, scale = (C.size, C.size), 1 / (diagonal[:, None] + shifts).ravel()
    A = LinearOperator(shape, lambda x: M(x := x.reshape(C.shape)) + x * shifts, dtype=float)
    x = cg(A, (C @ Q).ravel(), (F @ Q).ravel(), rtol=1e-6, M=sp.diags_array(scale))[0]
    return x.reshape(C.shape) @ Q.T


def rfs(X: np.ndarray, Y: np.ndarray) -> float:
    X, Y = standard(X), Y - Y.mean(axis=0)
    G, D, last = np.ones(len(X)), np.ones(X.shape[1]), np.inf
    for _ in range(1000):
        root = np.sqrt(G)[:, None]
        Z = root * X
        W = ridge(Z.T @ Z, D, Z.T @ (root * Y))
        errors, rows = norms(X @ W - Y), norms(W)
        G, D, value = 0.5 / errors, 0.5 / rows, errors.sum() + rows.sum()
        if last - value < 1e-6 * value:
            break
        last = value
    return value


def mifs(X: np.ndarray, Y: np.ndarray) -> float:
    S = neighbour_edges(X, 5, lambda squares: np.exp(-squares))
    S = S.maximum(S.T)
    M = sp.diags_array(1 + 0.1 * S.sum(axis=1)) - 0.1 * S
    X, Y, rng = standard(X), Y - Y.mean(axis=0), np.random.default_rng(0)
    c, gram, last = round(0.3 * Y.shape[1]), X.T @ X, np.inf
    W, V, B = rng.random((X.shape[1], c)), rng.random((len(X), c)), rng.random((c, Y.shape[1]))
    for _ in range(500):
        W = ridge(gram, 0.5 / norms(W), X.T @ V)
        fitted = X @ W
        V = sylvester(M.dot, M.diagonal(), B @ B.T, fitted + Y @ B.T, V)
        B = np.linalg.lstsq(V, Y)[0]
        value = ((fitted - V) ** 2).sum() + ((Y - V @ B) ** 2).sum() + (V * (M @ V - V)).sum()
        value += norms(W).sum()
        if last - value < 1e-3 * value:
            break
        last = value
    return value


def mdfs(X: np.ndarray, Y: np.ndarray) -> float:
    q = Y.shape[1]
    S = neighbour_edges(X, q - 1, np.ones_like)
    S = (S + S.T) / 2
    L, N = sp.diags_array(S.sum(axis=1)) - S, q * np.eye(q) - 1
    X, Y = standard(X), 2 * Y - 1
    gram, F, last = X.T @ X, Y, np.inf
    W = np.full((X.shape[1], q), 1 / X.shape[1])
    fitted = X @ W
    for _ in range(1000):
        F = sylvester(lambda F: L @ F + 2 * F - F.mean(axis=0), L.diagonal() + 2, N, fitted + Y, F)
        W = ridge(gram, 50 / norms(W), X.T @ F)
        fitted = X @ W
        value = (F * (L @ F + F @ N)).sum() + ((fitted - F + F.mean(axis=0)) ** 2).sum()
        value += ((F - Y) ** 2).sum() + 100 * norms(W).sum()
        if last - value < 1e-6 * value:
            break
        last = value
    return value


def ralmfs(X: np.ndarray, Y: np.ndarray) -> list[float]:
    """With our unit-length columns and early stop: the published 1,000 steps are slower."""
    X, rng, values = standard(X) / np.sqrt(len(X)), np.random.default_rng(0), []
    inverse = np.linalg.inv(X.T @ X + np.eye(X.shape[1]))
    for k in SIZES:
        V, E = rng.random((X.shape[1], Y.shape[1])), rng.random(Y.shape)
        Lambda, Sigma, mu, last = 0 * V, 0 * E, 0.1, np.inf
        for _ in range(1000):
            Z = Y + E - Sigma / mu
            offset = Z.mean(axis=0) - Y
            W = inverse @ (V - Lambda / mu + X.T @ Z)
            V = W + Lambda / mu
            order = np.argpartition(-norms(V), k)
            V[order[k:]] = 0
            R = X @ W + offset
            E = R + Sigma / mu
            E *= np.maximum(0, 1 - 1 / (mu * norms(E)))[:, None]
            Lambda, Sigma, mu = Lambda + mu * (W - V), Sigma + mu * (R - E), 1.02 * mu
            value = norms(X[:, order[:k]] @ V[order[:k]] + offset).sum()
            if abs(last - value) < 1e-9 * value:
                break
            last = value
        values.append(value)
    return values


def peer(function: Callable[..., Any], X: np.ndarray, Y: np.ndarray) -> Call:
    return lambda: function(X, Y)


def as_low(slack: float) -> Callable[..., bool]:
    """The check that our objective is no higher than the peer's, within a relative slack."""
    return lambda ours, theirs, inputs: bool(np.all(ours <= np.multiply(theirs, 1 + slack)))


JOBS = [
    Job(
        name=title,
        data=name,
        interface="selector",
        inputs=partial(benchmark_arrays, name, train=True),
        ours=partial(ours, function.__name__.upper()),
        peers={"NumPy": partial(peer, function)},
        agree=as_low(slack),
        target=2,
    )
    # MIFS and RALM-FS end where their random starts lead, and MDFS's graph has tied neighbours.
    for title, function, slack in [
        ("RFS", rfs, 1e-6),
        ("MIFS", mifs, 0.05),
        ("MDFS", mdfs, 1e-3),
        ("RALM-FS, five sizes", ralmfs, 0.01),
    ]
    for name in ("yeast", "arts")
]
