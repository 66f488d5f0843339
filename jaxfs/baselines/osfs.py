"""Online streaming feature selection (Wu, Yu, Wang and Ding, 2010; Wu et al., 2013)."""

from typing import ClassVar

import numpy as np
from jaxtyping import Int

from jaxfs.baselines.osfs_stream import OSFSStream
from jaxfs.inputs.parameters import check_choice, check_count, check_number
from jaxfs.selectors.stream import StreamSelector, kept_first
from jaxfs.selectors.task import Ranking, Task


class OSFS(StreamSelector):
    """Keep the features that no small subset of the others makes independent of the class.

    Features arrive in column order. One that is independent of the class, or repeats a member, is
    discarded. Any other joins the set; then the members are visited, oldest first, and each that
    is independent of the class given some subset of the others is removed at once. The set may
    be empty.

    Args:
        alpha: The significance level; independent means p ≥ alpha.
        test: "fisher_z" takes the class as a number, and "g2" bins the features. "auto" is
            "fisher_z" for two classes and "g2" for more.
        max_conditions: The size of the largest subset.
        n_bins: The number of equal-width bins for "g2". It needs five rows for each degree of
            freedom, so many bins leave few features.
        n_features_to_select: A count or a fraction of `order_`. None means the kept set.

    Attributes:
        scores_: |Pearson(f, y)|, or I(f;y)/H(y) under "g2", plus 1 if the column is kept.
    """

    target = "classes"
    _fast: ClassVar[bool] = False

    def __init__(
        self,
        alpha: float = 0.05,
        test: str = "auto",
        *,
        max_conditions: int = 3,
        n_bins: int = 3,
        n_features_to_select: float | None = None,
    ) -> None:
        self.alpha = alpha
        self.test = test
        self.max_conditions = max_conditions
        self.n_bins = n_bins
        self.n_features_to_select = n_features_to_select

    def _check_parameters(self) -> None:
        check_number("alpha", self.alpha, high=1)
        check_choice("test", self.test, ("auto", "fisher_z", "g2"))
        check_count("max_conditions", self.max_conditions)
        check_count("n_bins", self.n_bins, low=2, high=256)

    def _open(self, Y: Int[np.ndarray, " n"]) -> OSFSStream:
        if Y.max() == 0:
            raise ValueError(f"{type(self).__name__} needs two classes, but y holds one class.")
        is_binned = self.test == "g2" or (self.test == "auto" and Y.max() > 1)
        n_bins = int(self.n_bins) if is_binned else None
        return OSFSStream(
            Y, alpha=self.alpha, n_bins=n_bins, depth=self.max_conditions, fast=self._fast
        )

    def _rank(self, task: Task) -> Ranking:
        stream = self._open(task.Y)
        relevance = stream._take_all(task.matrix, task.categorical)
        kept = np.isin(np.arange(len(relevance)), stream.selected)
        # Identical columns meet different members, so they are not interchangeable. The rounding
        # still makes their relevance tie.
        return kept_first(relevance.round(10), kept, symmetric=False)


class FastOSFS(OSFS):
    """OSFS that tests an arrival first, and visits the members only if it survives.

    It takes the parameters of `OSFS`, and usually keeps a few more features.
    """

    _fast = True
