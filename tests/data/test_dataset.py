import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal

from jaxfs.data import Dataset


def test_a_frame_keeps_its_names_and_marks_its_text():
    X = pd.DataFrame({"size": [1, 2, 3], "colour": ["red", None, "blue"]})
    data = Dataset.from_arrays(X, pd.Series([0, 1, 0], name="sold"))
    assert_array_equal(data.X, [[1, 0], [2, np.nan], [3, 1]])
    assert (data.feature_names, data.label_names) == (["size", "colour"], ["sold"])
    assert data.unordered.tolist() == [False, True]
    assert X["colour"][0] == "red"


def test_features_marks_text_columns_for_a_selector():
    data = Dataset.from_arrays(pd.DataFrame({"size": [1, 2], "colour": ["red", "blue"]}))
    frame = data.features(data.X + 1)
    assert [str(dtype) for dtype in frame.dtypes] == ["float64", "category"]
    assert frame["size"].tolist() == [2, 3]


def test_features_of_numbers_is_the_array_itself():
    data = Dataset.from_arrays(np.eye(3))
    assert data.features() is data.X
    assert (data.Y, data.train, data.test, data.label_names) == (None, None, None, [])


@pytest.mark.parametrize("kind", [np.asarray, sp.csc_matrix])
def test_take(kind):
    part = Dataset.from_arrays(kind(np.diag([1, 2, 3])), kind(np.eye(3))).take([2, 0])
    assert_array_equal(sp.csr_array(part.X).toarray(), [[0, 0, 3], [1, 0, 0]])
    assert_array_equal(part.Y, [[0, 0, 1], [1, 0, 0]])


def test_arrays_of_unequal_length_are_refused():
    with pytest.raises(ValueError, match=r"3 rows, but Y has shape \(2,\)"):
        Dataset.from_arrays(np.eye(3), [0, 1])
