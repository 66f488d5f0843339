"""The greedy loop behind every information criterion, and the terms that criteria are made of."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from jaxtyping import Float, Integer

from jaxfs.baselines.ties import ROUNDING_BITS, first_best, settle_ties
from jaxfs.inputs.limits import require_memory
from jaxfs.inputs.parameters import check_count
from jaxfs.kernels.histograms import Histograms
from jaxfs.kernels.information import equal_width
from jaxfs.selectors.base import Selector
from jaxfs.selectors.task import Ranking, Task

PerFeature = Float[np.ndarray, " d"]


class Terms:
    """What a criterion may use, in bits, for every candidate feature f at once.

    S is the features picked so far. The labels l are the columns of a label matrix, or the one
    class variable. A term is counted only if a criterion reads it, and only once for each pick.

    Attributes:
        picked: S, first pick first.
        entropy: H(f).
        label_entropy: H(l), one for each label.
        information: I(f;l), shaped (d, q).
    """

    def __init__(self, histograms: Histograms) -> None:
        self.picked: list[int] = []
        self.entropy = histograms.feature_entropy
        self.label_entropy = histograms.label_entropy
        self.information = histograms.information
        self._histograms = histograms
        self._running: dict[tuple[Any, ...], tuple[int, PerFeature]] = {}
        self._label_pairs: dict[int, PerFeature] = {}

    @cached_property
    def relevance(self) -> PerFeature:
        """R = Σ_l I(f;l)."""
        return self.information.sum(axis=1)

    @property
    def redundancy(self) -> PerFeature:
        """A = Σ_s I(f;s)."""
        return self.over_picks(self.shared_with)

    @property
    def conditional(self) -> PerFeature:
        """C = Σ_s Σ_l I(f;l|s)."""
        return self.over_picks(self.relevance_given)

    @property
    def interaction(self) -> PerFeature:
        """Σ_s Σ_l T(f,s,l), where T(a,b,c) = I(a;b) − I(a;b|c) is positive for redundancy."""
        return len(self.picked) * self.relevance - self.conditional

    def mean(self, total: PerFeature) -> PerFeature:
        """A sum over S divided by |S|, or 0 before the first pick."""
        return total / max(len(self.picked), 1)

    def shared_with(self, s: int) -> PerFeature:
        """I(f;s)."""
        return self._histograms.with_feature(s)

    def relevance_given(self, s: int) -> PerFeature:
        """Σ_l I(f;l|s)."""
        return self._histograms.given_feature(s).sum(axis=1)

    def over_picks(self, term: Callable[[int], PerFeature], combine: Any = np.add) -> PerFeature:
        """term(s) combined over S, or 0 before the first pick.

        The running value is kept for each `term`, so pass a method, and not a fresh lambda.
        """
        done, value = self._running.get((term, combine)) or (0, np.zeros_like(self.entropy))
        for position, s in enumerate(self.picked[done:], start=done):
            value = combine(value, term(s)) if position else term(s)
        self._running[term, combine] = len(self.picked), value
        return value

    def label_interaction(self, n_labels: int | None = None) -> PerFeature:
        """Σ_{l<l′} T(f,l,l′), over all labels or the `n_labels` of highest entropy."""
        n_labels = n_labels or len(self.label_entropy)
        if n_labels not in self._label_pairs:
            entropy = settle_ties(self.label_entropy, ROUNDING_BITS)
            labels = np.argsort(-entropy, kind="stable")[:n_labels]
            total = np.zeros_like(self.entropy)
            for position, label in enumerate(labels[1:], start=1):
                interaction = self.information - self._histograms.given_label(label)
                total += interaction[:, labels[:position]].sum(axis=1)
            self._label_pairs[n_labels] = total
        return self._label_pairs[n_labels]


class InformationSelector(Selector):
    """Forward selection by an information criterion, on equal-width bins.

    A subclass names its `target`, "labels" or "classes", and implements `criterion`. Only as many
    features as asked are picked; the rest follow in the order of the criterion at the last pick.
    Ties go to the lower index.

    Args:
        n_features_to_select: A count or a fraction. The default is 20% of the features.
        n_bins: Bins for each column. Those that `fit` is told are categorical are not binned.

    Attributes:
        criterion_: Each feature's criterion when it was picked, or else at the last pick.
        scores_: Values from different picks are not comparable, so a greedy method's scores just
            count down along `order_`. A method that ranks once gives its criterion.
    """

    #: False for a criterion that ignores the picks, and so ranks every feature at once.
    greedy: ClassVar[bool] = True

    def __init__(self, n_features_to_select: float | None = None, *, n_bins: int = 5) -> None:
        self.n_features_to_select = n_features_to_select
        self.n_bins = n_bins

    @abstractmethod
    def criterion(self, terms: Terms) -> PerFeature:
        """J(f) for every feature. The largest among those not yet picked is picked next."""

    def _check_parameters(self) -> None:
        check_count("n_bins", self.n_bins, low=2)

    def _rank(self, task: Task) -> Ranking:
        return self._select(task, Terms(self._histograms(task, task.Y)))

    def _histograms(self, task: Task, Y: Integer[np.ndarray, "n *q"]) -> Histograms:
        name = type(self).__name__
        labels = Y.reshape(len(Y), -1).astype(np.min_scalar_type(int(Y.max())))
        codes = equal_width(task.X, self.n_bins, task.categorical)
        (n, d), q = codes.shape, labels.shape[1]
        n_values, n_classes = int(codes.max()) + 1, int(labels.max()) + 1
        require_memory(
            n * (d * n_values + q * n_classes) / 2 + 20 * d * n_values * q * n_classes,
            f"{name} with up to {n_values:,} values in a column and {n_classes:,} in the target",
        )
        return Histograms(codes, labels)

    def _select(self, task: Task, terms: Terms) -> Ranking:
        if not self.greedy:
            scores = settle_ties(self._checked_criterion(terms), ROUNDING_BITS)
            return Ranking(scores, per_column={"criterion_": scores})

        d = len(task.sources)
        values, free = np.zeros(d), np.ones(d, dtype=bool)
        # The indicator columns of one text column count as one feature.
        wanted = min(self._size(task), len(np.unique(task.sources)))
        found: set[int] = set()
        while len(found) < wanted:
            np.copyto(values, self._checked_criterion(terms), where=free)
            best = first_best(np.where(free, values, -np.inf), ROUNDING_BITS)
            terms.picked.append(best)
            free[best] = False
            found.add(task.sources[best])

        others = np.argsort(-settle_ties(values, ROUNDING_BITS), kind="stable")
        order = np.concatenate([terms.picked, others[free[others]]])
        countdown = (d - np.argsort(order)).astype(np.float64)
        return Ranking(countdown, order, per_column={"criterion_": values})

    def _checked_criterion(self, terms: Terms) -> PerFeature:
        values = np.asarray(self.criterion(terms), dtype=np.float64)
        if values.shape != terms.entropy.shape or not np.isfinite(values).all():
            raise ValueError(
                f"{type(self).__name__}.criterion must return one finite number for each of the "
                f"{len(terms.entropy)} features, but after {len(terms.picked)} picks it returned "
                f"shape {values.shape} with {np.sum(~np.isfinite(values))} not finite."
            )
        return values
