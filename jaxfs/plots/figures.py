"""The whole figures that the commands save. They need no display."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr
from jaxtyping import Float, Int
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from jaxfs import plots

if TYPE_CHECKING:
    from jaxfs.studies.comparison import Comparison

_ACCENT = "#e8590c"


def demo_figure(
    fits: Mapping[str, Any],
    chosen: Any,
    images: Float[np.ndarray, "n 64"],
    validation: xr.Dataset,
) -> Figure:
    """The pixels that `chosen` keeps, the convergence of `fits`, and micro-F1 over α and γ."""
    figure = Figure(figsize=(13.5, 4.6), layout="constrained")
    figure.get_layout_engine().set(w_pad=0.12, h_pad=0.08)  # type: ignore[union-attr,call-arg]
    figure.suptitle("RMLFS on 8×8 digits, with seven-segment labels derived from each digit")
    left, middle, right = figure.subplots(1, 3)
    _pixels(images.mean(axis=0).reshape(8, 8), chosen.order_[: chosen.n_selected_], left)

    plots.convergence(fits, middle, limit="last").set_title("Convergence")
    middle.spines[["top", "right"]].set_visible(False)

    plots.heat_map(validation, "micro_f1", "gamma", "alpha", right)
    right.set(
        title="Sensitivity, on validation rows", xlabel="γ (sparsity)", ylabel="α (row graph)"
    )
    figure.axes[-1].set_ylabel("Micro-F1 of ML-kNN")
    x, y = (validation.indexes[name].get_loc(getattr(chosen, name)) for name in ("gamma", "alpha"))
    right.add_patch(
        Rectangle((x - 0.5, y - 0.5), 1, 1, fill=False, ec=_ACCENT, lw=3, clip_on=False)
    )
    return figure


def comparison_figure(comparison: "Comparison", metric: str | None = None) -> Figure:
    """The curves on each data set and, below them, the critical-difference diagram."""
    names = comparison.scores["data"].to_numpy().tolist()
    n_methods = comparison.scores.sizes["selector"]
    columns = min(len(names), 3)
    heights = [3.4] * math.ceil(len(names) / columns)
    has_diagram = len(names) > 1 and n_methods > 1
    heights += [1.4 + 0.25 * n_methods] * has_diagram
    figure = Figure(figsize=(4.2 * columns + 1.6, sum(heights)), layout="constrained")
    parts = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    for place, name in enumerate(names):
        ax = parts[place // columns].add_subplot(1, columns, place % columns + 1)
        plots.curves(comparison, metric, name, legend=place == columns - 1, ax=ax)
    if has_diagram:
        plots.critical_difference(comparison, metric, ax=parts[-1].add_subplot())
    return figure


def _pixels(image: Float[np.ndarray, "h w"], order: Int[np.ndarray, " k"], ax: Axes) -> None:
    ax.imshow(image, cmap="Greys", aspect="auto", vmax=1.5 * image.max())
    rows, columns = np.unravel_index(order, image.shape)
    ax.scatter(columns, rows, s=430, color=_ACCENT, edgecolors="white")
    for rank, (row, column) in enumerate(zip(rows, columns, strict=True), 1):
        ax.text(column, row, str(rank), ha="center", va="center", color="white", weight="bold")
    ax.set(xticks=[], yticks=[], title="Chosen pixels", xlabel="By rank, over the mean digit")
