from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.preprocessing import minmax_scale, scale

from jaxfs.baselines import TRCFS, Fisher, InfFS, Random, TraceRatio
from tests.baselines.literal import H, mutual


def literal_scatter(X, y):
    groups = [X[y == c] for c in np.unique(y)]
    between = sum(len(g) * (g.mean(axis=0) - X.mean(axis=0)) ** 2 for g in groups)
    return between, sum(len(g) * g.var(axis=0) for g in groups)


def test_fisher_matches_scikit_feature_on_digits():
    fisher = Fisher().fit(*load_digits(return_X_y=True))
    order = [33, 26, 42, 34, 28, 21, 43, 36, 10, 20]
    scores = [1.57530166, 1.47616032, 1.3536261, 1.28112882, 1.19233374]
    scores += [1.1796175, 1.12075917, 1.11194863, 1.03312893, 1.01953979]
    assert_array_equal(fisher.order_[:10], order)
    assert_allclose(fisher.scores_[order], scores, atol=1e-8)


def test_fisher_gives_exact_ties_to_the_lower_index():
    X, y = load_wine(return_X_y=True)
    multiples = X[:, :1] * np.linspace(0.1, 7, 12)
    assert_array_equal(Fisher().fit(multiples, y).order_, range(12))


@pytest.mark.parametrize("method", [Fisher, TraceRatio])
def test_a_perfect_separator_ranks_first(method):
    X, y = load_wine(return_X_y=True)
    selector = method(1).fit(np.column_stack([X, 0.1 * y]), y)
    assert selector.order_[0] == 13
    assert np.isfinite(selector.scores_).all()


@pytest.mark.parametrize("size", [1, 3, 6, 13])
def test_trace_ratio_finds_the_best_of_all_subsets(size):
    X, y = load_wine(return_X_y=True)
    b, w = literal_scatter(X, y)
    ratios = {s: b[list(s)].sum() / w[list(s)].sum() for s in combinations(range(13), size)}
    best = max(ratios, key=ratios.get)
    selector = TraceRatio(size).fit(X, y)
    assert tuple(selector.get_support(indices=True)) == best
    assert selector.ratio_ == pytest.approx(ratios[best])


def test_trcfs_is_fisher_on_fully_labelled_classes():
    X, y = load_wine(return_X_y=True)
    assert_allclose(TRCFS().fit(X + 1e4, y).scores_, Fisher().fit(X, y).scores_, rtol=1e-9)
    assert_allclose(TRCFS().fit(X, y[:, None] == 1).scores_, Fisher().fit(X, y == 1).scores_)


def literal_trcfs(X, Y):
    n = len(X)
    squares = cdist(X, X, "sqeuclidean") + np.diag(np.full(n, np.inf))
    S = np.where(squares <= np.sort(squares)[:, [4]], np.exp(-squares), 0)
    S = np.maximum(S, S.T)
    carry = np.diag(np.where(Y.any(axis=1), 0, 0.99))
    Y = Y / np.maximum(Y.sum(axis=1, keepdims=True), 1)
    F = np.linalg.solve(np.eye(n) - carry @ (S / S.sum(axis=1)[:, None]), (np.eye(n) - carry) @ Y)
    a = F.sum(axis=1)
    for x in X.T:
        x = (x - x.mean()) / np.linalg.norm(x - x.mean())
        total = a @ x**2 - (a @ x) ** 2 / a.sum()
        within = a @ x**2 - sum((f @ x) ** 2 / f.sum() for f in F.T if f.any())
        yield (total - within) / (within + 1e-12)


def test_trcfs_follows_its_formula_on_partly_labelled_data():
    X, y = load_wine(return_X_y=True)
    X, hidden = minmax_scale(X), np.arange(len(y)) % 5 > 0
    Y = np.eye(3)[y] * ~hidden[:, None]
    scores = TRCFS().fit(X, np.where(hidden, np.nan, y)).scores_
    assert_allclose(scores, list(literal_trcfs(X, Y)), rtol=1e-9)
    Y[::15, 0], Y[:, 2] = 1, 0
    assert_allclose(TRCFS().fit(X, Y).scores_, list(literal_trcfs(X, Y)), rtol=1e-9)


def test_trcfs_leaves_out_unlabelled_rows_whose_edges_underflow():
    X, y = load_wine(return_X_y=True)
    hidden = np.arange(len(y)) % 2 > 0
    scores = TRCFS().fit(1e3 * X, np.where(hidden, np.nan, y)).scores_
    assert_allclose(scores, Fisher().fit(X[~hidden], y[~hidden]).scores_, rtol=1e-9)


def test_unsupervised_inffs_matches_its_authors_code():
    X, y = load_breast_cancer(return_X_y=True)
    order = [23, 3, 11, 18, 14, 21, 1, 28, 9, 8]
    scores = [1.0460356, 1.03538738, 1.02645407, 1.02599024, 1.02512157]
    scores += [1.02389273, 1.02386575, 1.02326671, 1.02263175, 1.02209688]
    for selector in InfFS().fit(X), InfFS(supervised=False).fit(X, y):
        assert_array_equal(selector.order_[:10], order)
        assert_allclose(selector.scores_[order], scores, atol=1e-8)


def path_scores(G):
    largest, epsilon = G.sum(axis=1).max(), 5e-6 * len(G)
    r = (1 - epsilon) / (largest * (largest + epsilon))
    return np.linalg.inv(np.eye(len(G)) - r * G).sum(axis=1)


def larger_spread(X):
    E = np.maximum.outer(X.std(axis=0), X.std(axis=0))
    return (E - E.min()) / np.ptp(E)


def test_unsupervised_inffs_follows_its_formula_on_tied_values():
    X = load_digits().data[:200, 18:23]
    G = 0.3 * larger_spread(X) + 0.7 * (1 - np.abs(spearmanr(X).statistic))
    assert_allclose(InfFS(alpha=0.3).fit(X).scores_, path_scores(G), rtol=1e-12)


@pytest.mark.parametrize(("load", "n_bins"), [(load_breast_cancer, 20), (load_wine, 17)])
def test_supervised_inffs_follows_its_formula(load, n_bins):
    X, y = load(return_X_y=True)
    if y.max() == 1:
        a, b = X[y == 0], X[y == 1]
        h = (a.mean(axis=0) - b.mean(axis=0)) ** 2 / (a.var(axis=0, ddof=1) + b.var(axis=0, ddof=1))
    else:
        h = np.divide(*literal_scatter(X, y))
    codes = np.minimum(np.floor((X - X.min(axis=0)) / np.ptp(X, axis=0) * n_bins), n_bins - 1)
    m = minmax_scale([2 * mutual(f, y) / (H(f) + H(y)) for f in codes.T])
    h, E = minmax_scale(h)[:, None], larger_spread(X)
    G = (0.5 * (m + h) + 0.3 * (m + E) + 0.2 * (E + h)) / 2
    assert_allclose(InfFS(weights=(0.5, 0.3, 0.2)).fit(X, y).scores_, path_scores(G), rtol=1e-12)


def test_inffs_does_not_rank_by_the_rounding_in_standardised_data():
    X = scale(load_wine().data)
    assert_array_equal(InfFS(alpha=1).fit(X).scores_, 1)


def test_inffs_prefers_the_distinct_feature_when_all_are_alike():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 1)) + rng.normal(size=(200, 3)) * [0.05, 0.05, 0.3]
    assert InfFS(alpha=0).fit(X).order_[0] == 2


def test_random_is_seeded_and_uniform():
    X = np.random.default_rng(0).random((5, 4))
    firsts = [Random(random_state=seed).fit(X).order_[0] for seed in range(400)]
    assert_allclose(np.bincount(firsts), 100, atol=30)
    assert_array_equal(Random().fit(X).scores_, Random().fit(X).scores_)


@pytest.mark.parametrize(
    ("selector", "y", "message"),
    [
        (Fisher(), [1, 1, 1], "only one class"),
        (TRCFS(), np.zeros((3, 2)), "only one class"),
        (TRCFS(), None, "requires y"),
        (TRCFS(sigma=0), [0, 1, 1], "sigma"),
        (InfFS(supervised=True), None, "requires y"),
        (InfFS(alpha=2), None, "alpha must be a number from 0 to 1"),
        (InfFS(weights=0.5), None, "three numbers"),
    ],
)
def test_bad_input_is_named(selector, y, message):
    with pytest.raises(ValueError, match=message):
        selector.fit(np.eye(3), y)
