"""Plots of a comparison: curves against subset size, and the critical-difference diagram."""

import itertools
import math

import numpy as np
import xarray as xr
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from jaxfs import stats
from jaxfs.inputs.parameters import check_choice
from jaxfs.metrics import HIGHER_IS_BETTER
from jaxfs.plots.text import literal
from jaxfs.studies.comparison import Comparison
from jaxfs.studies.tables import ScoreTable

_MARKERS = "osD^vP*X<>hp"
_ROW = 0.24  # inches


def curves(
    comparison: Comparison,
    metric: str | None = None,
    data: str | None = None,
    *,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """A metric against the subset size on one data set, with a line for each selector.

    A band is one deviation over the folds and seeds. A selector that keeps its own set is a point.

    Args:
        comparison: What `jaxfs.compare` returned.
        metric: By default, the first of `comparison.metrics`.
        data: The data set's name. By default, the first.
        legend: Whether to name the lines, beside the axes.
        ax: Where to draw.
    """
    values = comparison.values(metric)
    names = values["data"].to_numpy().tolist()
    data = names[0] if data is None else data
    check_choice("data", data, names)
    both = xr.Dataset({"y": values, "x": comparison.scores.n_features}).sel(data=data)
    ax = ax or plt.subplots(figsize=(7, 4), layout="constrained")[1]
    for name, marker in zip(both.selector.to_numpy(), itertools.cycle(_MARKERS)):
        steps = both.sel(selector=name).to_dataframe()[["x", "y"]].dropna().groupby("step")
        x, y, spread = steps.x.mean(), steps.y.mean(), steps.y.std()
        label = literal(name) + ("" if len(x) else " (failed)")
        size = 3.5 if len(x) > 1 else 7
        (line,) = ax.plot(x, y, marker=marker, markersize=size, linewidth=1.3, label=label)
        ax.fill_between(x, y - spread, y + spread, color=line.get_color(), alpha=0.12, linewidth=0)
    better = "higher" if HIGHER_IS_BETTER[str(values.name)] else "lower"
    ax.set(title=literal(data), xlabel="Features selected")
    ax.set_ylabel(f"{str(values.name).replace('_', ' ').capitalize()} ({better} is better)")
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    if legend:
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return ax


def critical_difference(
    result: Comparison | ScoreTable,
    metric: str | None = None,
    *,
    control: str | None = None,
    alpha: float = 0.05,
    ax: Axes | None = None,
) -> Axes:
    """Each method at its mean rank, with bars joining those that do not differ significantly.

    Args:
        result: A comparison, or one of its tables.
        metric: Which of a comparison's metrics. By default, the first.
        control: With None, all pairs are tested (Nemenyi). With a method's name, the others are
            tested against it alone (Bonferroni–Dunn), and one bar spans those level with it.
        alpha: The level of significance.
        ax: Where to draw.
    """
    table = result.table(metric) if isinstance(result, Comparison) else result
    ranks = table.mean_ranks.sort_values(kind="stable")
    N, k = table.mean.shape
    if k < 2:
        raise ValueError("A critical-difference diagram needs at least two methods.")
    if control is None:
        test, distance = "Nemenyi", stats.nemenyi(k, N, alpha)
        bars = _level_groups(ranks.tolist(), distance)
    else:
        check_choice("control", control, ranks.index)
        test, distance = "Bonferroni–Dunn", stats.bonferroni_dunn(k, N, alpha)
        bars = [(max(1, ranks[control] - distance), min(k, ranks[control] + distance))]

    half, top = math.ceil(k / 2), 0.5 * len(bars) + 1.2
    ax = ax or plt.subplots(figsize=(7, 1.1 + _ROW * (top + half)), layout="constrained")[1]
    for row, (low, high) in enumerate(bars):
        ax.plot([low, high], [0.6 + 0.5 * row] * 2, color="C3", lw=3.5, clip_on=False, zorder=3)
    for place, (name, rank) in enumerate(ranks.items()):
        edge, side, row = (1, -1, place) if place < half else (k, 1, k - 1 - place)
        end = edge + 0.04 * side * (k - 1)
        ax.plot([rank, rank, end], [0, top + row, top + row], color="0.3", lw=1, clip_on=False)
        ax.annotate(
            f"{literal(name)} ({rank:.2f})",
            (end, top + row),
            (4 * side, 0),
            textcoords="offset points",
            ha="left" if side > 0 else "right",
            va="center",
            weight="bold" if name == control else "normal",
            annotation_clip=False,
        )
    ax.set(xlim=(1, k), ylim=(top + half - 0.5, 0), xticks=np.arange(1, k + 1), yticks=[])
    ax.xaxis.tick_top()
    ax.spines[["left", "right", "bottom"]].set_visible(False)
    ax.set_title(f"Mean rank; critical difference {distance:.2f} ({test}, α = {alpha:g})", size=10)
    return ax


def _level_groups(ranks: list[float], distance: float) -> list[tuple[float, float]]:
    """The ends of each longest run of ascending ranks that spans less than the distance."""
    starts: dict[int, int] = {}
    for first, rank in enumerate(ranks):
        starts.setdefault(sum(other - rank < distance for other in ranks) - 1, first)
    return [(ranks[first], ranks[last]) for last, first in starts.items() if first < last]
