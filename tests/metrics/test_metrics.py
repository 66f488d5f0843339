import math

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial import distance
from scipy.stats import entropy
from sklearn import metrics as reference

from jaxfs import metrics
from jaxfs.metrics import ranking

BITS = arrays(int, (6, 4), elements=st.integers(0, 1), fill=st.nothing())


def by_loop(truth, scores):
    values = {"ranking_loss": [], "one_error": [], "coverage": [], "average_precision": []}
    for y, g in zip(truth, scores, strict=True):
        order = sorted(range(len(y)), key=lambda label, g=g: (-g[label], -label))
        rank = {label: place + 1 for place, label in enumerate(order)}
        P, N = np.flatnonzero(y), np.flatnonzero(1 - y)
        values["coverage"].append(max((rank[p] - 1 for p in P), default=0))
        if len(P) and len(N):
            values["ranking_loss"].append(np.mean([g[p] <= g[n] for p in P for n in N]))
            values["one_error"].append(all(g[p] < max(g) for p in P))
            precisions = [sum(rank[other] <= rank[p] for other in P) / rank[p] for p in P]
            values["average_precision"].append(np.mean(precisions))
    return {name: np.mean(each) if each else math.nan for name, each in values.items()}


@given(BITS, arrays(float, (6, 4), elements=st.sampled_from([0, 0.5, 1]), fill=st.nothing()))
def test_ranking_metrics_equal_a_loop_despite_ties(truth, scores):
    for name, expected in by_loop(truth, scores).items():
        assert getattr(metrics, name)(truth, scores) == pytest.approx(expected, nan_ok=True)


def test_ranking_metrics_equal_scikit_learns_without_ties(monkeypatch):
    monkeypatch.setattr(ranking, "_CELLS", 100)
    rng = np.random.default_rng(0)
    truth, scores = (
        rng.permuted(np.arange(7) <= rng.integers(6, size=(50, 1)), axis=1),
        rng.random((50, 7)),
    )
    assert metrics.coverage(truth, scores) == pytest.approx(
        reference.coverage_error(truth, scores) - 1
    )
    assert metrics.ranking_loss(truth, scores) == pytest.approx(
        reference.label_ranking_loss(truth, scores)
    )
    assert metrics.average_precision(truth, scores) == pytest.approx(
        reference.label_ranking_average_precision_score(truth, scores)
    )


@pytest.mark.parametrize("order", [[0, 1, 2], [2, 0, 1], [1, 2, 0]])
def test_the_order_of_the_labels_does_not_matter(order):
    truth, scores = np.array([[1, 0, 0]])[:, order], np.array([[0.2, 0.9, 0.5]])[:, order]
    assert metrics.average_precision(truth, scores) == pytest.approx(1 / 3)
    assert metrics.coverage(truth, scores) == 2


def test_rows_without_labels_leave_only_coverage():
    assert math.isnan(metrics.one_error([[0, 0]], [[0.1, 0.2]]))
    assert metrics.coverage([[0, 0]], [[0.1, 0.2]]) == 0


@given(BITS, BITS)
def test_set_metrics_equal_scikit_learns(truth, prediction):
    assert metrics.hamming_loss(truth, prediction) == reference.hamming_loss(truth, prediction)
    for a, b in [(truth, prediction), (truth.sum(1).astype(str), prediction.sum(1).astype(str))]:
        for ours, theirs, average in [
            (metrics.micro_f1, reference.f1_score, "micro"),
            (metrics.macro_f1, reference.f1_score, "macro"),
            (metrics.macro_precision, reference.precision_score, "macro"),
        ]:
            assert ours(a, b) == pytest.approx(theirs(a, b, average=average, zero_division=0))
        assert metrics.error_rate(a, b) == pytest.approx(reference.zero_one_loss(a, b))


def test_labels_may_be_signs_or_sparse():
    assert metrics.hamming_loss([[-1, 1], [1, 1]], sp.csr_array([[0, 1], [0, 1]])) == 0.25


def test_distribution_measures_equal_their_definitions():
    D, P = np.random.default_rng(0).dirichlet(np.ones(5), size=(2, 20))
    formulas = {
        "chebyshev": distance.chebyshev,
        "clark": lambda d, p: math.hypot(*(d - p) / (d + p)),
        "canberra": distance.canberra,
        "kullback_leibler": entropy,
        "cosine": lambda d, p: 1 - distance.cosine(d, p),
        "intersection": lambda d, p: 1 - distance.cityblock(d, p) / 2,
    }
    expected = {
        name: np.mean(list(map(formula, D, P, strict=True))) for name, formula in formulas.items()
    }
    assert metrics.measure("distributions", D, P) == pytest.approx(expected)


def test_zeros_in_a_distribution():
    truth = [0, 0.5, 0.5]
    assert metrics.kullback_leibler(truth, [0.25, 0.25, 0.5]) == pytest.approx(math.log(2) / 2)
    assert metrics.clark(truth, truth) == metrics.canberra(truth, truth) == 0
    assert math.isfinite(metrics.kullback_leibler(truth, [1, 0, 0]))


@pytest.mark.parametrize("kind", metrics.METRICS)
def test_the_table_says_which_way_is_better(kind):
    truth, wrong = (
        (np.arange(3), np.arange(3)[::-1]) if kind == "classes" else (np.eye(3), np.eye(3)[::-1])
    )
    good, bad = (metrics.measure(kind, truth, guess, guess) for guess in (truth, wrong))
    assert all((good[name] > bad[name]) == metrics.HIGHER_IS_BETTER[name] for name in good)


@pytest.mark.parametrize(
    ("metric", "prediction", "message"),
    [
        (metrics.hamming_loss, [[1], [0]], "one shape"),
        (metrics.micro_f1, [[0.3, 0.9]], "not scores"),
        (metrics.coverage, [[0.3, np.nan]], "NaN in column 1, row 0"),
    ],
)
def test_mistakes_are_named(metric, prediction, message):
    with pytest.raises(ValueError, match=message):
        metric([[0, 1]], prediction)
