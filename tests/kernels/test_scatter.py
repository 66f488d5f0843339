import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_wine
from sklearn.feature_selection import f_classif

from jaxfs.kernels.scatter import class_scatter, fisher_score


@pytest.mark.parametrize("offset", [0, 1e4, 1e6])
def test_fisher_score_is_the_f_statistic_whatever_the_offset(offset):
    X, y = load_wine(return_X_y=True)
    expected = f_classif(X, y)[0] * (3 - 1) / (len(X) - 3)
    assert_allclose(fisher_score(*class_scatter(X + offset, 2 * y)), expected, rtol=1e-8)


def test_columns_without_scatter_get_finite_scores():
    y = np.arange(30) % 3
    X = np.column_stack([np.full(30, 0.1), 0.1 * y + 1e4, y + 1e-9 * np.arange(30)])
    between, within = class_scatter(X, y)
    constant, perfect, nearly = fisher_score(between, within)
    assert within[1] == 0
    assert 0 == constant < nearly < perfect < np.inf
