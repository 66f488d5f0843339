"""Infinite feature selection: a feature's score sums all paths from it in a graph of features."""

from collections.abc import Callable
from typing import Any

import numpy as np
from jaxtyping import Float, Int
from scipy.sparse.linalg import LinearOperator, gmres
from sklearn.utils import Tags

from jaxfs.baselines.ties import settle_ties
from jaxfs.inputs.limits import require_memory
from jaxfs.inputs.parameters import check_choice, check_number
from jaxfs.kernels.histograms import Histograms
from jaxfs.kernels.information import equal_width
from jaxfs.kernels.scatter import class_moments, class_scatter, fisher_score
from jaxfs.selectors.base import Selector
from jaxfs.selectors.task import Ranking, Task

type Vector = Float[np.ndarray, " d"]
#: A d×d matrix, given by its product with a vector.
type Product = Callable[[Vector], Vector]


class InfFS(Selector):
    """Inf-FS as in its authors' code: the scores are (I − rG)⁻¹·1. Roffo et al., 2020.

    With ⟨·⟩ a rescaling to [0, 1] and σ the standard deviations, E = ⟨max(σ_i, σ_j)⟩, so units
    matter, and E is 0 on standardised data.

    - Unsupervised: G = αE + (1 − α)(1 − |Spearman's correlation|).
    - Supervised: G_ij = ½[α₁(m_j + h_i) + α₂(m_j + E_ij) + α₃(E_ij + h_i)], where h is the rescaled
      Fisher criterion and m the rescaled symmetric uncertainty with the class.

    Args:
        n_features_to_select: A count or a fraction. The default is 20% of the features.
        supervised: Which form to use. The default is the supervised one if `fit` is given y.
        alpha: α of the unsupervised form.
        weights: α₁, α₂ and α₃ of the supervised form.
    """

    target = "classes"

    def __init__(
        self,
        n_features_to_select: float | None = None,
        *,
        supervised: bool | None = None,
        alpha: float = 0.5,
        weights: tuple[float, float, float] = (1 / 3, 1 / 3, 1 / 3),
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.supervised = supervised
        self.alpha = alpha
        self.weights = weights

    def _check_parameters(self) -> None:
        check_choice("supervised", self.supervised, (None, False, True))
        check_number("alpha", self.alpha, high=1)
        if np.shape(self.weights) != (3,):
            raise ValueError(f"weights must be three numbers, not {self.weights!r}.")
        for weight in self.weights:
            check_number("Each of the weights", weight, high=1)

    def _read_target(self, y: Any) -> Int[np.ndarray, " n"] | None:
        supervised = y is not None if self.supervised is None else self.supervised
        return super()._read_target(y) if supervised else None

    def _rank(self, task: Task) -> Ranking:
        graph = self._unsupervised(task.X) if task.Y is None else self._supervised(task)
        return Ranking(1 + settle_ties(_path_sums(graph, len(task.sources))))

    def _unsupervised(self, X: Float[np.ndarray, "n d"]) -> Product:
        n, d = X.shape
        require_memory(8 * d * (d + 4 * n), f"Unsupervised InfFS on {d:,} features")
        ranks = _unit_ranks(X)
        correlation = ranks @ ranks.T
        np.abs(correlation, out=correlation)
        spread = _larger_spread(X)
        return lambda v: self.alpha * spread(v) + (1 - self.alpha) * (v.sum() - correlation @ v)

    def _supervised(self, task: Task) -> Product:
        h, m = _rescale(_separation(task.X, task.Y)), _rescale(_uncertainty(task))
        spread = _larger_spread(task.X)
        a, b, c = np.divide(self.weights, 2)
        return lambda v: (a + b) * (m @ v) + (a + c) * h * v.sum() + (b + c) * spread(v)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = bool(self.supervised)
        return tags


def _path_sums(graph: Product, d: int) -> Vector:
    """Σ_{k≥1} (rG)ᵏ·1, for r = (1 − ε)/(ϱ·(ϱ + ε)) and ϱ the largest row sum."""
    row_sums = graph(np.ones(d))
    largest, epsilon = row_sums.max(), min(5e-6 * d, 0.5)
    if largest < 1e-12:
        return np.zeros(d)
    r = (1 - epsilon) / (largest * max(largest + epsilon, 1))  # below 1 the series could diverge
    system = LinearOperator((d, d), lambda v: v - r * graph(v), dtype=np.float64)
    return gmres(system, r * row_sums, rtol=1e-14, restart=50, maxiter=4)[0]


def _rescale(values: Vector) -> Vector:
    """To [0, 1], or to 0 if the values differ by no more than float32's rounding."""
    span = np.ptp(values)
    if span <= 1e-6 * np.abs(values).max():
        return np.zeros_like(values)
    return (values - values.min()) / span


def _larger_spread(X: Float[np.ndarray, "n d"]) -> Product:
    """E, applied by running sums in order of σ, so that it is never formed."""
    spread = _rescale(X.std(axis=0))
    order = np.argsort(spread)
    rising, place = spread[order], np.argsort(order)

    def product(v: Vector) -> Vector:
        weighted = np.cumsum(rising * v[order])
        return (rising * np.cumsum(v[order]) + (weighted[-1] - weighted))[place]

    return product


def _unit_ranks(X: Float[np.ndarray, "n d"]) -> Float[np.ndarray, "d n"]:
    """Each column's ranks, ties averaged, centred and of unit length."""
    columns = np.ascontiguousarray(X.T)
    d, n = columns.shape
    order = (np.argsort(columns) + n * np.arange(d)[:, None]).ravel()
    rising = columns.ravel()[order]
    is_new = np.r_[True, rising[1:] != rising[:-1]]
    is_new[::n] = True
    starts = np.flatnonzero(is_new)
    sizes = np.diff(starts, append=d * n)
    ranks = np.empty((d, n))
    ranks.ravel()[order] = np.repeat(starts % n + (sizes - n) / 2, sizes)
    ranks /= np.sqrt(np.einsum("dn,dn->d", ranks, ranks))[:, None]
    return ranks


def _separation(X: Float[np.ndarray, "n d"], y: Int[np.ndarray, " n"]) -> Vector:
    """(μ₊ − μ₋)²/(σ₊² + σ₋²) for two classes, and the Fisher score for more."""
    if y.max() > 1:
        return fisher_score(*class_scatter(X, y))
    sizes, means, scatters = class_moments(X, y)
    variance = (1 / np.maximum(sizes - 1, 1)) @ scatters
    return (means[0] - means[1]) ** 2 / np.where(variance > 0, variance, 1e4)


def _uncertainty(task: Task) -> Vector:
    """2·I(f;y)/(H(f) + H(y)), on the authors' number of bins."""
    codes = equal_width(task.X, int(np.clip(len(task.Y) // 10, 10, 20)), task.categorical)
    counts = Histograms(codes, task.Y[:, None])
    return 2 * counts.information[:, 0] / (counts.feature_entropy + counts.label_entropy)
