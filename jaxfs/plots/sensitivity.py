"""How a result varies over a sweep's parameters."""

import numpy as np
import xarray as xr
from matplotlib import pyplot as plt
from matplotlib.axes import Axes

from jaxfs.inputs.parameters import check_choice
from jaxfs.plots.text import literal

_MOST_LABELLED = 100  # cells


def heat_map(result: xr.Dataset, variable: str, x: str, y: str, ax: Axes | None = None) -> Axes:
    """One variable over two parameters, averaged over any others. Brighter is better.

    Args:
        result: A sweep, or its evaluation.
        variable: Such as "objective" or "average_precision".
        x: The parameter that runs across.
        y: The parameter that runs up.
        ax: Where to draw.
    """
    check_choice("variable", variable, result.data_vars)
    values = result[variable]
    check_choice("x", x, values.dims)
    check_choice("y", y, [dim for dim in values.dims if dim != x])
    cells = values.mean([dim for dim in values.dims if dim not in (x, y)]).transpose(y, x)
    ax = ax or plt.subplots(figsize=(5.5, 4.2), layout="constrained")[1]
    colours = "viridis_r" if values.attrs.get("better") == "lower" else "viridis"
    image = ax.imshow(cells, cmap=colours, origin="lower", aspect="auto")
    for axis, name in ((ax.xaxis, x), (ax.yaxis, y)):
        ticks = [
            f"{v:g}" if isinstance(v, float) else literal(v) for v in cells[name].values.tolist()
        ]
        axis.set_ticks(range(len(ticks)), ticks)
        axis.set_label_text(literal(name))
    if cells.size <= _MOST_LABELLED:
        for (row, column), value in np.ndenumerate(cells):
            is_bright = np.isnan(value) or image.cmap(image.norm(value))[1] > 0.6
            ink = "black" if is_bright else "white"
            ax.text(column, row, f"{value:.3g}", ha="center", va="center", size=8, color=ink)
    ax.figure.colorbar(image, ax=ax, label=literal(variable.replace("_", " ").capitalize()))
    return ax
