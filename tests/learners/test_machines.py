import cvxpy as cp
import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.svm import SVC

from jaxfs.learners import BRSVM, PTSVM, machines
from jaxfs.learners.ptsvm import _fit_sigmoid, couple, draw_pairs

rng = np.random.default_rng(0)
X = rng.normal(size=(50, 3))[rng.integers(50, size=120)]  # with repeated rows
Y = (X[:, :2] + rng.normal(size=(120, 2)) > 0.5).astype(int)
D = np.exp(X) / np.exp(X).sum(axis=1, keepdims=True)


@pytest.mark.parametrize("gram_rows", [0, 5000])
@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_brsvm_minimises_the_hinge_loss_with_a_free_intercept(form, gram_rows, monkeypatch):
    monkeypatch.setattr(machines, "_GRAM_ROWS", gram_rows)
    model = BRSVM(C=0.3).fit(form(X + 5), Y)
    for label, y in enumerate(2 * Y.T - 1):
        w, b = cp.Variable(3), cp.Variable()
        loss = cp.sum_squares(w) / 2 + 0.3 * cp.sum(cp.pos(1 - cp.multiply(y, (X + 5) @ w + b)))
        best = cp.Problem(cp.Minimize(loss)).solve()
        w.value, b.value = model.coef_[label], model.intercept_[label]
        assert loss.value == pytest.approx(best, rel=1e-4)


def test_brsvm_predicts_a_constant_label():
    constant = np.tile([0, 1], (120, 1))
    np.testing.assert_array_equal(BRSVM().fit(X, constant).predict(X), constant)


def test_pairs_are_drawn_in_proportion_and_capped():
    rows, labels = draw_pairs(np.tile([[0.2, 0.8, 0]], (5000, 1)), None, 0)
    assert len(rows) == 15000
    np.testing.assert_allclose(np.bincount(labels) / 15000, [0.2, 0.8], atol=0.01)
    assert len(draw_pairs(D, 7, 0)[0]) == 7


def test_coupling_recovers_consistent_probabilities():
    i, j = np.triu_indices(3, 1)
    np.testing.assert_allclose(couple(D[:, i] / (D[:, i] + D[:, j]), 3), D)


def test_the_sigmoid_equals_scikit_learns():
    svm = SVC().fit(X, Y[:, 0])
    expected = CalibratedClassifierCV(FrozenEstimator(svm)).fit(X, Y[:, 0]).predict_proba(X)[:, 1]
    slope, offset = _fit_sigmoid(svm.decision_function(X), Y[:, 0] == 1)
    np.testing.assert_allclose(
        1 / (1 + np.exp(-slope * svm.decision_function(X) - offset)), expected, atol=1e-4
    )


@pytest.mark.skipif(
    not hasattr(SVC(), "probability"), reason="scikit-learn dropped LIBSVM's probabilities"
)
@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("gram_rows", [0, 5000])
def test_ptsvm_is_as_near_to_libsvm_as_libsvm_is_to_itself(gram_rows, monkeypatch):
    monkeypatch.setattr(machines, "_GRAM_ROWS", gram_rows)
    rows, labels = draw_pairs(D, None, 3)
    svms = (SVC(gamma=1 / 3, probability=True, random_state=seed) for seed in range(8))
    theirs = np.array([svm.fit(X[rows], labels).predict_proba(X) for svm in svms])
    ours = PTSVM(random_state=3).fit(X, D).predict(X)
    spread = np.abs(theirs - theirs.mean(axis=0)).mean(axis=(1, 2)).max()
    assert np.abs(ours - theirs.mean(axis=0)).mean() < 1.5 * spread < 0.03


def test_ptsvm_gives_unseen_labels_nothing():
    assert not PTSVM().fit(X, D * [1, 0, 1]).predict(X)[:, 1].any()
    np.testing.assert_array_equal(PTSVM().fit(X, D * [0, 1, 0]).predict(X[:1]), [[0, 1, 0]])
