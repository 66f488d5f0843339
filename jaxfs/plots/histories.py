"""The objective against the iteration, for fitted selectors."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from jaxfs.plots.text import literal


def convergence(
    selectors: Any, ax: Axes | None = None, *, limit: float | Literal["last"] | None = None
) -> Axes:
    """The objective after each iteration, with a line for each selector.

    Args:
        selectors: A fitted selector that optimises, a list of them, or a dict of them by name.
        ax: Where to draw.
        limit: If given, draw |f − limit|/|limit| on a logarithmic axis, where a linear rate is a
            straight line. It is the known optimum, or "last" for each run's own final value.
    """
    runs = _named(selectors)
    for name, selector in runs:
        if not hasattr(selector, "history_"):
            raise ValueError(f"{name} has no history_: pass a fitted selector that optimises.")
    ax = ax or plt.subplots(figsize=(6, 4), layout="constrained")[1]
    for name, selector in runs:
        values = np.asarray(selector.history_, dtype=float)
        if limit is not None:
            end = selector.objective_ if limit == "last" else limit
            gaps = np.abs(values - end) / (abs(end) or 1)
            values = np.where(gaps > 0, gaps, np.nan)
        marker = "o" if len(values) <= 30 else None
        ax.plot(np.arange(len(values)) + 1, values, marker=marker, ms=3, label=literal(name))
    ax.set(xlabel="Iteration", ylabel="Objective")
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    if limit is not None:
        ax.set(yscale="log", ylabel="Relative gap to the limit")
    if len(runs) > 1:
        ax.legend(frameon=False)
    return ax


def _named(selectors: Any) -> list[tuple[Any, Any]]:
    if isinstance(selectors, Mapping):
        return list(selectors.items())
    several = selectors if isinstance(selectors, Sequence) else [selectors]
    return [(" ".join(repr(selector).split()), selector) for selector in several]
