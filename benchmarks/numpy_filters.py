"""The filter baselines in vectorised NumPy: the peers of those that no library offers."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy import ndarray


def equal_width(X: ndarray, n_bins: int) -> ndarray:
    low = X.min(axis=0)
    return np.minimum((X - low) / (X.max(axis=0) - low) * n_bins, n_bins - 1).astype(np.uint8)


class OneHot:
    """Histograms as float32 products of one-hot codes, with entropies from a table."""

    def __init__(self, X: ndarray, Y: ndarray, n_bins: int) -> None:
        self.codes, self.Y = equal_width(X, n_bins), Y
        values = np.flatnonzero(np.bincount(self.codes.ravel())).astype(np.uint8)
        self.hot = (self.codes[:, None] == values[:, None]).astype(np.float32)
        labels = Y if Y.ndim == 2 else Y[:, None] == np.arange(Y.max() + 1)
        self.columns = np.column_stack([np.ones(len(Y)), labels]).astype(np.float32)
        p = np.arange(1, len(X) + 1) / len(X)
        self.terms = np.r_[0, -p * np.log2(p)]
        self.counts = self.count(slice(None), len(self.columns.T))
        self.entropy = self.terms[self.counts[0]].sum(axis=0)
        self.information = self.share(self.counts)

    def count(self, rows: ndarray | slice, width: int) -> ndarray:
        return np.tensordot(self.columns[rows, :width].T, self.hot[rows], 1).astype(np.intp)

    def split(self, variable: ndarray, width: int) -> list[ndarray]:
        """The histograms within each value of a variable; the commonest by subtraction."""
        sizes = np.bincount(variable)
        values = [v for v in np.flatnonzero(sizes) if v != sizes.argmax()]
        parts = [self.count(variable == v, width) for v in values]
        return [*parts, self.counts[:width] - sum(parts)]

    def share(self, counts: ndarray) -> ndarray:
        """These rows' share of I(f;l), shaped (q, d)."""
        margin, cells = counts[0], counts[1:]
        tables = (cells, margin - cells) if self.Y.ndim == 2 else (cells,)
        given = sum(self.terms[t].sum(axis=1) - self.terms[t[..., :1].sum(axis=1)] for t in tables)
        given = given if self.Y.ndim == 2 else given.sum(axis=0, keepdims=True)
        return self.terms[margin].sum(axis=0) - self.terms[margin[:, 0].sum()] - given

    def given(self, variable: ndarray) -> ndarray:
        return sum(map(self.share, self.split(variable, len(self.counts))))

    def shared(self, s: int) -> ndarray:
        joint = sum(self.terms[part[0]].sum(axis=0) for part in self.split(self.codes[:, s], 1))
        return self.entropy + self.entropy[s] - joint

    def label_pairs(self, n_labels: int | None = None) -> ndarray:
        labels = np.argsort(np.abs(self.Y.mean(axis=0) - 0.5), kind="stable")[:n_labels]
        return sum(
            (self.information - self.given(self.Y[:, label].astype(int)))[labels[:i]].sum(axis=0)
            for i, label in enumerate(labels)
            if i
        )


def select(X: ndarray, Y: ndarray, method: str, k: int) -> ndarray:
    """The first k picks of an information criterion."""
    t = OneHot(X, Y, 5)
    R, q, pairs = t.information.sum(axis=0), len(t.information), cache(t.label_pairs)
    once = {
        "MIM": lambda: R,
        "FIMF": lambda: R - pairs(10),
        "GMM": lambda: np.exp(np.log(np.maximum(t.information, 1e-12)).mean(axis=0)),
    }
    if method in once:
        return np.argsort(-once[method]().round(11), kind="stable")[:k]

    A, C, least, picks = np.zeros_like(R), np.zeros_like(R), np.full_like(R, np.inf), []
    criteria: dict[str, Callable[[int], ndarray]] = {
        "D2F": lambda m: R - m * R + C,
        "PMU": lambda m: R - m * R + C - pairs(),
        "SCLS": lambda m: R * (1 - A / t.entropy),
        "MDMR": lambda m: R - (A - C) / max(m, 1),
        "LRFS": lambda m: (q - 1) * R - 2 * pairs() - A / max(m, 1),
        "MRMR": lambda m: R / q - A / max(m, 1),
        "JMI": lambda m: C / m if m else R,
        "SSFS": lambda m: C / m if m else R,
        "CMIM": lambda m: least if m else R,
    }
    for m in range(k):
        if m and method in ("SCLS", "MDMR", "LRFS", "MRMR"):
            A += t.shared(picks[-1])
        if m and method not in ("SCLS", "LRFS", "MRMR"):
            given = t.given(t.codes[:, picks[-1]]).sum(axis=0)
            C += given
            np.minimum(least, given, out=least)
        values = criteria[method](m).copy()
        values[picks] = -np.inf
        picks.append(np.argmax(values >= values.max() - 1e-10))
    return np.array(picks)


def scatter(X: ndarray, F: ndarray) -> tuple[ndarray, ndarray]:
    """Between and within, for soft labels F."""
    weights, F = F.sum(axis=1), F[:, F.any(axis=0)]
    X = X - weights @ X / weights.sum()
    between = (1 / F.sum(axis=0)) @ (F.T @ X) ** 2
    return between, weights @ X**2 - between


def trace_ratio(X: ndarray, y: ndarray, k: int) -> ndarray:
    b, w = scatter(X, np.eye(y.max() + 1)[y])
    subset, previous = np.argsort(-b / w)[:k], np.array([])
    while set(subset) != set(previous):
        subset, previous = np.argsort(b[subset].sum() / w[subset].sum() * w - b)[:k], subset
    return subset


def trcfs(X: ndarray, Y: ndarray) -> ndarray:
    """For data whose rows all have a label."""
    b, w = scatter(X, Y / Y.sum(axis=1, keepdims=True))
    return b / w


def _rescale(values: ndarray) -> ndarray:
    return (values - values.min()) / np.ptp(values)


def _path_scores(G: ndarray) -> ndarray:
    largest, epsilon = G.sum(axis=1).max(), 5e-6 * len(G)
    r = (1 - epsilon) / (largest * (largest + epsilon))
    return np.linalg.solve(np.eye(len(G)) - r * G, np.ones(len(G)))


def inffs(X: ndarray, y: ndarray) -> ndarray:
    from scipy.stats import rankdata

    spread = _rescale(X.std(axis=0))
    spearman = np.corrcoef(rankdata(X.T, axis=1))
    return _path_scores((np.maximum.outer(spread, spread) + 1 - np.abs(spearman)) / 2)


def supervised_inffs(X: ndarray, y: ndarray) -> ndarray:
    """For two classes and more than 200 rows."""
    a, b, t = X[y == 0], X[y == 1], OneHot(X, y, 20)
    h = (a.mean(axis=0) - b.mean(axis=0)) ** 2 / (a.var(axis=0, ddof=1) + b.var(axis=0, ddof=1))
    m = t.information[0] / (t.entropy + t.terms[np.bincount(y)].sum())
    spread = _rescale(X.std(axis=0))
    return _path_scores((_rescale(m) + _rescale(h)[:, None] + np.maximum.outer(spread, spread)) / 3)
