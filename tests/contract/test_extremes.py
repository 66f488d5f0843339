"""Tables that are tiny, very tall, or in other units."""

import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_wine

from tests.contract.methods import SELECTORS, X, Y, each, each_affordable, make, target

UNITS = [lambda x: 1000 * x, np.negative, lambda x: x + 1e4]


def assert_ignores_units(name, features, labels):
    expected = make(name).fit(features, labels).get_support()
    for change in UNITS:
        for columns in (slice(0, None, 2), slice(1, None, 2)):
            changed = np.array(features)
            changed[:, columns] = change(changed[:, columns])
            assert_array_equal(make(name).fit(changed, labels).get_support(), expected)


@each(["RMLFS", "FSSRS", "EigenFS"])
def test_units_do_not_matter_on_wine(name):
    assert_ignores_units(name, *load_wine(return_X_y=True))


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("RMLFS", "flags"),
        ("FSSRS", "flags"),
        ("FSSRS", "emotions"),
        ("FSSRS", "yeast_dtt"),
        ("EigenFS", "zoo"),
    ],
)
def test_units_do_not_matter_on_benchmarks_with_ties(benchmark_set, name, data):
    assert_ignores_units(name, benchmark_set(data).X, benchmark_set(data).Y)


@each_affordable([name for name in SELECTORS if name != "LRFS"], "RMLFS", "EigenFS")
def test_four_rows_of_one_feature_and_one_label(name):
    selector = make(name).fit(np.column_stack([np.ones(4), X[:4, 2]]), Y[:4, :1])
    assert list(selector.order_) == [1, 0]
    assert np.isfinite(selector.scores_).all()


def test_lrfs_names_a_method_for_one_label():
    with pytest.raises(ValueError, match="MRMR takes one label"):
        make("LRFS").fit(X, Y[:, :1])


@each_affordable(SELECTORS, "RMLFS", "EigenFS")
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_sixty_thousand_rows_need_no_matrix_over_pairs_of_rows(name):
    """One would take 3.6 GB even as bytes, and raise the process's peak by most of that."""
    resource = pytest.importorskip("resource")
    unit = 1 if sys.platform == "darwin" else 1024
    rows = np.arange(60_000) % 48
    features = X[rows] + np.random.default_rng(0).normal(size=(60_000, 10))
    selector = make(name, max_iter=3) if hasattr(SELECTORS[name], "max_iter") else make(name)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    selector.fit(features, target(name)[rows])
    assert (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * unit < 1e9
    assert np.isfinite(selector.scores_).all()
