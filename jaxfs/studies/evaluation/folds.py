"""Splitting a data set into folds, each prepared from its own training rows alone."""

import os
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from jaxtyping import Float, Int
from sklearn.model_selection import KFold, StratifiedKFold, check_cv

import jaxfs
from jaxfs.data import Dataset
from jaxfs.inputs import targets
from jaxfs.inputs.features import dense, require_finite
from jaxfs.inputs.limits import require_memory
from jaxfs.inputs.parameters import check_choice, check_count
from jaxfs.studies.evaluation.imputation import count_missing, impute

SCALES = ("minmax", "standard", None)
DEFAULT_FOLDS = 5


@dataclass(frozen=True)
class Fold:
    """Training and test rows with no missing cell.

    Attributes:
        train: What a selector is fitted on. It is not scaled: selectors do their own scaling.
        test: The held-out rows.
        kind: "labels", "distributions" or "classes". Y is 0/1, rows that sum to 1, or codes.
        scale: How `columns` scales for the learner.
    """

    train: Dataset
    test: Dataset
    kind: str
    scale: str | None = "minmax"

    def columns(
        self, features: Int[np.ndarray, " size"]
    ) -> tuple[Float[np.ndarray, "n e"], Float[np.ndarray, "m e"], Int[np.ndarray, " e"]]:
        """The learner's training and test columns for some features, and each column's feature.

        A text feature becomes one 0/1 column for each category in the training rows.
        """
        rows = self.train.X.shape[0] + self.test.X.shape[0]
        require_memory(
            32 * rows * len(features), f"A learner's input of {len(features):,} features"
        )
        train, test = (dense(part.X[:, features]) for part in (self.train, self.test))
        is_text = self.train.unordered[features]
        if is_text.any():
            values = [
                np.unique(x) if text else [np.nan] for x, text in zip(train.T, is_text, strict=True)
            ]
            places = np.repeat(np.arange(len(features)), [len(each) for each in values])
            require_memory(32 * rows * len(places), f"A learner's input of {len(places):,} columns")
            features, is_text, value = features[places], is_text[places], np.concatenate(values)
            train, test = (
                np.where(is_text, X[:, places] == value, X[:, places]) for X in (train, test)
            )
        if self.scale is None:
            return train, test, features
        low, high = train.min(axis=0), train.max(axis=0)
        origin, unit = (
            (low, high - low) if self.scale == "minmax" else (train.mean(0), train.std(0))
        )
        unit = np.where(high > low, unit, 1)
        return (train - origin) / unit, (test - origin) / unit, features


class Folds(Sequence[Fold]):
    """The folds of a data set. Each is prepared when asked for, so only one need be in memory.

    Attributes:
        data: All the rows, with the target in its standard form.
        kind: The kind of target.
        splits: The training and test rows of each fold.
    """

    def __init__(self, data: Dataset, kind: str, splits: list[Any], scale: str | None) -> None:
        self.data, self.kind, self.splits, self.scale = data, kind, splits, scale

    @cached_property
    def n_missing(self) -> int:
        """How many cells of X are missing."""
        return count_missing(self.data)

    def __len__(self) -> int:
        return len(self.splits)

    def __getitem__(self, position: Any) -> Any:
        if isinstance(position, slice):
            return Folds(self.data, self.kind, self.splits[position], self.scale)
        train, test = map(self.data.take, self.splits[position])
        if self.n_missing:
            train, test = impute(train), impute(test, train)
        return Fold(train, test, self.kind, self.scale)

    def __iter__(self) -> Iterator[Fold]:
        return (self[position] for position in range(len(self)))


def folds(data: Any, cv: Any = None, seed: int = 0, scale: str | None = "minmax") -> Folds:
    """Split a data set, or the one of that name or path.

    Args:
        data: A data set with a target.
        cv: None for the standard split, or five folds if there is none. Otherwise a number of
            shuffled folds (stratified, for classes), a scikit-learn splitter, or a list of
            (training rows, test rows); these split all the rows.
        seed: Seeds the shuffle.
        scale: "minmax", "standard" or None.
    """
    check_choice("scale", scale, SCALES)
    data, kind = _with_standard_target(as_dataset(data))
    require_finite(impute(data).X, "X", data.feature_names)
    if cv is None and data.n_train is not None:
        return Folds(data, kind, [(slice(data.n_train), slice(data.n_train, None))], scale)
    splits = split_rows(data, kind, DEFAULT_FOLDS if cv is None else cv, seed)
    return Folds(data, kind, splits, scale)


def as_dataset(data: Any) -> Dataset:
    """A data set from itself, a benchmark's name, a path, or a pair (X, Y)."""
    if isinstance(data, Dataset):
        return data
    if isinstance(data, str | os.PathLike):
        return jaxfs.load(data)
    if isinstance(data, tuple) and len(data) == 2:
        return Dataset.from_arrays(*data)
    raise ValueError(
        "data must be a jaxfs.Dataset, a benchmark's name, a path or a pair (X, Y), "
        f"not {type(data).__name__}."
    )


def _with_standard_target(data: Dataset) -> tuple[Dataset, str]:
    kind = targets.target_kind(data.Y)
    if kind in ("none", "values"):
        found = "no target" if kind == "none" else "a target of other numbers"
        raise ValueError(
            f"Scoring needs 0/1 labels, label distributions or classes, but {data.name} has "
            f"{found}. Name the columns that hold them with labels=."
        )
    read = {
        "labels": lambda Y, name: targets.as_labels(Y, name).astype(int),
        "distributions": targets.as_distributions,
        "classes": targets.as_classes,
    }[kind]
    return replace(data, Y=read(data.Y, "evaluate")), kind


def split_rows(data: Dataset, kind: str, cv: Any, seed: int) -> list[Any]:
    """The training and test rows of each fold. `cv` is as for `folds`, but not None."""
    if isinstance(cv, Integral):
        count = check_count("cv", cv, 2, data.X.shape[0])
        can_stratify = (
            kind == "classes" and np.unique_counts(np.asarray(data.Y)).counts.max() >= count
        )
        cv = (StratifiedKFold if can_stratify else KFold)(count, shuffle=True, random_state=seed)
    with warnings.catch_warnings():  # a class smaller than the number of folds does no harm
        warnings.filterwarnings("ignore", "The least populated class")
        splits = list(check_cv(cv).split(data.X, data.Y))
    if not splits:
        raise ValueError("cv gave no folds. A generator of splits can be used only once.")
    return splits
