import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.metrics import mutual_info_score

from jaxfs.baselines import OSFS, FastOSFS, osfs_search


def problem(seed, n=400, d=14):
    """Noisy mixtures of a few causes of the class, so that arrivals displace members."""
    rng = np.random.default_rng(seed)
    causes = rng.uniform(-1, 1, (n, 5))
    y = causes.sum(axis=1) + 0.3 * rng.normal(size=n) > 0
    X = causes @ (rng.random((5, d)) < 0.35) + rng.uniform(0.05, 0.6, d) * rng.normal(size=(n, d))
    coarse = rng.random(d) < 0.3
    return np.where(coarse, X > 0, X), y.astype(int)


def fisher_z(X, y, f, Z):
    P = np.linalg.inv(np.corrcoef([X[:, f], y, *X[:, Z].T]))
    r = -P[0, 1] / np.sqrt(P[0, 0] * P[1, 1])
    return 2 * stats.norm.sf(np.sqrt(len(y) - len(Z) - 3) * abs(np.arctanh(r)))


def g2(codes, y, f, Z):
    levels = [len(set(each)) for each in (codes[:, f], y, *codes[:, Z].T)]
    freedom = max(1, (levels[0] - 1) * (levels[1] - 1) * np.prod(levels[2:]))
    if len(y) < 5 * freedom:
        return 1
    strata = codes[:, Z] @ 100.0 ** np.arange(len(Z))
    statistic = 0
    for stratum in np.unique(strata):
        rows = strata == stratum
        table = stats.contingency.crosstab(codes[rows, f], y[rows]).count
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / rows.sum()
        statistic += 2 * (table * np.log(np.maximum(table, 1) / expected)).sum()
    return stats.chi2.sf(statistic, freedom)


def binned(X):
    return np.minimum((X - X.min(axis=0)) / np.ptp(X, axis=0) * 3, 2).astype(int)


def literal(X, y, p_value, fast, alpha=0.05, depth=3):
    """The members after each arrival."""

    def separated(f, members, needed=None):
        others = [each for each in members if each != f]
        subsets = (Z for size in range(depth) for Z in itertools.combinations(others, size + 1))
        return any(p_value(X, y, f, list(Z)) >= alpha for Z in subsets if needed in (None, *Z))

    members = []
    for f in range(X.shape[1]):
        if p_value(X, y, f, []) < alpha and not (fast and separated(f, members)):
            members.append(f)
            for member in members[:-1] if fast else members[:]:
                if separated(member, members, f if fast else None):
                    members.remove(member)
        yield members[:]


@pytest.mark.parametrize(
    ("method", "test", "expected"),
    [
        (OSFS, "fisher_z", [21, 22, 27]),
        (FastOSFS, "fisher_z", [20, 21, 23, 27]),
        (OSFS, "g2", [22, 27]),
        (FastOSFS, "g2", [7, 20, 21]),
    ],
)
def test_the_authors_library_on_breast_cancer(method, test, expected):
    selector = method(test=test).fit(*load_breast_cancer(return_X_y=True))
    assert selector.get_support(indices=True).tolist() == expected
    assert (np.diff(selector.scores_[selector.order_]) <= 0).all()


@pytest.mark.parametrize("method", [OSFS, FastOSFS])
@pytest.mark.parametrize("test", ["fisher_z", "g2"])
@pytest.mark.parametrize("n", [90, 400])  # few rows take another route through the search
@given(st.integers(0, 10**6), st.integers(1, 6), st.sampled_from([0.05, 0.3]), st.integers(1, 4))
def test_fit_and_every_prefix_of_a_stream_match_a_literal_loop(
    method, test, n, seed, width, alpha, depth
):
    X, y = problem(seed, n)
    data, p_value = (binned(X), g2) if test == "g2" else (X, fisher_z)
    expected = list(literal(data, y, p_value, method is FastOSFS, alpha, depth))
    selector = method(alpha, test, max_conditions=depth)
    assert selector.fit(X, y).get_support(indices=True).tolist() == expected[-1]
    stream = selector.stream(y)
    for start in range(0, X.shape[1], width):
        stream.push(X[:, start : start + width].squeeze())
        assert stream.selected.tolist() == expected[stream.n_seen - 1]


def test_more_than_two_classes_get_g2_whatever_their_names():
    X, y = load_wine(return_X_y=True)
    selector = OSFS().fit(X, np.array(["b", "c", "a"])[y])
    assert selector.get_support(indices=True).tolist() == [*literal(binned(X), y, g2, False)][-1]
    share = [mutual_info_score(each, y) / mutual_info_score(y, y) for each in binned(X).T]
    np.testing.assert_allclose(selector.scores_ - selector.get_support(), share, atol=1e-9)


def test_categories_are_not_binned():
    rng = np.random.default_rng(0)
    category = rng.integers(0, 12, 600)
    X, y = np.column_stack([rng.normal(size=600), category]), category % 2
    assert OSFS(1e-3, "g2").fit(X, y).n_selected_ == 0
    selector = OSFS(1e-3, "g2").fit(X, y, categorical=np.array([False, True]))
    assert selector.get_support().tolist() == [False, True]


@pytest.mark.parametrize("method", [OSFS, FastOSFS])
@pytest.mark.parametrize("test", ["fisher_z", "g2"])
def test_constants_copies_and_centring_change_nothing(method, test):
    X, y = problem(1)
    kept = method(test=test).fit(X, y).get_support(indices=True)
    X = np.column_stack([np.full(len(y), 0.1), X - X.mean(axis=0), 2 * X[:, kept] + 1e6])
    selector = method(test=test)
    stream = selector.stream(y)
    stream.push(X)
    np.testing.assert_array_equal(stream.selected, kept + 1)
    np.testing.assert_array_equal(selector.fit(X, y).get_support(indices=True), kept + 1)
    assert selector.order_[-1] == 0


def test_a_feature_that_is_the_class_stands_alone():
    X, y = problem(2)
    X[:, 6] = y
    assert OSFS().fit(X, y).get_support(indices=True).tolist() == [6]


def test_three_rows_show_no_dependence():
    assert OSFS().fit([[0, 1], [1, 5], [1, 2]], [0, 1, 1]).n_selected_ == 0


@pytest.mark.parametrize("bad", [{"alpha": 2}, {"test": "z"}, {"max_conditions": 0}])
def test_bad_parameters_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        OSFS(**bad).fit(*problem(0))


@pytest.mark.parametrize("test", ["fisher_z", "g2"])
def test_bad_data_is_named(test):
    with pytest.raises(ValueError, match="one class"):
        OSFS(test=test).stream(np.zeros(5))
    with pytest.raises(ValueError, match="NaN in column 0, row 2"):
        OSFS(test=test).stream([0, 1, 0, 1]).push([1, 2, np.nan, 3])


def test_a_search_that_cannot_fit_in_memory_is_refused():
    with pytest.raises(ValueError, match=r"max_conditions.* GB"):
        osfs_search._subsets(100, 1, 20)
