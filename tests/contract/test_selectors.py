"""What every selector does with ordinary and with awkward arrays."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

from jaxfs.baselines import InfFS
from tests.contract.methods import (
    CLASSES,
    MULTI_LABEL,
    SELECTORS,
    SINGLE_LABEL,
    SUPERVISED,
    X,
    Y,
    each,
    fitted,
    make,
    target,
)

NAMES = list("abcdefghij")
#: A random draw belongs to a position, and a stream's decisions to the order of arrival.
BY_POSITION = {"Random", "RMLFS.paper", "MIFS", "RALMFS", "OSFS", "FastOSFS"}


def assert_is_ranking(selector, d):
    assert selector.scores_.shape == (d,)
    assert selector.scores_.dtype == np.float64
    assert np.isfinite(selector.scores_).all()
    assert_array_equal(np.sort(selector.order_), np.arange(d))
    assert_array_equal(selector.ranking_[selector.order_], np.arange(1, d + 1))
    assert (np.diff(selector.scores_[selector.order_]) <= 0).all()


def assert_same_ranking(selector, expected):
    assert_array_equal(selector.order_, expected.order_)
    assert_allclose(selector.scores_, expected.scores_, rtol=1e-9, atol=1e-12)


@each(SELECTORS)
def test_order_ranking_mask_and_transform_agree(name):
    selector = fitted(name)
    assert_is_ranking(selector, 10)
    kept = np.sort(selector.order_[: selector.n_selected_])
    assert len(kept) == 2 or selector.chooses_size
    assert_array_equal(selector.get_support(indices=True), kept)
    assert_array_equal(selector.transform(X), X[:, kept])
    assert list(selector.get_feature_names_out()) == [f"x{column}" for column in kept]


@each(SUPERVISED)
def test_the_signal_comes_first_wherever_it_stands(name):
    assert set(fitted(name).order_[:2]) == {2, 6}
    assert set(make(name).fit(X[:, ::-1], target(name)).order_[:2]) == {7, 3}


@each(name for name in SELECTORS if name not in BY_POSITION)
def test_scores_move_with_their_columns(name):
    # The published UMLFS iteration multiplies rounding by about four at each step.
    selector = make(name, max_iter=5) if name.startswith("UMLFS") else make(name)
    forwards, backwards = (selector.fit(Z, target(name)).scores_ for Z in (X, X[:, ::-1]))
    slack = 2e-3 if name in ("OrthogonalUMLFS", "RFS") else 1e-6  # these stop at a loose tolerance
    assert_allclose(backwards[::-1], forwards, rtol=0, atol=slack * np.abs(forwards).max())


@each(SELECTORS)
def test_a_constant_column_comes_last_and_changes_nothing(name):
    selector = make(name).fit(np.insert(X, 0, 7, axis=1), target(name))
    assert_is_ranking(selector, 11)
    assert_array_equal(selector.order_, [*fitted(name).order_ + 1, 0])


@each(SELECTORS)
def test_rows_of_zeros_and_repeated_rows(name):
    awkward = X.copy()
    awkward[0], awkward[4:28:4] = 0, X[4]
    assert_is_ranking(make(name).fit(awkward, target(name)), 10)


@each(MULTI_LABEL)
@pytest.mark.parametrize("value", [0, 1])
def test_a_label_that_is_never_or_always_on(name, value):
    selector = make(name).fit(X, np.column_stack([Y[:, :2], np.full(48, value)]))
    assert_is_ranking(selector, 10)
    assert set(selector.order_[:2]) == {2, 6}


@each(SELECTORS)
def test_every_form_of_x_gives_the_same_ranking_and_is_left_alone(name):
    forms = [np.array(X), np.asfortranarray(X), X.astype(np.uint8), X.astype(np.float32)]
    for form in [*forms, X.tolist(), sp.csr_array(X), sp.csc_matrix(X), pd.DataFrame(X)]:
        assert_same_ranking(make(name).fit(form, target(name)), fitted(name))
        assert_array_equal(form.toarray() if sp.issparse(form) else form, X)


@each(MULTI_LABEL)
def test_every_form_of_a_label_matrix_gives_the_same_ranking(name):
    text = [Y.astype(str), pd.DataFrame(np.where(Y, "yes", "no"))]
    for form in [2 * Y - 1, Y > 0, *text, sp.csr_matrix(Y), pd.DataFrame(Y), Y.tolist()]:
        assert_same_ranking(make(name).fit(X, form), fitted(name))


@each(SUPERVISED)
def test_every_form_of_a_class_vector_gives_the_same_ranking(name):
    expected = make(name).fit(X, np.eye(3)[CLASSES] if name in MULTI_LABEL else CLASSES)
    words = np.array(["high", "low", "mid"])[CLASSES]
    columns = [CLASSES[:, None], sp.csr_array(CLASSES[:, None]), pd.DataFrame(words)]
    for form in [CLASSES, CLASSES - 1.0, words, pd.Series(words, dtype="category"), *columns]:
        assert_same_ranking(make(name).fit(X, form), expected)


@each(SINGLE_LABEL)
def test_a_label_matrix_is_refused_by_a_single_label_method(name):
    with pytest.raises(ValueError, match=r"one class for each row.*3 columns.*Use RMLFS"):
        make(name).fit(X, Y)


@each(SELECTORS)
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_a_bad_cell_of_x_is_named(name, value, word):
    bad = X.copy()
    bad[5, 3] = value
    for form, column in [(bad, 3), (sp.csc_array(bad), 3), (pd.DataFrame(bad, None, NAMES), "'d'")]:
        with pytest.raises(ValueError, match=f"X contains {word} in column {column}, row 5"):
            make(name).fit(form, target(name))


@each(SUPERVISED)
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (np.inf, "infinity")])
def test_a_bad_cell_of_y_is_named(name, value, word):
    bad = target(name).astype(float)
    bad.reshape(48, -1)[5, 0] = value
    is_unlabelled = name == "SSFS" and word == "NaN"
    message = "only with two classes" if is_unlabelled else f"Y contains {word} in column 0, row 5"
    with pytest.raises(ValueError, match=message):
        make(name).fit(X, bad)


@each(SUPERVISED)
def test_a_target_of_another_length_is_refused(name):
    with pytest.raises(ValueError, match="X has 48 rows but Y has 47"):
        make(name).fit(X, target(name)[1:])


@each(SUPERVISED)
def test_a_target_that_never_varies_is_refused(name):
    with pytest.raises(ValueError, match=r"one class|differ"):
        make(name).fit(X, np.ones_like(target(name)))


@each(SELECTORS)
@pytest.mark.parametrize("size", [11, 0, -1, 1.5, True, "3"])
def test_a_size_that_cannot_be_met_is_refused_with_the_largest(name, size):
    with pytest.raises(ValueError, match="n_features_to_select must be a count from 1 to 10"):
        make(name, n_features_to_select=size).fit(X, target(name))


@each(SELECTORS)
@pytest.mark.parametrize(("size", "count"), [(10, 10), (1.0, 10), (1, 1), (0.3, 3), (0.01, 1)])
def test_a_count_or_a_fraction_is_kept(name, size, count):
    selector = make(name, n_features_to_select=size).fit(X, target(name))
    assert_is_ranking(selector, 10)
    assert selector.transform(X).shape == (48, count)


@each(SELECTORS)
def test_a_text_column_is_one_feature_whatever_its_spelling(name):
    table = pd.DataFrame(X[:, :8], columns=NAMES[:8])
    first, second = (
        make(name).fit(table.assign(a=words), target(name))
        for words in (
            np.array(["x", "y", "z"])[CLASSES],
            pd.Categorical.from_codes(2 - CLASSES, ["10", "9", "b"]),
        )
    )
    assert_is_ranking(first, 8)
    assert_same_ranking(second, first)


@each(name for name in SUPERVISED if hasattr(SELECTORS[name], "n_bins"))
def test_continuous_columns_are_binned(name):
    # As categories, each of these columns would tell every row apart, and all would tie.
    continuous = X + np.random.default_rng(0).random(X.shape)
    assert set(make(name).fit(continuous, target(name)).order_[:2]) == {2, 6}


@each(name for name in SELECTORS if name not in SUPERVISED)
def test_an_unsupervised_selector_needs_no_target(name):
    assert_same_ranking(make(name).fit(X), fitted(name))


def test_inffs_without_a_target_is_unsupervised():
    assert_same_ranking(InfFS().fit(X), fitted("InfFS.unsupervised"))
