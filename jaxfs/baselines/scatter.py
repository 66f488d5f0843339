"""Selectors built on each feature's scatter between classes, b, and within them, w."""

import numpy as np

from jaxfs.baselines.ties import settle_ties
from jaxfs.kernels.scatter import class_scatter, fisher_score
from jaxfs.selectors.base import Selector
from jaxfs.selectors.task import Ranking, Task


class Fisher(Selector):
    """The Fisher score b/w, with b = Σ n_c·(μ_c − μ)² and w = Σ n_c·v_c over the classes c.

    A feature with w = 0 < b separates the classes perfectly, and ranks first.
    """

    target = "classes"

    def __init__(self, n_features_to_select: float | None = None) -> None:
        self.n_features_to_select = n_features_to_select

    def _rank(self, task: Task) -> Ranking:
        return Ranking(settle_ties(fisher_score(*class_scatter(task.X, task.Y)), slack=1e-15))


class TraceRatio(Selector):
    """The subset of the size asked for that maximises λ = Σb/Σw. Nie et al., 2008.

    The scores are b − λw at the maximum, so the order depends on the size. It also depends on the
    columns' units: scale them first.

    Attributes:
        ratio_: λ.
    """

    target = "classes"
    order_depends_on_size = True

    def __init__(self, n_features_to_select: float | None = None) -> None:
        self.n_features_to_select = n_features_to_select

    def _rank(self, task: Task) -> Ranking:
        between, within = class_scatter(task.X, task.Y)
        size = self._size(task)
        scores, ratio = fisher_score(between, within), -np.inf
        while True:  # λ rises at each step, and there are finitely many subsets
            subset = np.sort(np.argpartition(-scores, size - 1)[:size])
            better = float(fisher_score(between[subset].sum(), within[subset].sum()))
            if better <= ratio:
                return Ranking(settle_ties(scores), attributes={"ratio_": ratio})
            scores, ratio = between - better * within, better
