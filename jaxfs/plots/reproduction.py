"""Drawing the figures of `jaxfs reproduce`."""

import math
from typing import Any

import matplotlib.figure
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from jaxfs import stats
from jaxfs.plots.comparison import critical_difference
from jaxfs.plots.sensitivity import heat_map
from jaxfs.studies.reproduction.design import ALL_FEATURES, RANDOM
from jaxfs.studies.reproduction.figures import Agreement, Figure, Lines, Ranks, Surface

_INCHES = {Lines: (2.6, 2.1), Agreement: (2.7, 2.7), Surface: (4.6, 3.4), Ranks: (5.4, 2.2)}
_OWN = "#d62728"
_RIVALS = ("C0", "C1", "C2", "C4", "C5", "C6", "C8", "C9")
_CONTROLS = {RANDOM: {"color": "0.55", "ls": ":"}, ALL_FEATURES: {"color": "0.1", "ls": "--"}}


def draw(content: Figure) -> matplotlib.figure.Figure:
    """The panels in rows, above one legend."""
    columns = min(content.columns, len(content.panels))
    rows = math.ceil(len(content.panels) / columns)
    width, height = _INCHES[type(content.panels[0])]
    size = max(width * columns, 7), height * rows + 0.4
    figure = matplotlib.figure.Figure(figsize=size, layout="constrained")
    for place, panel in enumerate(content.panels, 1):
        ax = figure.add_subplot(rows, columns, place)
        ax.set_title(panel.title, size=10)
        match panel:
            case Lines():
                _lines(panel, ax)
            case Agreement():
                _agreement(panel, ax)
            case Surface():
                _surface(panel, ax)
            case Ranks():
                _ranks(panel, ax)
    handles, labels = figure.axes[0].get_legend_handles_labels()
    if len(handles) > 1:
        across = len(handles) if columns > 4 else min(len(handles), 4)
        figure.legend(handles, labels, loc="outside lower center", ncols=across, frameon=False)
    return figure


def _lines(panel: Lines, ax: Axes) -> None:
    for place, (name, series) in enumerate(panel.series.items()):
        rival = {"color": _RIVALS[(place - 1) % len(_RIVALS)]}
        style: dict[str, Any] = _CONTROLS.get(name, rival) | {"lw": 1.1}
        if place == 0:
            style = {"color": _OWN, "lw": 2, "zorder": 3}
        ax.plot(series, label=name, marker="o" * (len(series) < 4), ms=3, **style)
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    ax.ticklabel_format(useOffset=False)
    _label(ax, panel.x, panel.y)


def _agreement(panel: Agreement, ax: Axes) -> None:
    pairs = panel.pairs.dropna(subset=["ours", "published"])
    is_own = pairs.index.get_level_values("selector") == panel.own
    others, own = pairs[~is_own], pairs[is_own]
    ax.scatter(own.published, own.ours, 18, _OWN, label=panel.own, zorder=3)
    ax.scatter(others.published, others.ours, 9, "0.6", label="The paper's other columns")
    ends = [*ax.get_xlim(), *ax.get_ylim()]
    span = min(ends), max(ends)
    ax.plot(span, span, color="0.2", lw=0.8, label="Equal")
    ax.set(xlim=span, ylim=span)
    ax.title.set_fontsize(9)
    _label(ax, "published", "ours")


def _surface(panel: Surface, ax: Axes) -> None:
    values = panel.values.reset_coords(drop=True)
    for dim in values.dims:
        values = values.dropna(dim, how="all")
    y, x = map(str, values.dims)
    if values.size:
        heat_map(values.to_dataset(), str(values.name), x, y, ax).set_title(panel.title, size=10)


def _ranks(panel: Ranks, ax: Axes) -> None:
    N, k = panel.table.mean.shape
    critical_difference(panel.table, control=panel.table.mean.columns[0], alpha=0.1, ax=ax)
    ax.set_title(f"{panel.title} (CD {stats.bonferroni_dunn(k, N, 0.1):.2f})", size=10)


def _label(ax: Axes, x: str, y: str) -> None:
    x, y = (text[0].upper() + text[1:] if text.isascii() else text for text in (x, y))
    ax.set_xlabel(x, size=9)
    ax.set_ylabel(y, size=9)
    ax.tick_params(labelsize=8)
    ax.spines[["top", "right"]].set_visible(False)
