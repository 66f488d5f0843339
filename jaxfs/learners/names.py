"""The learners by name, and which suit each kind of target."""

from collections.abc import Callable
from typing import Any

from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor

from jaxfs import learners
from jaxfs.inputs.parameters import check_choice
from jaxfs.learners.base import Learner


def _svm(**parameters: Any) -> BaseEstimator:
    from sklearn.svm import SVC

    return SVC(**parameters)


def _tree() -> BaseEstimator:
    from sklearn.tree import DecisionTreeClassifier

    return DecisionTreeClassifier()


#: For each name, a function that makes the learner.
LEARNERS: dict[str, Callable[[], BaseEstimator]] = {
    "mlknn": lambda: learners.MLkNN(),
    "brknn": lambda: learners.BRkNN(),
    "3nn": lambda: learners.BRkNN(k=3),
    "brsvm": lambda: learners.BRSVM(),
    "aaknn": lambda: learners.AAkNN(),
    "ptsvm": lambda: learners.PTSVM(),
    "saiis": lambda: learners.SAIIS(),
    "sabfgs": lambda: learners.SABFGS(),
    "tree": _tree,
    "svm-linear": lambda: _svm(kernel="linear"),
    "svm-rbf": lambda: _svm(kernel="rbf"),
    "svm-poly": lambda: _svm(kernel="poly"),
}

#: The learner for each kind of target, where none is named.
DEFAULT_LEARNERS = {"labels": "mlknn", "distributions": "aaknn", "classes": "3nn"}

_TARGETS = {
    "labels": "a label matrix",
    "distributions": "label distributions",
    "classes": "classes",
}


def make_learner(learner: Any, kind: str, seed: int = 0) -> BaseEstimator:
    """An unfitted estimator for that kind of target, from a name, an estimator or None."""
    if learner is None:
        learner = DEFAULT_LEARNERS[kind]
    if isinstance(learner, str):
        check_choice("learner", learner.lower(), LEARNERS)
        learner = LEARNERS[learner.lower()]()
    if isinstance(learner, type) or not hasattr(learner, "predict"):
        raise ValueError(
            f"learner must be a name or an estimator such as MLkNN(), not {learner!r}."
        )
    if not _suits(learner, kind):
        fitting = ", ".join(repr(name) for name, make in LEARNERS.items() if _suits(make(), kind))
        raise ValueError(
            f"{type(learner).__name__} does not predict {_TARGETS[kind]}. Use one of {fitting}."
        )
    return seeded(learner, seed)


def seeded(estimator: BaseEstimator, seed: int) -> BaseEstimator:
    """An unfitted copy in which every `random_state` that was None is the seed."""
    unset = [
        name
        for name, value in estimator.get_params().items()
        if name.endswith("random_state") and value is None
    ]
    return clone(estimator).set_params(**dict.fromkeys(unset, seed))


def _suits(learner: BaseEstimator, kind: str) -> bool:
    if isinstance(learner, Learner):
        return kind in learner.kinds
    if kind == "classes":
        return not is_regressor(learner)
    return kind == "labels" or not is_classifier(learner)
