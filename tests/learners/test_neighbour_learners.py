import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MinMaxScaler

from jaxfs.inputs import neighbours
from jaxfs.learners import AAkNN, BRkNN, MLkNN
from jaxfs.learners.nested import nested_neighbours
from tests.kernels.test_neighbours import KINDS, assert_same, awkward, by_sorting

X = awkward("bits", 80)
Y = (np.random.default_rng(1).random((80, 4)) < [0.3, 0.6, 0, 1]).astype(int)


def test_mlknn_equals_a_loop_over_its_formula():
    k, s, train, labels = 5, 0.5, X[:60], Y[:60]
    own, near = by_sorting(train, k)[0], by_sorting(train, k, X[60:])[0]
    expected = np.zeros((20, 4))
    for label, y in enumerate(labels.T):
        prior = (s + y.sum()) / (2 * s + 60)
        tallies = np.zeros((2, k + 1))
        for row in range(60):
            tallies[y[row], y[own[row]].sum()] += 1
        e0, e1 = (s + tallies) / (s * (k + 1) + tallies.sum(axis=1, keepdims=True))
        for row, j in enumerate(y[near].sum(axis=1)):
            expected[row, label] = prior * e1[j] / (prior * e1[j] + (1 - prior) * e0[j])
    model = MLkNN(k, s).fit(train, labels)
    np.testing.assert_allclose(model.predict_proba(X[60:]), expected)
    np.testing.assert_array_equal(model.predict(X[60:]), expected >= 0.5)


@pytest.mark.parametrize(
    ("scaled", "expected"),
    [
        (False, [0.12335992, 0.19148936, 0.61578505, 0.34694255, 0.5290538, 0.20838139]),
        (True, [0.06459344, 0.06067416, 0.83483905, 0.93309043, 0.68596509, 0.08606124]),
    ],
)
def test_mlknn_matches_zhangs_code_on_emotions(benchmark_set, scaled, expected):
    data = benchmark_set("emotions")
    scale = MinMaxScaler().fit(data.train.X).transform if scaled else np.asarray
    scores = MLkNN().fit(scale(data.train.X), data.train.Y).predict_proba(scale(data.test.X))
    np.testing.assert_allclose(scores[0], expected, atol=1e-8)


@pytest.mark.parametrize("y", [Y[:60], np.array(list("cab"))[np.arange(60) % 3]])
def test_brknn_equals_scikit_learn(y):
    X = awkward("normal", 80)
    ours, theirs = (m.fit(X[:60], y).predict(X[60:]) for m in (BRkNN(), KNeighborsClassifier(3)))
    np.testing.assert_array_equal(ours, theirs)


def test_aaknn_averages_four_neighbours():
    D = np.random.default_rng(0).dirichlet(np.ones(3), 60)
    expected = D[by_sorting(X[:60], 4, X[60:])[0]].mean(axis=1)
    np.testing.assert_allclose(AAkNN().fit(X[:60], D).predict(X[60:]), expected)


@pytest.mark.parametrize("form", [lambda Y: 2 * Y - 1, lambda Y: Y > 0, sp.csr_array])
def test_the_form_of_the_input_does_not_matter(form):
    expected = MLkNN(5).fit(X[:60], Y[:60]).predict(X[60:])
    model = MLkNN(5).fit(sp.csc_array(X[:60].astype(np.uint8)), form(Y[:60]))
    np.testing.assert_array_equal(model.predict(X[60:]), expected)


def test_four_rows_one_label_and_no_smoothing():
    model = MLkNN(s=0).fit(X[:4], [[0], [1], [1], [1]])
    assert model.k_ == 3
    assert np.isfinite(model.posterior_).all()


@pytest.mark.parametrize("kind", [*KINDS, "outlier"])
def test_nested_search_equals_a_stable_sort_of_each_subset(kind):
    X, sizes, start = awkward(kind, 500), [2, 3, 10, 12], kind == "outlier"
    found = nested_neighbours(X[:401], X[401:], sizes, 3, own=True)
    for size, indices in zip(sizes, found, strict=True):
        points, queries = X[:401, :size], X[401:, :size]
        expected = np.vstack([by_sorting(points, 3)[0], by_sorting(points, 3, queries)[0]])
        np.testing.assert_array_equal(indices[start:], expected[start:])


def test_similar_problems_share_one_compilation(compilations):
    X = awkward("normal", 200, 100)
    for n, sizes in [(130, [5, 10]), (131, range(5, 101, 5)), (150, [4, 9, 14])]:
        nested_neighbours(X[:n, : sizes[-1]], X[n:, : sizes[-1]], sizes, 2)
    assert len(compilations) == 1


@pytest.mark.parametrize("kind", ["bits", "unit rows", "offset"])
def test_sparse_points_are_searched_without_a_dense_copy(kind, monkeypatch):
    monkeypatch.setattr(neighbours, "_DENSE_CELLS", 0)
    monkeypatch.delattr(neighbours, "dense")
    X = np.hstack([awkward(kind, 300), np.zeros((300, 50))])
    assert_same(neighbours.find_neighbours(sp.csr_array(X), 5), by_sorting(X, 5))
    assert_same(neighbours.find_neighbours(sp.csr_array(X), 5, X[:9]), by_sorting(X, 5, X[:9]))
