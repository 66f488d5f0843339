"""Selectors and learners as scikit-learn estimators."""

import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jax
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils.estimator_checks import check_estimator
from threadpoolctl import threadpool_info, threadpool_limits

from jaxfs.kernels.threads import one_blas_thread
from tests.contract.methods import (
    CLASSES,
    LEARNERS,
    METHODS,
    SELECTORS,
    X,
    each,
    each_affordable,
    fitted,
    make,
    target,
)


def output(method):
    return method.scores_ if hasattr(method, "scores_") else method.predict(X)


@each_affordable(METHODS, "EigenFS")
@pytest.mark.filterwarnings("ignore")
def test_check_estimator(name):
    results = check_estimator(make(name), on_fail=None)
    assert len(results) > 40
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


@each(METHODS)
def test_a_clone_is_unfitted_and_fits_alike(name):
    copy = clone(fitted(name))
    assert not [attribute for attribute in vars(copy) if attribute.endswith("_")]
    assert repr(copy) == repr(METHODS[name])
    assert_array_equal(output(copy.fit(X, target(name))), output(fitted(name)))


@each(METHODS)
def test_nothing_fitted_is_a_jax_array(name):
    # Outside enable_x64 such an array would be unpickled as float32.
    results = {key: value for key, value in vars(fitted(name)).items() if key.endswith("_")}
    assert not [leaf for leaf in jax.tree.leaves(results) if isinstance(leaf, jax.Array)]
    assert not jax.config.jax_enable_x64


@each(SELECTORS)
def test_names_are_kept_and_set_output_is_honoured(name):
    table = pd.DataFrame(X, index=np.arange(48) + 100, columns=list("abcdefghij"))
    selector = make(name).set_output(transform="pandas")
    reduced = selector.fit_transform(table, target(name))
    pd.testing.assert_frame_equal(reduced, table.loc[:, fitted(name).get_support()])
    assert list(selector.get_feature_names_out()) == list(reduced.columns)
    with pytest.raises(ValueError, match="feature names should match"):
        selector.transform(table.iloc[:, ::-1])


@each(LEARNERS)
def test_a_learner_notices_columns_in_another_order(name):
    table = pd.DataFrame(X, columns=list("abcdefghij"))
    with pytest.raises(ValueError, match="feature names should match"):
        make(name).fit(table, target(name)).predict(table.iloc[:, ::-1])


@each(METHODS)
def test_two_threads_fit_at_once(name):
    together = threading.Barrier(2)

    def fit(features):
        together.wait()
        return output(make(name).fit(features, target(name)))

    alone = output(make(name).fit(X[:, ::-1], target(name)))
    with ThreadPoolExecutor(2) as pool:
        forwards, backwards = pool.map(fit, [X, X[:, ::-1]])
    assert_array_equal(forwards, output(fitted(name)))
    assert_array_equal(backwards, alone)


def test_overlapping_fits_leave_blas_its_threads():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    second_in, first_out = threading.Event(), threading.Event()

    def come_second_and_leave_last():
        with one_blas_thread():
            second_in.set()
            first_out.wait()

    with threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as pool:
        before = threads()
        with one_blas_thread():
            second = pool.submit(come_second_and_leave_last)
            second_in.wait()
            during = threads()
        first_out.set()
        second.result()
        assert 1 in during
        assert threads() == before


def test_a_grid_search_in_two_processes_agrees_with_one_in_this():
    """The selectors that compile least, and RMLFS: each worker compiles for itself."""
    pipeline = Pipeline([("select", make("Fisher")), ("learn", make("BRkNN"))])
    grid = [
        {"select": [make("RMLFS")], "select__gamma": [0.1, 0.5]},
        {"select": [make(name) for name in ("FSSRS", "MRMR", "TraceRatio", "Random")]},
        {"learn": [make(name) for name in LEARNERS]},
    ]
    twice, halves = np.tile(np.arange(48), 2), [(np.arange(48), np.arange(48, 96))]
    here, there = (
        GridSearchCV(pipeline, grid, cv=halves, n_jobs=n_jobs, error_score="raise").fit(
            X[twice] / 255, CLASSES[twice]
        )
        for n_jobs in (None, 2)
    )
    assert_allclose(there.cv_results_["mean_test_score"], here.cv_results_["mean_test_score"])
    assert there.best_score_ == 1
    assert list(there.best_estimator_["select"].get_support(indices=True)) == [2, 6]


@each(SELECTORS)
def test_a_selector_feeds_a_learner_in_a_pipeline(name):
    pipeline = Pipeline([("select", make(name)), ("learn", make("BRkNN"))]).fit(X, target(name))
    reduced = fitted(name).transform(X)
    expected = make("BRkNN").fit(reduced, target(name)).predict(reduced)
    assert_array_equal(pipeline.predict(X), expected)


TWINS = np.where(np.arange(10) == 8, X[:, [2]], np.where(np.arange(10) == 9, X[:, [0]], X))
#: One of each family, since a fresh process compiles everything again.
REFITTED = ("RMLFS", "FSSRS", "EigenFS", "JMI", "Fisher", "InfFS", "OSFS", "TRCFS", "Random")


def in_a_fresh_process():
    """Read fitted methods from standard input, and write what they give to standard output."""
    methods = pickle.load(sys.stdin.buffer)
    outputs = {name: output(method) for name, method in methods.items()}
    orders = {name: clone(methods[name]).fit(TWINS, target(name)).order_ for name in REFITTED}
    pickle.dump((outputs, orders), sys.stdout.buffer)


def test_a_fresh_process_has_the_same_values_and_the_same_order_of_twins():
    code = "from tests.contract.test_scikit_learn import in_a_fresh_process as run; run()"
    reply = subprocess.run(
        [sys.executable, "-c", code],
        input=pickle.dumps({name: fitted(name) for name in METHODS}),
        stdout=subprocess.PIPE,
        cwd=Path(__file__).parents[2],
        env=os.environ | {"PYTHONHASHSEED": "random"},
        check=True,
    )
    outputs, orders = pickle.loads(reply.stdout)
    for name in METHODS:
        assert_array_equal(outputs[name], output(fitted(name)), name, strict=True)
    for name in REFITTED:
        assert_array_equal(orders[name], make(name).fit(TWINS, target(name)).order_, name)


@each(SELECTORS)
def test_of_two_identical_columns_the_lower_comes_first(name):
    ranks = make(name).fit(TWINS, target(name)).ranking_
    assert ranks[2] < ranks[8]
    assert ranks[0] < ranks[9]
