import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from sklearn.datasets import load_diabetes

import jaxfs
from jaxfs.inputs.targets import as_classes, as_distributions, as_labels, as_matrix, target_kind

rng = np.random.default_rng(0)
AGES = rng.integers(18, 90, 5000)
QUANTITIES = {
    "ages": AGES,
    "ages of a few children and adults": rng.integers(0, 90, 60),
    "a dozen prices": rng.integers(100, 900, 12) * 1000,
    "counts": rng.geometric(0.01, 2000) - 1,
    "years": rng.integers(1950, 2020, 1000),
    "disease progression": load_diabetes().target,
    "fractions": np.tile([0.5, 1.5], 10),
}
CLASSES = {
    "signs": np.array([-1, 1, -1, 1]),
    "one row each": np.arange(10),
    "status codes": np.tile([200, 301, 302, 400, 403, 404, 500], 10),
    "letters": rng.integers(1, 27, 20_000),
    "faces": np.repeat(np.arange(200), 4),
    "a fold that lacks rare classes": np.repeat(np.delete(np.arange(60), [0, 1, 7, 30]), 5),
    "text": AGES.astype(str),
    "a text Series": pd.Series(AGES).astype(str),
    "a categorical Series": pd.Series(AGES, dtype="category"),
}


@pytest.mark.parametrize("name", QUANTITIES)
def test_quantities_are_one_column_of_values(name):
    y = QUANTITIES[name]
    for form in (y, y[:, None], y.astype(object), pd.Series(y)):
        assert target_kind(form) == "values"
        assert_array_equal(as_matrix(form), y[:, None])
    for read in (as_classes, as_labels, as_distributions):
        with pytest.raises(ValueError, match="If the numbers name classes, pass them as text"):
            read(y, "Method")


@pytest.mark.parametrize("name", CLASSES)
def test_classes_are_coded_in_sorted_order(name):
    y = CLASSES[name]
    codes = np.unique(np.asarray(y), return_inverse=True)[1]
    assert target_kind(y) == "classes"
    assert_array_equal(as_classes(y, "Method"), codes)
    assert_array_equal(as_matrix(y), np.eye(codes.max() + 1)[codes])


@pytest.mark.parametrize("name", ["audiology", "letter", "arrhythmia"])
def test_benchmarks_with_many_classes_keep_them_in_any_fold(benchmark_set, name):
    codes = as_classes(benchmark_set(name).Y, name)
    assert {target_kind(codes[start::2]) for start in (0, 1)} == {"classes"}


def test_rmlfs_regresses_on_whole_numbers():
    X = np.random.default_rng(0).normal(size=(48, 10))
    prices = np.round(5000 + 900 * X[:, 6] - 500 * X[:, 2]).astype(int)
    selector = jaxfs.RMLFS(alpha=0, beta=0).fit(X, prices)
    assert selector.coef_.shape == (1, 10)
    assert list(selector.order_[:2]) == [6, 2]


@pytest.mark.parametrize(
    ("y", "kind"),
    [
        (None, "none"),
        ([[0, 1], [1, 1]], "labels"),
        ([[0], [1]], "labels"),
        (sp.csr_array([[0, 1], [1, 0]]), "labels"),
        ([[0.33, 0.66], [0.5, 0.5]], "distributions"),
        ([[3, 1], [0, 2]], "values"),
        ([[1], [2]], "classes"),
    ],
)
def test_kinds(y, kind):
    assert target_kind(y) == kind


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["a", np.nan, "b"], "NaN in column 0, row 1"),
        (["a", None, "b"], "NaN in column 0, row 1"),
        (pd.Series([1, None], dtype="Int64"), "NaN in column 0, row 1"),
        (np.ma.masked_equal([1, -9, 2], -9), "NaN in column 0, row 1"),
        (pd.DataFrame({"a": [0, 1], "b": ["1", "maybe"]}), "'maybe' in column 'b', row 1"),
        (pd.Series([["a", "b"], ["a"]]), "MultiLabelBinarizer"),
        (np.array(["2020-01-01", "2021-01-01"], "datetime64[D]"), "real numbers or text"),
        (np.zeros((2, 2, 2)), r"shape \(2, 2, 2\)"),
    ],
)
def test_an_unusable_target_is_refused_with_the_cause(y, message):
    with pytest.raises(ValueError, match=message):
        as_matrix(y)
