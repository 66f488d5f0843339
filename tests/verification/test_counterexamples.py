import numpy as np
import pytest

import jaxfs
from tests.verification import rules


def test_the_printed_rmlfs_update_rises_on_two_signed_rows():
    selector = jaxfs.RMLFS.paper(solver="printed")
    found = jaxfs.find_counterexample(selector, "descent", signed=True)
    assert found.X.shape == (2, 2)
    assert found.X.min() < 0
    step = found.report.checks["descent"].witness.iteration
    assert found.report.runs[0].objective[step] > found.report.runs[0].objective[step - 1]

    replayed = jaxfs.verify(selector, found.X, found.Y, **found.setting)
    assert replayed.to_dict() == found.report.to_dict()
    np.testing.assert_array_equal(jaxfs.find_counterexample(selector).X, found.X)
    assert str(found.X.tolist()) in repr(found)


def test_a_true_theorem_has_none():
    search = {"solver": rules.multiplicative(), "scale": None, "attempts": 5}
    assert jaxfs.find_counterexample(rules.NONNEGATIVE, signed=False, **search) is None
    assert jaxfs.find_counterexample(rules.NONNEGATIVE, signed=True, **search) is not None


def test_a_search_that_could_find_nothing_is_an_error():
    with pytest.raises(ValueError, match="minimises no objective"):
        jaxfs.find_counterexample(jaxfs.baselines.Fisher(), attempts=1)
    with pytest.raises(ValueError, match="n_neighbors"):
        jaxfs.find_counterexample(jaxfs.RMLFS(n_neighbors=0), attempts=1)
