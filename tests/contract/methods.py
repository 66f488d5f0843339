"""Every selector and learner, and the small table that they all share.

Each new shape of data costs a compilation, so the tests keep to 48 rows, ten columns that vary,
and three labels or classes.
"""

import functools
import os

import numpy as np
import pytest
from sklearn.base import clone

import jaxfs
from jaxfs import baselines, learners
from jaxfs.selectors.optimising import OptimisingSelector

_NOT_METHODS = ("InformationSelector", "Terms")
_PAPERS = (jaxfs.RMLFS, jaxfs.UMLFS, jaxfs.OrthogonalUMLFS, jaxfs.FSSRS, jaxfs.EigenFS)
_BASELINES = [name for name in baselines.__all__ if name[0].isupper() and name not in _NOT_METHODS]

SELECTORS = {
    **{method.__name__: method() for method in _PAPERS},
    **{f"{m.__name__}.paper": m.paper() for m in _PAPERS if hasattr(m, "paper")},
    "ObjectiveSelector": jaxfs.ObjectiveSelector(
        jaxfs.Objective(loss=jaxfs.Term(jaxfs.squared_loss), sparsity=jaxfs.L21(gamma=1.0))
    ),
    **{name: getattr(baselines, name)() for name in _BASELINES},
    "InfFS.unsupervised": baselines.InfFS(supervised=False),
}
LEARNERS = {
    name: getattr(learners, name)()
    for name in learners.__all__
    if isinstance(getattr(learners, name), type)
}
METHODS = SELECTORS | LEARNERS
SUPERVISED = [
    name
    for name, selector in SELECTORS.items()
    if selector.target != "none" and name != "InfFS.unsupervised"
]
SINGLE_LABEL = [name for name in SUPERVISED if SELECTORS[name].target == "classes"]
MULTI_LABEL = [name for name in SUPERVISED if name not in SINGLE_LABEL]


def each(names):
    return pytest.mark.parametrize("name", list(names))


def each_affordable(names, *among_optimisers):
    """For tests that need shapes of their own, which an optimiser takes seconds each to compile.

    The optimising selectors that are not named run only if JAXFS_ALL_CHECKS is set.
    """
    return each(
        name
        for name in names
        if os.environ.get("JAXFS_ALL_CHECKS")
        or name in among_optimisers
        or not isinstance(METHODS[name], OptimisingSelector)
    )


def make(name, **changes):
    return clone(METHODS[name]).set_params(**changes)


def _table():
    """Whole numbers from 0 to 255, so that uint8 and float32 hold them exactly."""
    rng = np.random.default_rng(0)
    first, second = np.tile([[0, 0, 1, 1, 0, 1], [0, 1, 0, 1, 0, 1]], 8)
    X = rng.integers(0, 120, (48, 10))
    X[:, 2], X[:, 6] = X[:, 2] // 3 + 200 * first, X[:, 6] // 2 + 180 * second
    Y = np.column_stack([first, second, first & second])
    return X.astype(float), Y, first + second


#: Only columns 2 and 6 say anything of the labels Y or of the classes.
X, Y, CLASSES = _table()
for _array in (X, Y, CLASSES):
    _array.flags.writeable = False


def target(name):
    return CLASSES if name in SINGLE_LABEL else Y


@functools.cache
def fitted(name):
    """The method fitted on the shared table. Do not change it."""
    return make(name).fit(X, target(name))
