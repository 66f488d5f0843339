"""Information criteria for one class variable y. `Terms` defines R and A."""

import functools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from jaxtyping import Int

from jaxfs.baselines.greedy import InformationSelector, PerFeature, Terms
from jaxfs.baselines.targets import split_missing
from jaxfs.inputs.limits import require_memory
from jaxfs.inputs.parameters import check_choice, check_number
from jaxfs.inputs.targets import as_classes
from jaxfs.selectors.task import Ranking, Task


class MIM(InformationSelector):
    """One ranking by I(f;y)."""

    target = "classes"
    greedy = False

    def criterion(self, terms: Terms) -> PerFeature:
        return terms.relevance


class JMI(InformationSelector):
    """J = mean_s I(f;y|s), which orders features as Σ_s I((f,s);y) does."""

    target = "classes"

    def criterion(self, terms: Terms) -> PerFeature:
        return _joint_information(terms)


def _joint_information(terms: Terms) -> PerFeature:
    return terms.mean(terms.conditional) if terms.picked else terms.relevance


class CMIM(InformationSelector):
    """J = min_s I(f;y|s)."""

    target = "classes"

    def criterion(self, terms: Terms) -> PerFeature:
        if not terms.picked:
            return terms.relevance
        return terms.over_picks(terms.relevance_given, np.minimum)


class MRMR(InformationSelector):
    """Minimum redundancy, maximum relevance, for classes or a label matrix.

    On a label matrix I(f;y) is the mean over the labels, R/q. A matrix with exactly one label in
    each row is a class variable, and is taken as one.

    Args:
        form: "difference" (MID) is I(f;y) − A/|S|; "quotient" (MIQ) is I(f;y)/(A/|S| + 0.01).
        per_label: Whether to select for each label, or each class against the rest, as well.

    Attributes:
        label_orders_: With `per_label`, a row like `order_` for each label.
    """

    target = "labels"

    def __init__(
        self,
        n_features_to_select: float | None = None,
        *,
        n_bins: int = 5,
        form: Literal["difference", "quotient"] = "difference",
        per_label: bool = False,
    ) -> None:
        super().__init__(n_features_to_select, n_bins=n_bins)
        self.form = form
        self.per_label = per_label

    def criterion(self, terms: Terms) -> PerFeature:
        relevance = terms.relevance / len(terms.label_entropy)
        redundancy = terms.mean(terms.redundancy)
        if self.form == "quotient":
            return relevance / (redundancy + 0.01)
        return relevance - redundancy

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice("form", self.form, ("difference", "quotient"))
        check_choice("per_label", self.per_label, (False, True))

    def _read_target(self, y: Any) -> np.ndarray:
        if np.asarray(y).ndim == 1:
            return as_classes(y, "MRMR")
        Y = super()._read_target(y)
        return Y.argmax(axis=1) if (Y.sum(axis=1) == 1).all() else Y

    def _rank(self, task: Task) -> Ranking:
        ranking = super()._rank(task)
        if not self.per_label:
            return ranking
        orders = [task.restore(each).order for each in self._rank_for_each_label(task)]
        return replace(ranking, attributes={"label_orders_": np.array(orders)})

    def _rank_for_each_label(self, task: Task) -> Iterator[Ranking]:
        Y = task.Y if task.Y.ndim == 2 else task.Y[:, None] == np.arange(task.Y.max() + 1)
        d, q = len(task.sources), Y.shape[1]
        require_memory(8 * d * min(d, q * self._size(task)), "MRMR with per_label=True")
        histograms = self._histograms(task, Y)
        shared_with = functools.cache(histograms.with_feature)  # labels often make the same picks
        for label in range(q):
            terms = Terms(histograms)
            terms.information = terms.information[:, [label]]
            terms.label_entropy = terms.label_entropy[[label]]
            terms.shared_with = shared_with  # type: ignore[method-assign]
            yield self._select(task, terms)


class SSFS(InformationSelector):
    """Semi-JMI and Semi-MIM, for two classes with labels missing. Sechidis and Brown, 2018.

    Mark a missing label by NaN or None. With p positive, g negative and m unlabelled rows, let
    φ = √(p(p+m))/(√(p(p+m)) + √(g(g+m))). The unlabelled rows count as negative if the prior is
    below φ, and else as positive. With no label missing this is JMI or MIM, for any number of
    classes.

    Args:
        form: "jmi" or "mim".
        prior: The share of all rows believed to be positive, that is, of the class that sorts
            last. The default is its share of the labelled rows.
    """

    target = "classes"

    def __init__(
        self,
        n_features_to_select: float | None = None,
        *,
        n_bins: int = 5,
        form: Literal["jmi", "mim"] = "jmi",
        prior: float | None = None,
    ) -> None:
        super().__init__(n_features_to_select, n_bins=n_bins)
        self.form = form
        self.prior = prior

    @property
    def greedy(self) -> bool:  # type: ignore[override]
        return self.form == "jmi"

    def criterion(self, terms: Terms) -> PerFeature:
        return _joint_information(terms)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice("form", self.form, ("jmi", "mim"))
        if self.prior is not None:
            check_number("prior", self.prior, high=1)

    def _read_target(self, y: Any) -> Int[np.ndarray, " n"]:
        y, labelled = split_missing(y, "SSFS")
        known = super()._read_target(y)
        if labelled.all():
            return known
        classes = np.full(len(labelled), self._surrogate(np.bincount(known), np.sum(~labelled)))
        classes[labelled] = known
        return classes

    def _surrogate(self, sizes: Int[np.ndarray, " classes"], n_missing: int) -> int:
        """The class that the unlabelled rows are given."""
        if len(sizes) > 2:
            raise ValueError(
                f"SSFS takes missing labels only with two classes, but y has {len(sizes)}. "
                "TRCFS takes any number."
            )
        if len(sizes) == 1:  # φ is 0 or 1: the unlabelled rows stand for the class not seen
            return 1
        negative, positive = np.sqrt(sizes * (sizes + n_missing))
        prior = sizes[1] / sizes.sum() if self.prior is None else self.prior
        return int(prior >= positive / (positive + negative))
