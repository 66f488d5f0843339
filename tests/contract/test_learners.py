"""What every learner does with ordinary and with awkward arrays."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

from tests.contract.methods import CLASSES, LEARNERS, X, Y, each, make

UNIT = X / 256  # exact in float32
OF_LABELS = [name for name, learner in LEARNERS.items() if "labels" in learner.kinds]
OF_DISTRIBUTIONS = [name for name in LEARNERS if name not in OF_LABELS]
SHARES = np.eye(3)[CLASSES] * 0.7 + 0.1


def target(name):
    return Y if name in OF_LABELS else SHARES


def predict(name, features, labels):
    return make(name).fit(features, labels).predict(features)


@each(LEARNERS)
def test_classes_are_learnt_and_come_back_as_they_were_given(name):
    signal = UNIT[:, [2, 6]] * 10 - 4.5
    words = np.where(Y[:, 0], "on", "off")
    for classes in (
        Y[:, 0],
        2 * Y[:, 0] - 1,
        Y[:, 0] > 0,
        words,
        pd.Series(words, dtype="category"),
    ):
        assert_array_equal(predict(name, signal, classes), classes)


@each(LEARNERS)
def test_every_form_of_x_gives_the_same_prediction_and_is_left_alone(name):
    expected = predict(name, UNIT, target(name))
    forms = [UNIT.copy(), np.asfortranarray(UNIT), UNIT.astype(np.float32), pd.DataFrame(UNIT)]
    for form in [*forms, UNIT.tolist(), sp.csr_array(UNIT), sp.csc_matrix(UNIT)]:
        # The iterative learners stop at a tolerance, and take other steps on sparse input.
        tolerance = 2e-3 if sp.issparse(form) else 0
        assert_allclose(predict(name, form, target(name)), expected, atol=tolerance)
        assert_array_equal(form.toarray() if sp.issparse(form) else form, UNIT)


@each(LEARNERS)
def test_bytes_do_not_wrap_round(name):
    narrow = X[:, [2, 6]].astype(np.uint8)
    expected = predict(name, narrow.astype(float), target(name))
    assert_array_equal(predict(name, narrow, target(name)), expected)


@each(LEARNERS)
def test_every_form_of_a_label_matrix_gives_the_same_prediction(name):
    expected = predict(name, UNIT, Y)
    for form in (2 * Y - 1, Y > 0, Y.astype(str), sp.csr_matrix(Y), pd.DataFrame(Y)):
        assert_array_equal(predict(name, UNIT, form), expected)


@each(LEARNERS)
def test_constant_columns_and_labels_and_repeated_rows(name):
    awkward = UNIT.copy()
    awkward[0], awkward[1:7], awkward[:, 0], awkward[:, 1] = 0, UNIT[1], 0, 3
    predicted = predict(name, awkward, np.column_stack([Y[:, 0], np.zeros(48), np.ones(48)]))
    if name in OF_LABELS:
        assert_array_equal(predicted[:, 1:], np.tile([0, 1], (48, 1)))
    else:
        assert_allclose(predicted.sum(axis=1), 1)
        assert (predicted[:, 1] < 0.1).all()


@each(LEARNERS)
def test_four_rows_of_one_feature(name):
    predicted = predict(name, UNIT[:4, [2]], target(name)[:4])
    assert predicted.shape == (4, 3)
    assert ((predicted >= 0) & (predicted <= 1)).all()


@each(OF_LABELS)
def test_one_label(name):
    assert_array_equal(predict(name, UNIT[:, [2]], Y[:, :1]), Y[:, :1])


@each(OF_DISTRIBUTIONS)
def test_one_label_is_no_distribution(name):
    with pytest.raises(ValueError, match="two labels or more"):
        make(name).fit(UNIT, Y[:, :1])


@each(LEARNERS)
def test_prices_are_not_classes(name):
    with pytest.raises(ValueError, match="RMLFS takes any numeric target"):
        make(name).fit(UNIT, 1000 * X[:, 0])


@each(LEARNERS)
def test_a_bad_cell_is_named(name):
    features, labels = UNIT.copy(), target(name).astype(float)
    features[5, 3], labels[7, 1] = np.inf, np.nan
    with pytest.raises(ValueError, match="X contains infinity in column 3, row 5"):
        make(name).fit(features, target(name))
    with pytest.raises(ValueError, match="X contains infinity in column 3, row 5"):
        make(name).fit(UNIT, target(name)).predict(features)
    with pytest.raises(ValueError, match="Y contains NaN in column 1, row 7"):
        make(name).fit(UNIT, labels)
