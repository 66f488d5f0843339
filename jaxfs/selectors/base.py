"""The contract that every selector keeps."""

import copy
import functools
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Literal, Self, cast

import jax
import numpy as np
from jaxtyping import ArrayLike, Bool
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from jaxfs.inputs import targets
from jaxfs.inputs.categories import code_categories, count_categories, expand_indicators
from jaxfs.inputs.features import dense, read_features
from jaxfs.inputs.limits import Limits
from jaxfs.inputs.parameters import subset_size
from jaxfs.selectors.programs import leave_room_to_compile
from jaxfs.selectors.task import Ranking, Task

Setting = Mapping[str, Any]
Target = Literal["labels", "matrix", "distributions", "classes", "none"]


class Selector(SelectorMixin, BaseEstimator):
    """A scikit-learn selector that ranks every column.

    A subclass names its `target`, checks its parameters in `_check_parameters`, and implements
    `_rank`. One that can share work between settings names those parameters in `_batched` and
    implements `_rank_all` instead. Both run with float64 enabled, and return NumPy.

    Attributes:
        scores_: One for each column; higher is better.
        order_: All column indices, best first. Constant columns come last.
        ranking_: Each column's rank; 1 is best.
        n_selected_: How many columns `transform` keeps.
    """

    #: What `Task.Y` holds: a 0/1 matrix, any numeric matrix, distributions, class codes, or None.
    target: ClassVar[Target]
    #: Whether the best k columns can differ from the first k of a fit that asked for more.
    order_depends_on_size: ClassVar[bool] = False
    #: Whether the method decides how many columns to keep, when `n_features_to_select` is None.
    chooses_size: ClassVar[bool] = False
    #: The largest problem that the method takes.
    limits: ClassVar[Limits] = Limits()

    n_features_to_select: float | None

    def fit(self, X: Any, y: Any = None, categorical: ArrayLike | None = None) -> Self:
        """Rank the columns of X.

        Args:
            X: An array, a sparse matrix or a DataFrame. A DataFrame's text or categorical column
                is ranked as one feature, where the best of its indicator columns ranks.
            y: The target. Unsupervised selectors ignore it.
            categorical: A mask of the numeric columns that hold category codes. Methods that bin
                their features leave these as they are.
        """
        self._check_parameters()
        task = self._task(X, y, categorical)
        self._size(task)
        with jax.enable_x64(True):
            ranking = self._settle(task, self._rank(task))
        self._check_ranking(ranking)
        self.scores_ = ranking.scores
        self.order_ = ranking.best_first
        self.ranking_ = np.argsort(self.order_) + 1
        self.n_selected_ = cast(int, ranking.n_selected)
        for name, value in (ranking.per_column | ranking.attributes).items():
            setattr(self, name, value)
        return self

    def default_grid(self) -> dict[str, list[Any]]:
        """The values that `sweep` tries when given none: the paper's, where it has a grid."""
        return {}

    def _check_parameters(self) -> None:
        """Raise a ValueError for a parameter that is wrong whatever the data."""

    def _rank(self, task: Task) -> Ranking:
        """Rank the task's columns under this selector's own parameters."""
        ((_, ranking),) = self._rank_all(task, [{}])
        return ranking

    def _check_ranking(self, ranking: Ranking) -> None:
        """Raise or warn if `fit` should not pass this ranking on in silence."""
        if not np.isfinite(ranking.scores).all():
            raise ValueError(
                f"{type(self).__name__}'s scores are not finite. Rescale any column whose numbers "
                "are too small to be squared."
            )

    def _batched(self) -> Collection[str]:
        """The parameters that may vary within one call of `_rank_all`."""
        return ()

    def _rank_all(self, task: Task, settings: Sequence[Setting]) -> Iterator[tuple[int, Ranking]]:
        """Yield (position, ranking) for each setting of the batched parameters, in any order."""
        for position, setting in enumerate(settings):
            yield position, self._with(setting)._rank(task)

    def _with(self, setting: Setting) -> Self:
        """The selector with some parameters changed, as a copy if any are."""
        return copy.copy(self).set_params(**setting) if setting else self

    def _size(self, task: Task) -> int:
        """How many of the task's columns are asked for."""
        return min(subset_size(self.n_features_to_select, task.n_features), len(task.sources))

    def _settle(self, task: Task, ranking: Ranking) -> Ranking:
        """The ranking over the user's columns, with the number of them to keep."""
        ranking = task.restore(ranking)
        return replace(ranking, n_selected=self._n_selected(task, ranking))

    def _n_selected(self, task: Task, ranking: Ranking) -> int:
        if self.n_features_to_select is None and ranking.n_selected is not None:
            return ranking.n_selected
        return subset_size(self.n_features_to_select, task.n_features)

    def _task(self, X: Any, y: Any, categorical: ArrayLike | None = None) -> Task:
        leave_room_to_compile()
        X, is_text = code_categories(X)
        X = read_features(self, X, reset=True, min_rows=2)
        (n, d), name = X.shape, type(self).__name__
        Y = self._read_target(y)
        if Y is not None:
            targets.check_size(Y, n, self.limits, name)
            targets.require_variation(Y, name)
        mask = np.zeros(d, dtype=bool) if categorical is None else np.asarray(categorical)
        if mask.shape != (d,) or mask.dtype != bool:
            raise ValueError(f"categorical must be {d} booleans, one for each column of X.")

        task = Task(X, Y, mask, np.arange(d), d)
        names = getattr(self, "feature_names_in_", None)
        task.columns.require_finite(names)
        if n > self.limits.categories:
            count_categories(X, mask, self.limits, names)
        if is_text is not None and is_text.any():
            counts = count_categories(X, is_text, self.limits, names)
            self.limits.require(name, features=counts.sum())
            X, sources = expand_indicators(dense(X), is_text, counts)
            task = Task(X, Y, mask[sources], sources, d)
        return task.without_constants()

    def _read_target(self, y: Any) -> Any:
        name = type(self).__name__
        if self.target == "none":
            return None
        if y is None:
            raise ValueError(
                f"{name} requires y to be passed, but the target y is None. "
                "OrthogonalUMLFS selects without labels."
            )
        if self.target == "matrix":
            return targets.as_matrix(y)
        read = {
            "labels": targets.as_labels,
            "distributions": targets.as_distributions,
            "classes": targets.as_classes,
        }
        return read[self.target](y, name)

    @classmethod
    @functools.cache
    def _get_param_names(cls) -> list[str]:
        """scikit-learn would read the constructor's signature again at every point of a sweep."""
        return super()._get_param_names()

    def _get_support_mask(self) -> Bool[np.ndarray, " d"]:
        check_is_fitted(self, "ranking_")
        return self.ranking_ <= self.n_selected_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.required = self.target != "none"
        tags.target_tags.multi_output = self.target not in ("classes", "none")
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
