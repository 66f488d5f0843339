"""FSSRS: rough-set selection from streaming features, for label distributions."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, Self, cast

import numpy as np
from jaxtyping import Float
from sklearn.utils.validation import check_is_fitted

from jaxfs.inputs import targets
from jaxfs.inputs.parameters import check_choice, check_count, check_number
from jaxfs.objectives.fssrs import Decision, Rules
from jaxfs.selectors.base import Setting
from jaxfs.selectors.fssrs_stream import FSSRSStream, Judge, decision_names
from jaxfs.selectors.stream import StreamSelector, kept_first
from jaxfs.selectors.task import Ranking, Task


class FSSRS(StreamSelector):
    """Keep the strongly relevant features, and the weakly relevant ones that add something.

    Features are judged in column order. Relevance is the mean over labels of |Pearson(f, label)|.
    Dep(kept, f) is the share of rows whose bin of f follows from their bins of the kept features.

    Args:
        strong: Keep a feature whose relevance is at least this (the paper's α).
        irrelevant: Drop one whose relevance is at most this (β).
        redundancy: Keep one in between only if Dep is at most this (γ).
        dependency: "pairwise" takes the largest Dep on any one kept feature; "joint" conditions on
            all of them at once.
        prune_strong: Test strong features for redundancy too.
        relative: Divide relevance by the largest seen so far.
        n_bins: The number of equal-width bins for Dep.
        n_features_to_select: A count or a fraction of `order_`. None means the kept set.

    Attributes:
        relevance_: Of each column, on the thresholds' scale.
        scores_: The relevance, plus 1 if the column is kept.
        decision_codes_: `decisions_` as the integers of `jaxfs.objectives.fssrs.Decision`.
        largest_relevance_: The largest relevance before any rescaling.
    """

    target = "distributions"

    def __init__(
        self,
        strong: float = 0.8,
        irrelevant: float = 0.3,
        redundancy: float = 0.5,
        dependency: str = "pairwise",
        *,
        prune_strong: bool = False,
        relative: bool = True,
        n_bins: int = 10,
        n_features_to_select: float | None = None,
    ) -> None:
        self.strong = strong
        self.irrelevant = irrelevant
        self.redundancy = redundancy
        self.dependency = dependency
        self.prune_strong = prune_strong
        self.relative = relative
        self.n_bins = n_bins
        self.n_features_to_select = n_features_to_select

    @classmethod
    def paper(cls, **changes: Any) -> Self:
        """The published settings, which are the defaults: α, β, γ = 0.8, 0.3, 0.5, and ten bins."""
        return cls(**changes)

    @property
    def decisions_(self) -> np.ndarray:
        """For each column: "strong" or "weak" if kept, else "redundant" or "irrelevant"."""
        check_is_fitted(self, "decision_codes_")
        return decision_names(self.decision_codes_)  # type: ignore[attr-defined]

    def stream(self, y: Any) -> FSSRSStream:
        """Open a stream of columns for these label distributions. It agrees with `fit`."""
        return cast(FSSRSStream, super().stream(y))

    def default_grid(self) -> dict[str, list[Any]]:
        """The thresholds of the paper's sensitivity study."""
        return {"strong": [0.6, 0.7, 0.8], "irrelevant": [0.2, 0.3]}

    def _check_parameters(self) -> None:
        for name in ("strong", "irrelevant", "redundancy"):
            check_number(name, getattr(self, name), high=1)
        check_choice("dependency", self.dependency, ("pairwise", "joint"))
        check_choice("prune_strong", self.prune_strong, (False, True))
        check_choice("relative", self.relative, (False, True))
        check_count("n_bins", self.n_bins, low=2, high=256)

    def _read_target(self, y: Any) -> Any:
        if y is not None:
            y = targets.as_matrix(y)
            if y.shape[1] == 1 and ((y >= 0) & (y <= 1)).all():
                y = np.hstack([y, 1 - y])  # alone, a label would be divided by itself
        return super()._read_target(y)

    def _rules(self, setting: Setting) -> Rules:
        *thresholds, prune = (setting.get(name, getattr(self, name)) for name in Rules._fields)
        strong, irrelevant, redundancy = map(float, thresholds)  # other types would recompile
        return Rules(strong, irrelevant, redundancy, bool(prune))

    def _open(self, Y: Float[np.ndarray, "n q"], rules: Rules | None = None) -> FSSRSStream:
        return FSSRSStream(
            Y,
            rules or self._rules({}),
            relative=self.relative,
            joint=self.dependency == "joint",
            n_bins=int(self.n_bins),
        )

    def _batched(self) -> Collection[str]:
        return (*Rules._fields, "dependency")

    def _rank_all(self, task: Task, settings: Sequence[Setting]) -> Iterator[tuple[int, Ranking]]:
        """Read and bin the data once, holding what any setting considers, then judge for each."""
        each = [self._rules(setting) for setting in settings]
        lenient = Rules(min(r.strong for r in each), min(r.irrelevant for r in each))
        stream = self._open(task.Y, lenient)
        relevance = stream._take_all(task.matrix, task.categorical) / stream._scale
        for position, (setting, rules) in enumerate(zip(settings, each, strict=True)):
            joint = setting.get("dependency", self.dependency) == "joint"
            decisions = stream._decisions(Judge(rules, joint, int(self.n_bins)))
            ranking = kept_first(
                relevance,
                decisions >= Decision.WEAK,
                per_column={"relevance_": relevance, "decision_codes_": decisions},
                attributes={"largest_relevance_": stream.largest_relevance},
            )
            yield position, ranking

    def _check_ranking(self, ranking: Ranking) -> None:
        if ranking.n_selected == 0:
            advice = "" if self.relative else " Lower it, or pass relative=True."
            raise ValueError(
                "FSSRS kept no feature: the largest relevance is "
                f"{ranking.attributes['largest_relevance_']:.3g}, and irrelevant is "
                f"{self.irrelevant:g}.{advice}"
            )
