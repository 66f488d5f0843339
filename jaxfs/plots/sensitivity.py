"""How a result varies over a sweep's parameters."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.colors import Normalize

from jaxfs.inputs.parameters import check_choice, check_count
from jaxfs.plots.text import literal

_MOST_LABELLED = 100  # cells


def heat_map(
    result: xr.Dataset, variable: str, x: str, y: str, ax: Axes | None = None, **at: Any
) -> Axes:
    """One variable over two parameters. Brighter is better, where the variable has a direction.

    Args:
        result: A sweep, its evaluation, its stability, or a grid's `tuning_`.
        variable: Such as "objective" or "average_precision".
        x: The parameter that runs across.
        y: The parameter that runs up.
        ax: Where to draw.
        **at: A value to hold another dimension at. The rest are averaged, as the title says.
    """
    cells, note = _reduce(result, variable, {"y": y, "x": x}, at)
    ax = ax or plt.subplots(figsize=(5.5, 4.2), layout="constrained")[1]
    image = ax.imshow(cells, cmap=_colours(cells), origin="lower", aspect="auto")
    _label_grid(ax, cells, note)
    if cells.size <= _MOST_LABELLED:
        digits = _digits(cells.to_numpy())
        for (row, column), value in np.ndenumerate(cells):
            is_bright = np.isnan(value) or image.cmap(image.norm(value))[1] > 0.6
            ink = "black" if is_bright else "white"
            ax.text(column, row, f"{value:.{digits}g}", ha="center", va="center", size=7, color=ink)
    ax.figure.colorbar(image, ax=ax, label=_spoken(variable))
    return ax


def bars(
    result: xr.Dataset, variable: str, x: str, y: str, ax: Axes | None = None, **at: Any
) -> Axes:
    """The papers' 3-D bars of one variable over two parameters. The arguments are `heat_map`'s.

    Bars rise from zero, so their heights compare honestly. Colour shows the small differences.
    """
    cells, note = _reduce(result, variable, {"y": y, "x": x}, at)
    space: Any = ax or plt.figure(figsize=(6, 5), layout="constrained").add_subplot(projection="3d")
    if space.name != "3d":
        raise ValueError("bars needs 3-D axes: make them with add_subplot(projection='3d').")
    rows, columns = np.nonzero(np.isfinite(cells.to_numpy()))
    heights = cells.to_numpy()[rows, columns]
    colours = colormaps[_colours(cells)](Normalize()(heights))
    space.bar3d(columns - 0.3, rows - 0.3, 0, 0.6, 0.6, heights, color=colours)
    _label_grid(space, cells, note)
    space.set_zlabel(_spoken(variable))
    space.set_box_aspect(None, zoom=0.88)
    space.tick_params(labelsize=8, pad=0)
    space.xaxis.labelpad = 16  # clear of slanted ticks
    return space


def regularisation_path(
    sweep: xr.Dataset, x: str = "gamma", ax: Axes | None = None, *, named: int = 8, **at: Any
) -> Axes:
    """Each feature's score against one parameter.

    Args:
        sweep: From `jaxfs.sweep`.
        x: The parameter. Its axis is logarithmic if it spans a factor of ten.
        ax: Where to draw.
        named: How many features, those with the highest mean score, get a colour and a name.
        **at: As for `heat_map`.
    """
    scores, note = _reduce(sweep, "scores", {"x": x, "feature": "feature"}, at)
    is_numeric = scores[x].dtype.kind in "iuf"
    scores = scores.sortby(x) if is_numeric else scores
    across = scores[x].to_numpy() if is_numeric else np.array(_ticks(scores[x]))
    order = np.argsort(-scores.mean(x).to_numpy(), kind="stable")
    leading, rest = np.split(order, [check_count("named", named, 0)])
    ax = ax or plt.subplots(figsize=(6.5, 4), layout="constrained")[1]
    for name, line in zip(_ticks(scores.feature[leading]), scores.T[leading], strict=True):
        ax.plot(across, line, marker="o", ms=3, label=name, zorder=3)
    if len(rest):
        ax.plot(across, scores[:, rest], color="0.8", lw=0.6)
    if is_numeric and 0 < 10 * across[0] <= across[-1]:
        ax.set_xscale("log")
    ax.set(xlabel=literal(x), ylabel="Score")
    ax.set_title(note, size="medium", wrap=True)
    if len(leading):
        ax.legend(title="Feature", frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def stability_curve(result: xr.Dataset, ax: Axes | None = None, **at: Any) -> Axes:
    """The index from `jaxfs.stability` against the subset's size. `at` is as for `heat_map`."""
    index, note = _reduce(result, "stability", {"x": "n_features"}, at)
    ax = ax or plt.subplots(figsize=(5.5, 4), layout="constrained")[1]
    ax.plot(index.n_features, index, marker="o", ms=4)
    ax.axhline(0, color="0.6", lw=0.8, ls="--")
    ax.locator_params(axis="x", integer=True)
    ax.set(xlabel="Number of features", ylabel="Stability (0 is chance)", ylim=(None, 1.03))
    ax.set_title(_over(result, note), size="medium", wrap=True)
    return ax


def selection_frequency(
    result: xr.Dataset, ax: Axes | None = None, *, shown: int = 20, **at: Any
) -> Axes:
    """How often each of the most often chosen features was chosen.

    Args:
        result: From `jaxfs.stability`.
        ax: Where to draw.
        shown: The most features to show.
        **at: As for `heat_map`, such as `n_features=10`.
    """
    frequency, note = _reduce(result, "frequency", {"feature": "feature"}, at)
    order = np.argsort(-frequency.to_numpy(), kind="stable")[: check_count("shown", shown)]
    frequency = frequency[order][frequency[order] > 0]
    height = 1.4 + 0.2 * len(frequency)
    ax = ax or plt.subplots(figsize=(5.5, height), layout="constrained")[1]
    ax.barh(range(len(frequency)), frequency, tick_label=_ticks(frequency.feature))
    ax.set(xlabel="Selection frequency", ylabel="Feature", xlim=(0, 1))
    ax.set_ylim(len(frequency) - 0.4, -0.6)
    ax.set_title(_over(result, note), size="medium", wrap=True)
    return ax


def _reduce(
    result: xr.Dataset, variable: str, kept: Mapping[str, str], at: Mapping[str, Any]
) -> tuple[xr.DataArray, str]:
    """A variable over the kept dimensions, and a note of what became of the others."""
    numeric = [name for name, values in result.data_vars.items() if values.dtype.kind in "biuf"]
    check_choice("variable", variable, numeric)
    values = result[variable]
    others = [str(dim) for dim in values.dims]
    for role, dim in kept.items():
        check_choice(role, dim, others)
        others.remove(dim)
    places = {dim: 0 for dim in others if values.sizes[dim] == 1}
    for dim, value in at.items():
        check_choice("A dimension to hold", dim, others)
        places[dim] = _place(values[dim], value)
    notes = [f"{literal(dim)} = {_ticks(values[dim])[place]}" for dim, place in places.items()]
    if averaged := [dim for dim in others if dim not in places]:
        notes.append("mean over " + ", ".join(map(literal, averaged)))
    # A failed point makes its cell NaN: a mean over the rest would not compare with its neighbours.
    cells = values.isel(places).mean(averaged, skipna=False, keep_attrs=True)
    if cells.isnull().all():
        raise ValueError(
            f"{variable} is NaN in every cell. Choose another variable, or hold a dimension at a "
            "value where no point failed."
        )
    return cells.transpose(*kept.values()), "; ".join(notes)


def _place(coordinate: xr.DataArray, value: Any) -> int:
    """Where a value is in a coordinate. A number may be given as its tick shows it."""
    values, ticks = coordinate.to_numpy().tolist(), _ticks(coordinate)
    if value not in values and _tick(value) in ticks:
        return ticks.index(_tick(value))
    check_choice(str(coordinate.name), value, values)
    return values.index(value)


def _tick(value: Any) -> str:
    return f"{float(f'{value:.3g}'):g}" if isinstance(value, float) else literal(value)


def _ticks(coordinate: xr.DataArray) -> list[str]:
    return [_tick(value) for value in coordinate.to_numpy().tolist()]


def _label_grid(ax: Axes, cells: xr.DataArray, note: str) -> None:
    for axis, name in zip((ax.yaxis, ax.xaxis), cells.dims, strict=True):
        stride = -(-cells.sizes[name] // 10)
        axis.set_ticks(range(0, cells.sizes[name], stride), _ticks(cells[name])[::stride])
        axis.set_label_text(literal(name))
    if sum(len(tick.get_text()) for tick in ax.get_xticklabels()) > 26:
        ax.tick_params(axis="x", labelrotation=45)
    ax.set_title(note, size="medium", wrap=True)


def _colours(cells: xr.DataArray) -> str:
    return "viridis_r" if cells.attrs.get("better") == "lower" else "viridis"


def _digits(values: np.ndarray) -> int:
    """Three significant digits, or four where three would hardly tell the cells apart."""
    return 4 if np.nanmax(values) - np.nanmin(values) < 0.02 * np.nanmax(np.abs(values)) else 3


def _spoken(variable: str) -> str:
    return literal(variable.replace("_", " ").capitalize().replace("f1", "F1"))


def _over(result: xr.Dataset, note: str) -> str:
    return f"Over {literal(result.attrs.get('over', 'the subsets'))}\n{note}".strip()
