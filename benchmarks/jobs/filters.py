"""The filter baselines, beside fast-select, scikit-learn, and NumPy where no library has them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks import Job, benchmark_arrays, close, numpy_filters
from benchmarks.job import Inputs, SetUp


def _arrays(name: str) -> Inputs:
    inputs = benchmark_arrays(name)
    X, Y = inputs["X"], inputs["Y"]
    classes = np.unique(Y, return_inverse=True)[1] if Y.ndim == 1 else Y
    return {"X": np.ascontiguousarray(X[:, np.ptp(X, axis=0) > 0]), "Y": classes}


def _binned(name: str) -> Inputs:
    """fast-select does not bin, so both sides are handed codes."""
    inputs = _arrays(name)
    return inputs | {"X": numpy_filters.equal_width(inputs["X"], 5).astype(np.int32)}


def _ours(method: str, k: int | None, X: Any, Y: Any, **parameters: Any) -> Callable[[], Any]:
    """The first k picks, or all the scores."""
    from jaxfs import baselines

    selector = getattr(baselines, method)(k, **parameters)
    return lambda: selector.fit(X, Y).order_[:k] if k else selector.fit(X, Y).scores_


def _numpy(function: Callable[..., Any], *options: Any) -> dict[str, SetUp]:
    return {"NumPy": lambda X, Y: partial(function, X, Y, *options)}


def _fast_select(X: Any, Y: Any) -> Callable[[], Any]:
    from fast_select import mRMR

    return lambda: mRMR(50, backend="cpu").fit(X, Y).top_features_


def _f_classif(X: Any, Y: Any) -> Callable[[], Any]:
    from sklearn.feature_selection import f_classif

    c = Y.max() + 1
    return lambda: f_classif(X, Y)[0] * (c - 1) / (len(Y) - c)


def _same_ratio(ours: Any, theirs: Any, inputs: Inputs) -> bool:
    """Features tie at the edge of the subset, so the subsets themselves may differ."""
    b, w = numpy_filters.scatter(inputs["X"], np.eye(inputs["Y"].max() + 1)[inputs["Y"]])
    return np.isclose(b[ours].sum() / w[ours].sum(), b[theirs].sum() / w[theirs].sum(), rtol=1e-12)


def _job(name: str, data: str, ours: SetUp, peers: dict[str, SetUp], **options: Any) -> Job:
    defaults = {"inputs": partial(_arrays, data), "target": 2}
    return Job(
        name=name, data=data, interface="selector", ours=ours, peers=peers, **defaults | options
    )


def _criterion(method: str, data: str, k: int) -> Job:
    peers = _numpy(numpy_filters.select, method, k)
    return _job(f"{method}, {k} features", data, partial(_ours, method, k), peers)


def _scores(name: str, data: str, peers: dict[str, SetUp], **parameters: Any) -> Job:
    ours = partial(_ours, name.split(",")[0], None, **parameters)
    return _job(name, data, ours, peers, agree=close(1e-7, 1e-9))


JOBS = [
    *(
        _job(
            "mRMR, 50 features",
            data,
            partial(_ours, "MRMR", 50),
            {"fast-select": _fast_select},
            inputs=partial(_binned, data),
            quick=data == "musk2",
        )
        for data in ("mfeat_fourier", "musk2", "colon")
    ),
    *(
        _criterion(method, "enron", 200)
        for method in ("PMU", "D2F", "FIMF", "SCLS", "MDMR", "LRFS", "GMM", "MRMR")
    ),
    _criterion("PMU", "arts", 92),
    _criterion("PMU", "bibtex", 50),
    *(_criterion(method, "pcmac", 50) for method in ("MIM", "JMI", "CMIM", "SSFS")),
    _criterion("JMI", "letter", 12),
    *(_scores("Fisher", data, {"scikit-learn": _f_classif}) for data in ("letter", "pcmac")),
    _job(
        "TraceRatio, 50 features",
        "pcmac",
        partial(_ours, "TraceRatio", 50),
        _numpy(numpy_filters.trace_ratio, 50),
        agree=_same_ratio,
    ),
    _scores("InfFS, supervised", "pcmac", _numpy(numpy_filters.supervised_inffs)),
    _scores("InfFS, unsupervised", "pcmac", _numpy(numpy_filters.inffs), supervised=False),
    _scores("TRCFS", "arts", _numpy(numpy_filters.trcfs)),
    _job("Random", "pcmac", partial(_ours, "Random", None), {}, target=None),
]
