"""A problem that is too large is refused before anything of its size is allocated."""

import re
import tracemalloc
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest
import scipy.sparse as sp

from tests.contract.methods import METHODS, each, make


@pytest.fixture(autouse=True)
def a_machine_of_8_gb(monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=8e9))


def assert_refused(name, X, y, message):
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=message):
            make(name).fit(X, y)
        assert tracemalloc.get_traced_memory()[1] < 2e8
    finally:
        tracemalloc.stop()


@each(METHODS)
def test_one_row_or_feature_past_the_limit(name):
    limits = METHODS[name].limits
    for what, limit in [("rows", limits.rows), ("features", limits.features)]:
        shape = (limit + 1, 2) if what == "rows" else (2, limit + 1)
        message = f"takes up to {limit:,} {what}, but was given {limit + 1:,}"
        assert_refused(name, sp.coo_array(shape), [0, 1], message)


@each(METHODS)
def test_the_manual_states_the_limits(name):
    page = (Path(__file__).parents[2] / "docs" / "limits.md").read_text(encoding="utf-8")
    method, limits = type(METHODS[name]).__name__, METHODS[name].limits
    row = re.search(rf"^\|[^|]*`{method}`.*", page, re.MULTILINE)[0]
    assert f"| {limits.rows:,} | {limits.features:,} | {limits.labels:,} |" in row


@each(METHODS)
def test_bytes_that_would_not_fit_as_floats(name):
    X = np.broadcast_to(np.uint8(1), (400_000, 40_000))
    assert_refused(name, X, None, r"400,000 rows and 40,000 features needs about 128\.0 GB")


@each(["Fisher", "JMI", "SCLS", "InfFS", "TRCFS", "EigenFS", "UMLFS", "RFS", "MDFS", "SAIIS"])
def test_a_sparse_matrix_that_the_method_would_make_dense(name):
    assert_refused(name, sp.eye_array(40_000), np.arange(40_000) % 2, r"40,000.* needs about .* GB")


@each(["EigenFS", "UMLFS", "InfFS.unsupervised"])
def test_a_matrix_over_pairs_of_features(name):
    X = np.random.default_rng(0).random((4, 40_000))
    assert_refused(name, X, [0, 1, 0, 1], r"40,000 features needs about [\d.]+ GB")


def test_weights_for_many_features_and_labels():
    X, Y = sp.csr_array(np.random.default_rng(0).random((2, 200_000))), np.eye(2, 5000)
    assert_refused("RMLFS", X, Y, "200,000 features and 5,000 labels needs about 160.0 GB")


@each(["RMLFS", "Fisher"])
def test_text_with_thousands_of_categories(name):
    rows = np.arange(100_000)
    for count, message in [
        (20_000, "Column 'town' takes up to 10,000 categories, but was given 20,000"),
        (9000, "9,000 columns of 100,000 rows, one for each category of text, needs about 14.4"),
    ]:
        assert_refused(name, pd.DataFrame({"town": (rows % count).astype(str)}), rows % 2, message)


@each(["RMLFS", "FSSRS", "MLkNN"])
def test_an_identifier_as_the_target(name):
    rows = np.arange(50_000)
    assert_refused(name, rows[:, None], rows.astype(str), "50,000 classes in 50,000 rows needs")


def test_too_many_labels():
    assert_refused("PTSVM", np.eye(2), np.eye(2, 1001), "up to 1,000 labels, but was given 1,001")


@each(["FSSRS", "Random"])
def test_a_method_that_keeps_a_matrix_sparse_takes_one_too_large_to_be_dense(name, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=5e7))
    y = np.arange(2000) % 2
    X = sp.hstack([sp.eye_array(2000), sp.csr_array(y[:, None])])
    with pytest.raises(ValueError, match="Making a sparse 2,000 × 2,001 matrix dense"):
        make("Fisher").fit(X, y)
    assert len(make(name).fit(X, y).order_) == 2001
