"""Each paper's own design, run on small generated tables under its data sets' names."""

import functools
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

from jaxfs import Dataset
from jaxfs.studies.reproduction.papers import PAPERS
from jaxfs.studies.reproduction.running import run_design

N, N_TRAIN = 90, 60
NAMES = {"rmlfs": "arts", "umlfs": "image", "fssrs": "yeast_dtt", "eigenfs": "iris"}


def table(paper):
    """Columns 0 to 2 decide the target."""
    rng = np.random.default_rng(0)
    X = rng.random((N, 15 if paper == "umlfs" else 8))
    signal = X[:, :3] + 0.1 * rng.standard_normal((N, 3))
    Y = {"fssrs": softmax(2 * signal, axis=1), "eigenfs": signal.argmax(axis=1)}
    data = Dataset.from_arrays(X, Y.get(paper, (signal > 0.5).astype(float)), NAMES[paper])
    data.X[::7, 4] = np.nan
    return replace(data, n_train=N_TRAIN)


def tiny_design(paper):
    """One split, the last rows testing. MIFS keeps one setting, which saves a compilation."""
    design = PAPERS[paper].design("quick")

    def methods(data):
        return {
            name: replace(method, draws=1, grid={} if name == "MIFS" else method.grid)
            for name, method in design.methods(data).items()
        }

    return replace(design, datasets=(NAMES[paper],), methods=methods, cv=None)


@pytest.fixture(scope="session")
def tiny():
    """A function from a paper's name to its result, with the test rows scrambled if asked."""

    @functools.cache
    def run(paper, scrambled=False):
        data = table(paper)
        if scrambled:
            rng = np.random.default_rng(1)
            data.X[N_TRAIN:] = 50 * rng.standard_normal(data.X[N_TRAIN:].shape)
            data.Y[N_TRAIN:] = rng.permutation(data.Y)[N_TRAIN:]
        result = run_design(tiny_design(paper), lambda name: data, n_jobs=1, progress=False)
        return result.assign_attrs(paper=paper, effort="quick")

    return run


@pytest.fixture(scope="session")
def tiny_table():
    return table
