"""The learners and `evaluate`, beside scikit-learn, SciPy and NumPy."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks import Job, close

Call = Callable[[], Any]


def split(name: str, columns: int | None = None) -> dict[str, Any]:
    """A set's standard split, or its last tenth as test rows, min–max scaled."""
    import jaxfs

    data = jaxfs.load(name)
    n = data.n_train or len(data.X) * 9 // 10
    X = data.X[:, np.argsort(-data.X[:n].var(axis=0), kind="stable")[:columns]]
    X = np.ascontiguousarray((X - X[:n].min(axis=0)) / np.maximum(np.ptp(X[:n], axis=0), 1e-12))
    return {"X": X[:n], "Y": data.Y[:n], "Q": X[n:], "truth": data.Y[n:]}


def nested(name: str) -> dict[str, Any]:
    """The papers' subsets: 1%, 2%, … 20% of the features, here in order of variance."""
    inputs = split(name)
    return inputs | {"sizes": [inputs["X"].shape[1] * percent // 100 for percent in range(1, 21)]}


def learner(name: str, **parameters: Any) -> Callable[..., Call]:
    """Our side of a job that fits one learner and predicts."""

    def set_up(X: np.ndarray, Y: np.ndarray, Q: np.ndarray, **_: Any) -> Call:
        from jaxfs import learners

        model = getattr(learners, name)(**parameters)
        return lambda: model.fit(X, Y).predict(Q)

    return set_up


def evaluate_subsets(
    X: np.ndarray,
    Y: np.ndarray,
    Q: np.ndarray,
    truth: np.ndarray,
    sizes: list[int],
    metrics: str | None,
) -> Call:
    from dataclasses import replace

    from jaxfs import Dataset, evaluate

    data = replace(Dataset.from_arrays(np.vstack([X, Q]), np.vstack([Y, truth])), n_train=len(X))
    order = np.arange(X.shape[1])
    return lambda: (
        evaluate(order, data, sizes=sizes, metrics=metrics, scale=None).to_dataarray().values
    )


def mlknn(X: np.ndarray, Y: np.ndarray, Q: np.ndarray, scored: bool = False, **_: Any) -> Call:
    """scikit-learn's neighbour search, with vectorised counting."""
    from sklearn.neighbors import NearestNeighbors

    k, (n, q), on = 10, Y.shape, Y.astype(np.uint8)
    offsets = (k + 1) * np.arange(q)

    def run() -> np.ndarray:
        search = NearestNeighbors(n_neighbors=k, algorithm="brute").fit(X)
        own, near = (
            on[search.kneighbors(rows, return_distance=False).T].sum(axis=0, dtype=np.uint8)
            + offsets
            for rows in (None, Q)
        )
        tallies = 1 + np.bincount((2 * own + on).ravel(), minlength=2 * q * (k + 1)).reshape(
            q, -1, 2
        )
        prior = (1 + on.sum(axis=0)[:, None]) / (2 + n)
        e0, e1 = (tallies / tallies.sum(axis=1, keepdims=True)).transpose(2, 0, 1)
        posterior = prior * e1 / (prior * e1 + (1 - prior) * e0)
        return (posterior if scored else posterior >= 0.5).take(near)

    return run


def mlknn_subsets(
    X: np.ndarray, Y: np.ndarray, Q: np.ndarray, truth: np.ndarray, sizes: list[int]
) -> Call:
    fits = [mlknn(X[:, :size].copy(), Y, Q[:, :size].copy()) for size in sizes]
    return lambda: np.array([(fit() != truth).mean() for fit in fits])


def mlknn_subsets_in_full(
    X: np.ndarray, Y: np.ndarray, Q: np.ndarray, truth: np.ndarray, sizes: list[int]
) -> Call:
    fits = [mlknn(X[:, :size].copy(), Y, Q[:, :size].copy(), scored=True) for size in sizes]
    return lambda: np.transpose([seven_metrics(truth > 0, fit()) for fit in fits])


def seven_metrics(truth: np.ndarray, scores: np.ndarray) -> list[float]:
    """In NumPy, from each true label's row: far faster than a sort or scikit-learn's metrics."""
    (m, q), predicted = truth.shape, scores >= 0.5
    rows, labels = np.divmod(np.flatnonzero(truth), q)
    own, others, is_true = scores[rows, labels], scores[rows].T.copy(), truth[rows].T.copy()
    higher, level = others > own, others >= own
    ahead = higher | level & (np.arange(q)[:, None] > labels)
    cases = np.stack([higher, ahead, ahead & is_true, level & ~is_true]).view(np.uint8)
    beaten, rank, true_rank, wrong = cases.sum(axis=1, dtype=np.min_scalar_type(q)).astype(int)
    counts = np.bincount(rows, minlength=m)
    on, share = counts[rows], (counts[rows] < q) / ((counts > 0) & (counts < q)).sum()
    hits = np.bincount(labels, predicted[rows, labels], q)
    both = np.bincount(labels, minlength=q) + np.bincount(np.flatnonzero(predicted) % q, None, q)
    return [
        (both - 2 * hits).sum() / truth.size,
        share @ (wrong / np.maximum(on * (q - on), 1)),
        share @ ((true_rank == 0) & (beaten > 0)),
        rank[true_rank == on - 1].sum() / m,
        share @ ((true_rank + 1) / (rank + 1) / on),
        2 * hits.sum() / both.sum(),
        (2 * hits / np.maximum(both, 1)).mean(),
    ]


def neighbour_mean(X: np.ndarray, Y: np.ndarray, Q: np.ndarray, k: int, **_: Any) -> Call:
    from sklearn.neighbors import KNeighborsRegressor

    return lambda: KNeighborsRegressor(k).fit(X, Y).predict(Q)


def linear_svms(X: np.ndarray, Y: np.ndarray, Q: np.ndarray, **_: Any) -> Call:
    from joblib import parallel_config
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.svm import SVC

    def run() -> np.ndarray:
        with parallel_config("threading"):
            return OneVsRestClassifier(SVC(kernel="linear"), n_jobs=-1).fit(X, Y).predict(Q)

    return run


def libsvm_probabilities(X: np.ndarray, Y: np.ndarray, Q: np.ndarray, **_: Any) -> Call:
    from sklearn.svm import SVC

    warnings.simplefilter("ignore", FutureWarning)
    cells = np.random.default_rng(0).choice(Y.size, Y.size, p=Y.ravel() / Y.sum())
    rows, labels = np.divmod(cells, Y.shape[1])
    return lambda: SVC(gamma="auto", probability=True).fit(X[rows], labels).predict_proba(Q)


def newton_scaling(X: np.ndarray, Y: np.ndarray, Q: np.ndarray, **_: Any) -> Call:
    """Fifty steps of improved iterative scaling, for features that are not negative."""
    from scipy.special import softmax

    def run() -> np.ndarray:
        lengths, target, theta = X.sum(axis=1), X.T @ Y, np.zeros((X.shape[1], Y.shape[1]))
        for _ in range(50):
            for j, p in enumerate(softmax(X @ theta, axis=1).T):
                delta, terms = np.zeros(X.shape[1]), X
                while True:
                    step = (target[:, j] - p @ terms) / ((p * lengths) @ terms)
                    delta += step
                    if np.abs(step).max() * lengths.max() < 5e-7:
                        break
                    terms = X * np.exp(np.outer(lengths, delta))
                theta[:, j] += delta
        return softmax(Q @ theta, axis=1)

    return run


def scipy_lbfgs(X: np.ndarray, Y: np.ndarray, Q: np.ndarray, **_: Any) -> Call:
    from scipy.optimize import minimize
    from scipy.special import log_softmax, softmax

    shape = X.shape[1], Y.shape[1]

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(X @ flat.reshape(shape), axis=1)
        return -np.vdot(Y, logs), (X.T @ (np.exp(logs) - Y)).ravel()

    def run() -> np.ndarray:
        options = {"maxiter": 500, "gtol": 1e-7, "ftol": 0}
        start = np.zeros(shape).ravel()
        result = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
        return softmax(Q @ result.x.reshape(shape), axis=1)

    return run


def mean_gap(most: float) -> Callable[..., bool]:
    """For answers that differ by ties, which scikit-learn breaks arbitrarily, or by chance."""
    return lambda ours, theirs, inputs: np.abs(ours - 1.0 * theirs).mean() <= most


def one_fit(
    name: str, data: str, peer: str, set_up: Any, agree: Any, columns: int | None = None
) -> Job:
    return Job(
        name=f"{name}, fit and predict",
        data=data if columns is None else f"{data}, {columns} features",
        interface="function",
        inputs=partial(split, data, columns),
        ours=learner(name),
        peers={peer: set_up},
        agree=agree,
        target=2,
    )


JOBS = [
    *(
        Job(
            name=f"evaluate, ML-kNN on 20 nested subsets, {name}",
            data=data,
            interface="function",
            inputs=partial(nested, data),
            ours=partial(evaluate_subsets, metrics=metrics),
            peers={"scikit-learn": peer},
            agree=mean_gap(gap),
            target=4,
            quick=data == "scene",
        )
        for name, metrics, peer, gap in [
            ("Hamming loss", "hamming_loss", mlknn_subsets, 2e-3),
            ("seven metrics", None, mlknn_subsets_in_full, 0.05),
        ]
        for data in ["scene", "enron", "arts", "bibtex"]
    ),
    one_fit("MLkNN", "scene", "scikit-learn", mlknn, mean_gap(1e-3)),
    one_fit("MLkNN", "scene", "scikit-learn", mlknn, mean_gap(1e-3), columns=20),
    one_fit(
        "BRkNN",
        "yeast",
        "scikit-learn",
        partial(neighbour_mean, k=3),
        lambda a, b, _: (a == (b > 0.5)).all(),
    ),
    one_fit("AAkNN", "yeast_alpha", "scikit-learn", partial(neighbour_mean, k=4), mean_gap(1e-5)),
    one_fit("BRSVM", "arts", "scikit-learn", linear_svms, mean_gap(1e-4), columns=92),
    one_fit("BRSVM", "scene", "scikit-learn", linear_svms, mean_gap(1e-3)),
    one_fit("PTSVM", "sjaffe", "LIBSVM", libsvm_probabilities, mean_gap(0.01)),
    one_fit("PTSVM", "yeast_spoem", "LIBSVM", libsvm_probabilities, mean_gap(0.01)),
    one_fit("SAIIS", "sjaffe", "NumPy", newton_scaling, close(1e-6)),
    one_fit("SAIIS", "yeast_alpha", "NumPy", newton_scaling, close(1e-4)),
    one_fit("SABFGS", "yeast_alpha", "SciPy", scipy_lbfgs, close(1e-4)),
    one_fit("SABFGS", "sbu_3dfe", "SciPy", scipy_lbfgs, mean_gap(1e-3), columns=30),
]
