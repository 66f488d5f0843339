"""ℓ2,1 least squares, ‖XW − Y‖² + γ‖W‖₂,₁, beside scikit-learn and skglm.

Every side runs at the loosest tolerance, in half decades, at which its objective is within 10⁻⁶ of
the minimum at every γ. Finding that tolerance is not timed.
"""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks import Job, benchmark_arrays

GAP = 1e-6
SPARSE = ("arts", "enron", "pcmac", "bibtex")
Call = Callable[[], Any]


def inputs(name: str, fractions: np.ndarray) -> dict[str, Any]:
    """X as stored if it is mostly zeros, so that CSC can compete, and else standardised."""
    import jaxfs

    data = jaxfs.load(name)
    data = benchmark_arrays(name, train=data.train is not None)
    X, Y = data["X"][:, np.ptp(data["X"], axis=0) > 0], data["Y"]
    Y = Y if Y.ndim == 2 else 1.0 * (Y[:, None] == np.unique(Y))
    if (X != 0).mean() > 0.3:
        X, Y = (X - X.mean(axis=0)) / X.std(axis=0), Y - Y.mean(axis=0)
    X = np.ascontiguousarray(X)
    gammas = fractions * 2 * np.linalg.norm(X.T @ Y, axis=1).max()
    solve = _our_solver(X, Y, gammas)
    minima = solve(1e-9)
    our_tol = _loosest(solve, minima)[0]  # found here, so that our first timed call is cold
    return {"X": X, "Y": Y, "gammas": gammas, "minima": minima, "our_tol": our_tol}


def _loosest(objectives: Callable[[float], Any], minima: Any) -> tuple[float, Any]:
    """The loosest sufficient tolerance, and the objectives that it reaches."""
    for tol in 10 ** -np.arange(1, 12, 0.5):
        reached = objectives(tol)
        if (reached <= minima * (1 + GAP)).all():
            break
    return tol, reached


def _calibrated(solve: Callable[[float], Any], values: Callable[[Any], Any], minima: Any) -> Call:
    """The call at its loosest sufficient tolerance. It returns that run's objectives."""
    warnings.simplefilter("ignore")
    tol, reached = _loosest(lambda tol: values(solve(tol)), minima)
    return lambda: (solve(tol), reached)[1]


def _objectives(X: np.ndarray, Y: np.ndarray, gammas: np.ndarray, coefs: Any) -> np.ndarray:
    pairs = zip(gammas, coefs, strict=True)
    return np.array(
        [((X @ C.T - Y) ** 2).sum() + g * np.linalg.norm(C, axis=0).sum() for g, C in pairs]
    )


def _our_solver(X: np.ndarray, Y: np.ndarray, gammas: np.ndarray) -> Callable[[float], Any]:
    from jaxfs import RMLFS, sweep

    def solve(tol: float) -> np.ndarray:
        model = RMLFS(0, 0, gammas[0], relative_gamma=False, scale=None, tol=tol)
        if len(gammas) == 1:
            return np.array([model.fit(X, Y).objective_])
        return sweep(model, X, Y, gamma=gammas).objective.values

    return solve


def ours(X: np.ndarray, Y: np.ndarray, gammas: np.ndarray, our_tol: float, **_: Any) -> Call:
    return partial(_our_solver(X, Y, gammas), our_tol)


def scikit_learn(
    X: np.ndarray, Y: np.ndarray, gammas: np.ndarray, minima: np.ndarray, **_: Any
) -> Call:
    from sklearn.linear_model import MultiTaskLasso, lasso_path

    X, Y, alphas = np.asfortranarray(X), np.asfortranarray(Y), gammas / (2 * len(X))

    def solve(tol: float) -> Any:
        if len(alphas) > 1:
            return lasso_path(X, Y, alphas=alphas, tol=tol, max_iter=10**5)[1].transpose(2, 0, 1)
        return [
            MultiTaskLasso(alphas[0], fit_intercept=False, tol=tol, max_iter=10**5).fit(X, Y).coef_
        ]

    return _calibrated(solve, partial(_objectives, X, Y, gammas), minima)


def skglm(
    X: np.ndarray, Y: np.ndarray, gammas: np.ndarray, minima: np.ndarray, csc: bool, **_: Any
) -> Call:
    from scipy.sparse import csc_matrix
    from skglm import MultiTaskLasso

    given = csc_matrix(X) if csc else np.asfortranarray(X)
    alphas = gammas / (2 * len(X))

    def solve(tol: float) -> Any:
        model = MultiTaskLasso(alphas[0], fit_intercept=False, tol=tol * alphas[-1], max_iter=1000)
        if len(alphas) > 1:
            return model.path(given, Y, alphas)[1].transpose(2, 0, 1)
        return [model.fit(given, Y).coef_]

    return _calibrated(solve, partial(_objectives, X, Y, gammas), minima)


def both_within_gap(ours: np.ndarray, theirs: np.ndarray, inputs: dict[str, Any]) -> bool:
    return all((abs(side / inputs["minima"] - 1) <= GAP).all() for side in (ours, theirs))


JOBS = [
    Job(
        name=f"ℓ2,1 least squares, {title}",
        data=name,
        interface="selector" if len(fractions) == 1 else "function",
        inputs=partial(inputs, name, fractions),
        ours=ours,
        peers={"scikit-learn": scikit_learn, "skglm": partial(skglm, csc=False)}
        | ({"skglm, CSC": partial(skglm, csc=True)} if name in SPARSE else {}),
        agree=both_within_gap,
        target=2,
    )
    for title, fractions, names in [
        ("one fit", np.array([0.1]), "arts scene warpar10p enron pcmac musk2 bibtex colon"),
        ("20 penalties", np.geomspace(0.9, 0.01, 20), "arts scene warpar10p"),
    ]
    for name in names.split()
]
