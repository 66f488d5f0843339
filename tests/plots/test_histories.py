from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.figure import Figure

import jaxfs

RUN = SimpleNamespace(history_=np.array([6.0, 3.0, 2.0]), objective_=2.0)


@pytest.mark.parametrize(
    ("limit", "expected"), [(None, [6, 3, 2]), ("last", [2, 0.5, np.nan]), (1.0, [5, 2, 1])]
)
def test_the_line_is_the_history_or_its_gap(limit, expected):
    ax = jaxfs.plots.convergence(RUN, Figure().subplots(), limit=limit)
    np.testing.assert_array_equal(ax.lines[0].get_xydata().T, [[1, 2, 3], expected])
    assert ax.get_yscale() == ("linear" if limit is None else "log")


def test_names_stay_text():
    ax = jaxfs.plots.convergence({"$x$": RUN, "b": RUN}, Figure().subplots())
    assert [text.get_text() for text in ax.get_legend().texts] == [r"\$x\$", "b"]


def test_an_unfitted_selector_is_refused():
    with pytest.raises(ValueError, match="fitted"):
        jaxfs.plots.convergence(jaxfs.RMLFS())
