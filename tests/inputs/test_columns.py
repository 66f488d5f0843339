from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_array_equal

from jaxfs.baselines import Fisher
from jaxfs.inputs.categories import code_categories, expand_indicators
from jaxfs.inputs.columns import Columns

#: Neighbouring floats and extremes, which a weighted sum cannot tell apart.
CELLS = st.sampled_from([0.0, -0.0, 0.1, np.nextafter(0.1, 1), 1e-320, 1e140, -1e140])


@given(arrays(float, array_shapes(min_dims=2, max_dims=2, min_side=2, max_side=20), elements=CELLS))
@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_constants_and_twins_are_those_of_a_literal_comparison(form, X):
    columns = Columns(form(X))
    columns.require_finite()
    assert list(columns.varying()) == [len(set(column)) > 1 for column in X.T]
    groups = {tuple(np.flatnonzero((column == X.T).all(axis=1))) for column in X.T}
    assert set(map(tuple, columns.twins())) == {group for group in groups if len(group) > 1}


def test_a_long_column_that_differs_in_its_last_digit_varies():
    X = np.full((100_000, 2), 0.1)
    X[777, 1] = np.nextafter(0.1, 1)
    assert list(Columns(X).varying()) == [False, True]


def test_only_text_and_categorical_columns_are_coded():
    table = pd.DataFrame(
        {
            "text": ["b", "a", None, "b"],
            "categorical": pd.Categorical([30, 10, 20, 10]),
            "money": [Decimal("1.5"), Decimal(2), None, Decimal(3)],
            "objects": pd.Series([1, 2.5, 3, pd.NA], dtype=object),
            "nullable": pd.Series([True, False, True, False], dtype="boolean"),
        }
    )
    before = table.copy()
    coded, is_text = code_categories(table)
    assert list(is_text) == [True, True, False, False, False]
    expected = [[0, 1, np.nan, 0], [0, 1, 2, 1], [1.5, 2, np.nan, 3], [1, 2.5, 3, np.nan]]
    assert_array_equal(coded.iloc[:, :4].T, expected)
    pd.testing.assert_frame_equal(table, before)


def test_each_category_gets_an_indicator_in_its_column_s_place():
    X, coded = np.array([[0, 7, 0], [1, 8, 1], [2, 9, 0.0]]), np.array([True, False, True])
    expanded, sources = expand_indicators(X, coded, np.array([3, 1, 2]))
    assert_array_equal(expanded, [[1, 0, 0, 7, 1, 0], [0, 1, 0, 8, 0, 1], [0, 0, 1, 9, 1, 0]])
    assert list(sources) == [0, 0, 0, 1, 2, 2]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame({"day": pd.date_range("2020", periods=3)}), "'day' holds dates"),
        (pd.DataFrame({"town": ["a", None, "b"]}), "NaN in column 'town', row 1"),
        (pd.DataFrame({"n": pd.array([1, 2, None], "Int64")}), "NaN in column 'n', row 2"),
        (np.ma.masked_equal([[1], [-9], [2]], -9), "NaN in column 0, row 1"),
        ([[1, np.inf], [2, -np.inf], [3, 0]], "infinity in column 1, row 0"),
        (np.ones((3, 2)), "Every column of X is constant"),
        ([[0, 1], [-1e308, 2], [3, 4]], "too large to square, in column 0, row 1"),
    ],
)
def test_an_unusable_matrix_is_refused_with_the_cause(X, message):
    with pytest.raises(ValueError, match=message):
        Fisher().fit(X, [0, 1, 1])
