from functools import cache
from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits

from jaxfs.baselines import (
    CMIM,
    D2F,
    FIMF,
    GMM,
    JMI,
    LRFS,
    MDMR,
    MIM,
    MRMR,
    PMU,
    SCLS,
    SSFS,
    InformationSelector,
)
from tests.baselines.literal import H, conditional, interaction, mutual

# fmt: off
EMOTIONS = {
    PMU: ([3, 22, 54, 17, 28, 5, 30, 55, 25, 21],  # Lee's MATLAB
          [0.36805406, 0.44360046, 0.54179742, 0.74925524, 0.86226929,
           0.98401208, 1.06929253, 1.2292326, 1.31785446, 1.33197733]),
    FIMF: ([3, 22, 4, 17, 26, 24, 23, 46, 2, 1],  # Lee's MATLAB
           [0.36805406, 0.35969794, 0.35229829, 0.3246714, 0.31970361,
            0.31126603, 0.30929835, 0.30007906, 0.27680332, 0.27532991]),
    D2F: ([4, 57, 23, 55, 17, 25, 5, 28, 7, 21],  # PyIT-MLFS
          [0.81879491, 0.38216393, 0.48824878, 0.58785091, 0.7352613,
           0.90254982, 0.96396856, 1.18091935, 1.14833623, 1.23470708]),
    SCLS: ([4, 3, 39, 0, 57, 46, 17, 71, 52, 53],  # PyIT-MLFS
           [0.81879491, 0.56165425, 0.43193673, 0.36845534, 0.35496451,
            0.28049567, 0.20342145, 0.183546, 0.16570516, 0.13697745]),
    LRFS: ([4, 3, 1, 46, 0, 39, 41, 60, 17, 57],  # PyIT-MLFS
           [3.16098131, 2.44081988, 2.10663782, 1.98685432, 1.8210129,
            1.81715234, 1.74549324, 1.64554342, 1.63788916, 1.63021802]),
    # The last three orders, and all the values, are from plain NumPy.
    MDMR: ([4, 57, 3, 1, 46, 39, 0, 41, 58, 17],
           [0.81879491, 0.76558545, 0.96349286, 0.77089055, 0.7343853,
            0.73815182, 0.77051844, 0.641372, 0.59393092, 0.58178333]),
    GMM: ([4, 0, 3, 1, 46, 57, 39, 41, 44, 60],
          [0.11052053, 0.07809568, 0.07541654, 0.0725317, 0.069796,
           0.06916116, 0.06768573, 0.06520999, 0.05927075, 0.05656408]),
    MRMR: ([4, 38, 47, 50, 65, 57, 3, 0, 14, 34],
           [0.13646582, 0.01357133, -0.0053764, -0.00528375, -0.00291521,
            0.00552256, 0.00729312, -0.00433792, -0.01249187, -0.01167656]),
}
DIGITS = {  # scikit-feature
    MRMR: ([21, 33, 61, 43, 26, 30, 42, 10, 36, 20],
           [0.6684731, 0.51500442, 0.4749538, 0.44507817, 0.45745633,
            0.42027494, 0.41767345, 0.39307959, 0.38577846, 0.37850569]),
    JMI: ([21, 61, 26, 43, 34, 27, 13, 20, 58, 29],
          [0.6684731, 1.10912398, 1.09171819, 1.06926537, 1.08025472,
           1.03407847, 1.05047947, 1.06107799, 1.0677355, 1.0648257]),
    CMIM: ([21, 61, 2, 26, 43, 34, 27, 50, 37, 20],
           [0.6684731, 1.10912398, 1.06915214, 1.04764383, 1.04183467,
            1.03560924, 1.00708653, 0.97946398, 0.95279075, 0.950067]),
}
# fmt: on


def assert_picks(selector, order, values, atol=1e-8):
    assert_array_equal(selector.order_[: len(order)], order)
    assert_allclose(selector.criterion_[order], values, rtol=0, atol=atol)
    assert (np.diff(selector.scores_[selector.order_]) <= 0).all()


@pytest.mark.parametrize("method", EMOTIONS)
def test_emotions_reference(method, benchmark_set):
    data = benchmark_set("emotions")
    assert_picks(method(10).fit(data.X, data.Y), *EMOTIONS[method])


@pytest.mark.parametrize("method", DIGITS)
def test_digits_reference(method):
    X, y = load_digits(return_X_y=True)
    assert_picks(method(10).fit(X, y, categorical=np.ones(64, bool)), *DIGITS[method])


@cache
def sample():
    """Continuous features, their five bins, four labels and three classes."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 9)) @ (np.eye(9) + 0.4 * rng.normal(size=(9, 9)))
    codes = np.minimum(np.floor((X - X.min(axis=0)) / np.ptp(X, axis=0) * 5), 4)
    Y = (X[:, :4] + rng.normal(size=(120, 4)) > [0, 1, 2, 0.5]).astype(int)
    return X, codes, Y, Y[:, 0] + Y[:, 1]


def R(f, L):
    return sum(mutual(f, y) for y in L)


def A(f, S):
    return sum(mutual(f, s) for s in S)


def mean(values):
    return np.mean(values) if values else 0


def d2f(f, S, L):
    return R(f, L) - sum(interaction(f, s, y) for s in S for y in L)


def pairs(f, L):
    return sum(interaction(f, y, z) for y, z in combinations(L, 2))


def mdmr(f, S, L):
    return R(f, L) - mean([mutual(f, s) - sum(conditional(f, y, s) for y in L) for s in S])


def lrfs(f, S, L):
    return sum(conditional(f, y, z) for y, z in permutations(L, 2)) - A(f, S) / (len(S) or 1)


def mid(f, S, L):
    return R(f, L) / len(L) - A(f, S) / (len(S) or 1)


def given_each(f, S, L):
    return [conditional(f, L[0], s) for s in S] or [mutual(f, L[0])]


def literal_order(J, codes, L, k):
    order, values = [], []
    for step in range(k):
        S = [codes[:, s] for s in order]
        now = {f: J(codes[:, f], S, L) for f in range(codes.shape[1]) if f not in order}
        ranked = sorted(now, key=lambda f, now=now: -round(now[f], 11))
        taken = ranked if step == k - 1 else ranked[:1]
        order += taken
        values += [now[f] for f in taken]
    return order, values


@pytest.mark.parametrize(
    ("selector", "J"),
    [
        (D2F(5), d2f),
        (PMU(5), lambda f, S, L: d2f(f, S, L) - pairs(f, L)),
        (FIMF(5, n_promising=3), lambda f, S, L: R(f, L) - pairs(f, sorted(L, key=H)[-3:])),
        (SCLS(5), lambda f, S, L: R(f, L) * (1 - A(f, S) / H(f))),
        (MDMR(5), mdmr),
        (LRFS(5), lrfs),
        (GMM(5), lambda f, S, L: np.prod([mutual(f, y) for y in L]) ** (1 / len(L))),
        (MRMR(5), mid),
    ],
)
def test_multi_label_criteria_follow_their_formulas(selector, J):
    X, codes, Y, _ = sample()
    assert_picks(selector.fit(X, Y), *literal_order(J, codes, list(Y.T), 5), atol=1e-12)


@pytest.mark.parametrize(
    ("selector", "J"),
    [
        (MIM(5), lambda f, S, L: R(f, L)),
        (SSFS(5, form="mim"), lambda f, S, L: R(f, L)),
        (MRMR(5), mid),
        (MRMR(5, form="quotient"), lambda f, S, L: R(f, L) / (A(f, S) / (len(S) or 1) + 0.01)),
        (JMI(5), lambda f, S, L: mean(given_each(f, S, L))),
        (SSFS(5), lambda f, S, L: mean(given_each(f, S, L))),
        (CMIM(5), lambda f, S, L: min(given_each(f, S, L))),
    ],
)
def test_single_label_criteria_follow_their_formulas(selector, J):
    X, codes, _, y = sample()
    assert_picks(selector.fit(X, y), *literal_order(J, codes, [y], 5), atol=1e-12)


def test_mrmr_gives_each_label_its_own_order():
    X, codes, Y, y = sample()
    padded = np.column_stack([X, np.ones(len(X))])
    for target, labels in (Y, Y.T), (y, [y == c for c in range(3)]):
        expected = [[*literal_order(mid, codes, [label], 4)[0], 9] for label in labels]
        assert_array_equal(MRMR(4, per_label=True).fit(padded, target).label_orders_, expected)


def test_mrmr_takes_one_hot_labels_as_classes():
    X, _, _, y = sample()
    assert_array_equal(MRMR(5).fit(X, np.eye(3)[y]).criterion_, MRMR(5).fit(X, y).criterion_)


def test_lrfs_still_heeds_a_target_of_two_classes():
    X, _, Y, _ = sample()
    assert LRFS(1).fit(X, Y[:, 2]).order_[0] == MIM().fit(X, Y[:, 2]).order_[0] != 0


def test_gmm_ignores_constant_labels():
    X, _, Y, _ = sample()
    padded = np.column_stack([Y, np.zeros(len(Y)), np.ones(len(Y))])
    assert_allclose(GMM().fit(X, padded).scores_, GMM().fit(X, Y).scores_)


@pytest.mark.parametrize(("prior", "surrogate"), [(None, 0), (0.3, 0), (0.4, 1)])
def test_ssfs_fills_missing_labels_by_the_switching_threshold(prior, surrogate):
    X, *_ = sample()
    y = np.repeat([1, 0, np.nan], [20, 50, 50])  # φ = 0.346, and 2/7 of the labels are positive
    expected = JMI(4).fit(X, np.nan_to_num(y, nan=surrogate)).criterion_
    words = [{1: "sick", 0: "healthy"}.get(value, np.nan) for value in y]
    for target in y, 2 * y - 1, words, pd.Series(words):
        assert_allclose(SSFS(4, prior=prior).fit(X, target).criterion_, expected)


def test_ssfs_learns_from_positive_and_unlabelled_rows():
    X, _, Y, _ = sample()
    scores = SSFS(form="mim").fit(X, np.where(Y[:, 0], 1, np.nan)).scores_
    assert_allclose(scores, MIM().fit(X, Y[:, 0]).scores_)


@pytest.mark.parametrize("method", [MIM, MRMR, JMI, CMIM, PMU, FIMF, SCLS, GMM])
def test_exact_ties_go_to_the_lower_index(method):
    _, codes, Y, y = sample()
    rng = np.random.default_rng(1)
    relabelled = np.column_stack([rng.permutation(5)[codes[:, 0].astype(int)] for _ in range(9)])
    selector = method(4).fit(relabelled, Y if method.target == "labels" else y)
    assert_array_equal(selector.order_, range(9))


def test_another_count_compiles_nothing_and_keeps_the_first_picks(compilations):
    X, _, Y, _ = sample()
    few = MDMR(3).fit(X, Y)
    compilations.clear()
    assert_array_equal(MDMR(8).fit(X, Y).order_[:3], few.order_[:3])
    assert not compilations


def test_a_text_column_counts_as_one_pick():
    X, _, _, y = sample()
    frame = pd.DataFrame({"copy": np.array(list("abc"))[y], "a": X[:, 0], "b": X[:, 1]})
    every = MRMR(3).fit(frame, y).order_
    assert every[0] == 0
    assert_array_equal(MRMR(2).fit(frame, y).order_[:2], every[:2])


class WorstCase(InformationSelector):
    target = "classes"

    def criterion(self, terms):
        return terms.relevance - terms.over_picks(terms.shared_with, np.maximum)


def test_a_user_adds_a_criterion():
    X, codes, _, y = sample()

    def J(f, S, L):
        return R(f, L) - max([mutual(f, s) for s in S], default=0)

    assert_picks(WorstCase(5).fit(X, y), *literal_order(J, codes, [y], 5))


class Unsummed(WorstCase):
    def criterion(self, terms):
        return terms.information


@pytest.mark.parametrize(
    ("selector", "target", "message"),
    [
        (MIM(n_bins=1), lambda Y, y: y, "n_bins must be a whole number of at least 2"),
        (MRMR(form="quotent"), lambda Y, y: y, "Did you mean 'quotient'"),
        (JMI(), lambda Y, y: Y, "Use RMLFS for a label matrix"),
        (JMI(), lambda Y, y: 0 * y, "only one class"),
        (LRFS(), lambda Y, y: Y[:, :1], "two labels or more"),
        (SSFS(), lambda Y, y: np.r_[np.nan, y[1:]], "only with two classes"),
        (SSFS(), lambda Y, y: y * np.nan, "some labelled rows"),
        (Unsummed(), lambda Y, y: y, "one finite number for each of the 9 features"),
        (MIM(n_bins=10**14), lambda Y, y: y, "GB of memory"),
    ],
)
def test_bad_input_is_named(selector, target, message):
    X, _, Y, y = sample()
    with pytest.raises(ValueError, match=message):
        selector.fit(X, target(Y, y))
