import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.datasets import load_iris
from sklearn.naive_bayes import GaussianNB

import jaxfs
from jaxfs import plots
from jaxfs.studies.tables import ScoreTable


@pytest.fixture
def ax():
    return Figure().add_subplot()


def test_curves_show_what_evaluate_gives(ax):
    data, options = load_iris(return_X_y=True), {"learner": GaussianNB(), "cv": 2, "sizes": [1, 3]}
    selector = jaxfs.baselines.Fisher()
    result = jaxfs.compare({r"_$\bad$": selector}, {r"$\bad$": data}, **options)
    assert plots.curves(result, "error_rate", ax=ax) is ax
    expected = jaxfs.evaluate(selector, data, **options).error_rate
    np.testing.assert_allclose(ax.lines[0].get_xydata().T, [[1, 3], expected])
    assert len(ax.get_legend().get_texts()) == 1
    ax.figure.draw_without_rendering()  # typesetting the names would raise
    with pytest.raises(ValueError, match="data must be one of"):
        plots.curves(result, data="other", ax=ax)


@pytest.mark.parametrize(
    ("control", "expected"),  # the critical differences are 1.93 and 1.77
    [(None, [[1, 2], [2, 3], [3, 4], [4, 5]]), ("b", [[1, 3.766]])],
)
def test_bars_join_the_methods_that_do_not_differ(ax, control, expected):
    mean = pd.DataFrame(np.tile([5, 4, 3, 2, 1], (10, 1)), columns=[r"$\bad$", *"bcde"])
    plots.critical_difference(ScoreTable(mean, mean, True), control=control, ax=ax)
    bars = [line.get_xdata() for line in ax.lines if len(line.get_xdata()) == 2]
    np.testing.assert_allclose(bars, expected, atol=1e-3)
    assert [text.get_text() for text in ax.texts][1:3] == ["b (2.00)", "c (3.00)"]
    ax.figure.draw_without_rendering()
