import numpy as np
import pytest
import xarray as xr
from matplotlib.figure import Figure

from jaxfs import plots

VALUES = np.random.default_rng(0).random((2, 3, 4, 5))
GRID = {"alpha": [0.1, 1.0], "beta": [1 / 3, 1.0, 2.0], "gamma": [1.0, 0.1, 0.01, 0.001]}
RESULT = xr.Dataset(
    {"scores": ((*GRID, "feature"), VALUES), "loss": (tuple(GRID), VALUES[..., 0])},
    {**GRID, "feature": ["a", "$x$", "_b", "c", "d"]},
)


@pytest.fixture
def ax():
    return Figure().add_subplot()


def test_a_heat_map_averages_or_holds_the_other_dimensions_and_says_so(ax):
    plots.heat_map(RESULT, "scores", "alpha", "gamma", ax, beta=0.333)
    np.testing.assert_allclose(ax.images[0].get_array(), VALUES[:, 0].mean(axis=-1).T)
    assert ax.get_title() == "beta = 0.333; mean over feature"


def test_bars_leave_out_a_cell_with_a_failed_point():
    failed = RESULT.where((RESULT.alpha < 1) | (RESULT.beta < 2) | (RESULT.gamma < 1))
    space = plots.bars(failed, "loss", "gamma", "alpha", Figure().add_subplot(projection="3d"))
    space.figure.draw_without_rendering()
    assert len(space.collections[0].get_paths()) == 6 * 7
    assert space.get_title() == "mean over beta"


def test_a_path_names_the_leading_features_literally(ax):
    plots.regularisation_path(RESULT, "gamma", ax, named=5, alpha=1, beta=2)
    lines = {line.get_label(): line for line in ax.lines}
    np.testing.assert_allclose(lines[r"\$x\$"].get_ydata(), VALUES[1, 2, ::-1, 1])
    assert len(ax.get_legend().get_texts()) == 5
    assert ax.get_xscale() == "log"


def test_stability_plots(ax):
    variables = {
        "stability": ("n_features", [0.2, 0.7]),
        "frequency": (("n_features", "feature"), [[0.25, 0, 0.75], [1, 0.5, 0.5]]),
    }
    result = xr.Dataset(variables, {"n_features": [1, 2], "feature": [*"abc"]}, {"over": "4 runs"})
    assert plots.stability_curve(result, ax).lines[0].get_ydata().tolist() == [0.2, 0.7]
    bars = plots.selection_frequency(result, Figure().add_subplot(), n_features=1)
    assert [tick.get_text() for tick in bars.get_yticklabels()] == ["c", "a"]
    assert [bar.get_width() for bar in bars.patches] == [0.75, 0.25]
    assert bars.get_title() == "Over 4 runs\nn_features = 1"


@pytest.mark.parametrize(
    ("at", "message"), [({"beta": 5}, "beta must be one of"), ({"bta": 1}, "Did you mean 'beta'")]
)
def test_holding_what_is_not_there(ax, at, message):
    with pytest.raises(ValueError, match=message):
        plots.heat_map(RESULT, "loss", "alpha", "gamma", ax, **at)
