import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxfs import rough_sets


def test_the_papers_example():
    B, f = ["a", "b", "c", "b"], np.array([0, 1, 2, 0])  # {1}, {2,4}, {3} and {1,4}, {2}, {3}

    def united(operation):
        return set(np.flatnonzero(np.any([operation(B, f == v) for v in f], axis=0)) + 1)

    assert rough_sets.classes(B).tolist() == [0, 1, 2, 1]
    assert united(rough_sets.lower_approximation) == {1, 3}
    assert united(rough_sets.upper_approximation) == {1, 2, 3, 4}
    assert united(lambda *both: rough_sets.regions(*both).boundary) == {2, 4}
    assert rough_sets.positive_region(B, f).tolist() == [True, False, True, False]
    assert rough_sets.dependency(B, f) == 0.5


@given(st.integers(0, 10**6), st.integers(0, 3))
def test_operations_match_their_definitions_on_sets(seed, n_attributes):
    rng = np.random.default_rng(seed)
    B, f = rng.integers(0, 3, (20, n_attributes)), rng.integers(0, 2, 20)
    T = set(np.flatnonzero(f))
    class_of = [set(np.flatnonzero((row == B).all(axis=1))) for row in B]
    positive, boundary, negative = rough_sets.regions(B, f == 1)
    assert positive.tolist() == [members <= T for members in class_of]
    assert negative.tolist() == [not members & T for members in class_of]
    assert boundary.tolist() == [bool(members & T and members - T) for members in class_of]
    single = [len(set(f[list(members)])) == 1 for members in class_of]
    assert rough_sets.dependency(B, f) == np.mean(single)


def test_a_table_may_mix_text_and_numbers():
    table = pd.DataFrame({"sky": ["sun", "sun", "rain", "sun"], "wind": [1.5, 2, 2, 1.5]})
    assert rough_sets.classes(table).tolist() == [0, 1, 2, 0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rough_sets.classes([1, np.nan]), "missing in row 1"),
        (lambda: rough_sets.classes([]), "no rows"),
        (lambda: rough_sets.dependency([1, 2], [1, 2, 3]), "2 rows, but .* 3"),
        (lambda: rough_sets.regions([1, 2], [0, 1]), "boolean mask"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
