"""Generic solvers: a user's RMLFS beside the built-in, and an ℓ2,1 loss beside NumPy."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks import Job, benchmark_arrays, close

GAP = 1e-6  # each side is timed up to its first iterate within this of the minimum
Call = Callable[[], Any]


def rmlfs_from_parts(X: np.ndarray, Y: np.ndarray) -> Call:
    import jaxfs

    objective = jaxfs.Objective(
        loss=jaxfs.Term(jaxfs.squared_loss, centre_labels=True),
        rows=jaxfs.Term(jaxfs.row_graph, alpha=0.1),
        labels=jaxfs.Term(jaxfs.label_graph, beta=0.1),
        sparsity=jaxfs.L21(gamma=0.1, relative=True),
    )
    return lambda: jaxfs.ObjectiveSelector(objective).fit(X, Y).objective_


def built_in_rmlfs(X: np.ndarray, Y: np.ndarray) -> Call:
    from jaxfs import RMLFS

    return lambda: RMLFS().fit(X, Y).objective_


def robust_inputs(name: str, gamma: float) -> dict[str, Any]:
    """Standardised features and centred labels, and when each side may stop."""
    data = benchmark_arrays(name)
    X, Y = data["X"][:, np.ptp(data["X"], axis=0) > 0], data["Y"]
    Y = Y if Y.ndim == 2 else 1.0 * (Y[:, None] == np.unique(Y))
    X, Y = (X - X.mean(axis=0)) / X.std(axis=0), Y - Y.mean(axis=0)
    history = robust_selector(gamma).fit(X, Y).history_
    steps = 1 + int(np.argmax(history <= history[-1] * (1 + GAP)))
    return {"X": X, "Y": Y, "gamma": gamma, "minimum": history[-1], "steps": steps}


def robust_selector(gamma: float, **stopping: int) -> Any:
    import jaxfs

    objective = jaxfs.Objective(loss=jaxfs.l21_loss, sparsity=jaxfs.L21(gamma=gamma))
    return jaxfs.ObjectiveSelector(objective, jaxfs.Reweighted(**stopping), scale=None)


def reweighted(X: np.ndarray, Y: np.ndarray, gamma: float, steps: int, **_: Any) -> Call:
    warnings.filterwarnings("ignore", ".*did not converge")
    return lambda: robust_selector(gamma, max_iter=steps).fit(X, Y).objective_


def textbook(X: np.ndarray, Y: np.ndarray, gamma: float, minimum: float, **_: Any) -> Call:
    """Reweighting in the smaller of its two forms. It stops as soon as it is within the gap."""
    from scipy.linalg import cho_factor, cho_solve

    n, d = X.shape

    def solve() -> float:
        errors, norms = np.ones(n), np.ones(d)
        for _ in range(20_000):
            if d <= n:
                Z = X / np.sqrt(errors)[:, None]
                factor = cho_factor(Z.T @ Z + np.diag(gamma / norms), check_finite=False)
                W = cho_solve(factor, X.T @ (Y / errors[:, None]), check_finite=False)
            else:
                Z = X * np.sqrt(norms)
                factor = cho_factor(Z @ Z.T + np.diag(gamma * errors), check_finite=False)
                W = norms[:, None] * (X.T @ cho_solve(factor, Y, check_finite=False))
            errors, norms = (np.linalg.norm(M, axis=1).clip(1e-12) for M in (X @ W - Y, W))
            if (value := errors.sum() + gamma * norms.sum()) <= minimum * (1 + GAP):
                break
        return value

    return solve


JOBS = [
    Job(
        name="RMLFS from the public parts",
        data="arts",
        interface="selector",
        inputs=partial(benchmark_arrays, "arts", train=True),
        ours=rmlfs_from_parts,
        peers={"RMLFS": built_in_rmlfs},
        peers_use_jax=True,
        peer_threads=(2,),
        agree=close(1e-9),
        target=0.9,
    ),
    *(
        Job(
            name="ℓ2,1 loss, to within 10⁻⁶",
            data=name,
            interface="selector",
            inputs=partial(robust_inputs, name, gamma),
            ours=reweighted,
            peers={"NumPy reweighting": textbook},
            agree=close(GAP),
            target=2,
        )
        for name, gamma in {"scene": 30.0, "colon": 1.0}.items()
    ),
]
