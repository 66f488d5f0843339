"""RMLFS: the paper's grid beside Algorithm 1, and a sweep beside a loop over `fit`."""

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks import Job, benchmark_arrays, close

WEIGHTS = [0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0]
GAP = 1e-6
Call = Callable[[], Any]


def grid_inputs(name: str, weights: list[float]) -> dict[str, Any]:
    """The data, and two gifts to the peer: its Gram matrices, and each point's minimum."""
    import jax

    import jaxfs

    data = benchmark_arrays(name, train=True)
    X, Y = data["X"][:, np.ptp(data["X"], axis=0) > 0], data["Y"]
    tight = jaxfs.RMLFS.paper(solver="proximal")
    minima = jaxfs.sweep(tight, X, Y, alpha=weights, beta=weights, gamma=weights).objective.values
    with jax.enable_x64(True):
        S_X, S_Y = (np.asarray(jaxfs.knn_graph(P, sigma=1).similarity.dense()) for P in (X, Y.T))
    grams = X.T @ X, X.T @ S_X @ X, (X.T * S_X.sum(axis=1)) @ X
    return {"X": X, "Y": Y, "weights": weights, "minima": minima, "grams": grams, "S_Y": S_Y}


def our_grid(X: np.ndarray, Y: np.ndarray, weights: list[float], tol: float, **_: Any) -> Call:
    """`tol` is looser than the default, which ends about 10⁴ times nearer than the gap asks."""
    from jaxfs import RMLFS, sweep

    model = RMLFS.paper(solver="proximal", tol=tol)
    grid = dict.fromkeys(("alpha", "beta", "gamma"), weights)
    return lambda: sweep(model, X, Y, **grid).objective.values


def algorithm_1(
    X: np.ndarray, Y: np.ndarray, weights: list[float], minima: np.ndarray, grams: Any, S_Y: Any
) -> Call:
    """The published update. It is told each minimum, and stops as soon as it is within the gap."""
    G, XSX, XAX = grams
    S_Y = np.where(S_Y < 1e-100, 0, S_Y)  # denormal numbers would slow it down
    B, constant, A_Y = X.T @ Y, (Y * Y).sum(), S_Y.sum(axis=1)

    def solve(alpha: float, beta: float, gamma: float, minimum: float) -> float:
        stacked = np.vstack([G, alpha * XSX, alpha * XAX])
        W = np.random.default_rng(0).random(B.shape)
        for _ in range(200_000):
            GW, near, held = np.split(stacked @ W, 3)
            near += GW @ (beta * S_Y)
            held += GW * (1 + beta * A_Y)
            norms = np.sqrt(np.einsum("ij,ij->i", W, W))
            value = np.vdot(W, held - near - 2 * B) + constant + gamma * norms.sum()
            if value <= minimum * (1 + GAP):
                break
            W *= (B + near) / (held + (gamma / (2 * norms + 1e-100))[:, None] * W + 1e-100)
            np.maximum(W, 1e-60, out=W)
        return value

    points = list(zip(itertools.product(weights, repeat=3), minima.ravel(), strict=True))
    return lambda: np.reshape([solve(*point, low) for point, low in points], minima.shape)


def both_within_gap(ours: np.ndarray, theirs: np.ndarray, inputs: dict[str, Any]) -> bool:
    return all((abs(side / inputs["minima"] - 1) <= GAP).all() for side in (ours, theirs))


def our_sweep(X: np.ndarray, Y: np.ndarray, paper: bool) -> Call:
    from jaxfs import sweep

    return lambda: sweep(_model(paper), X, Y).objective.values.ravel()


def loop_over_fit(X: np.ndarray, Y: np.ndarray, paper: bool) -> Call:
    points = list(itertools.product(*_model(paper).default_grid().values()))
    _model(paper).fit(X, Y)  # compile
    return lambda: np.array([_model(paper, *point).fit(X, Y).objective_ for point in points])


def _model(paper: bool, alpha: float = 0.1, beta: float = 0.1, gamma: float = 0.1) -> Any:
    from jaxfs import RMLFS

    weights = {"alpha": alpha, "beta": beta, "gamma": gamma}
    return RMLFS.paper(solver="proximal", **weights) if paper else RMLFS(**weights)


def _sweep_inputs(name: str, paper: bool) -> dict[str, Any]:
    return benchmark_arrays(name, train=True) | {"paper": paper}


def our_fit(X: np.ndarray, Y: np.ndarray) -> Call:
    from jaxfs import RMLFS

    return lambda: RMLFS().fit(X, Y).objective_


JOBS = [
    *(
        Job(
            name=f"RMLFS, published model, {len(weights) ** 3} points",
            data=name,
            interface="function",
            inputs=partial(grid_inputs, name, weights),
            ours=partial(our_grid, tol=tol),
            peers={"Algorithm 1 in NumPy": algorithm_1},
            agree=both_within_gap,
            target=20,
            peer_threads=threads,
        )
        for name, weights, tol, threads in [
            ("arts", WEIGHTS, 1e-4, (2,)),
            ("flags", WEIGHTS, 1e-4, (1,)),
            ("image", [0.1, 0.5, 1.0], 3e-5, (1,)),
        ]
    ),
    *(
        Job(
            name=f"RMLFS sweep, {'published model' if paper else 'defaults'}, 343 points",
            data=name,
            interface="function",
            inputs=partial(_sweep_inputs, name, paper),
            ours=our_sweep,
            peers={"a loop over fit": loop_over_fit},
            agree=close(GAP),
            target=3,
            peer_threads=(2,),
            peers_use_jax=True,
        )
        for name, paper in [("arts", True), ("emotions", False), ("flags", False)]
    ),
    *(
        Job(
            name="RMLFS, one fit",
            data=name,
            interface="selector",
            inputs=partial(benchmark_arrays, name, train=True),
            ours=our_fit,
            quick=name == "emotions",
        )
        for name in ("emotions", "arts", "bibtex")
    ),
]
