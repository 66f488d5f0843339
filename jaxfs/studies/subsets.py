"""The subsets that a grid's points choose, at several sizes or at each one's own."""

from collections.abc import Mapping, Sequence
from typing import Any

import xarray as xr

from jaxfs.selectors.base import Selector
from jaxfs.studies.sweeping import sweep

SIZE = "n_features_to_select"


def subsets_of(swept: xr.Dataset, sizes: Sequence[int] | None) -> xr.Dataset:
    """Each point's `order`, and over "n_features" how many of it are `kept`: none if it failed."""
    if sizes is None:
        kept = swept.n_selected.expand_dims("n_features", axis=-1)
    else:
        counts = xr.DataArray(list(sizes), {"n_features": list(sizes)})
        kept = (swept.order.isel(rank=0, drop=True) >= 0) * counts
    return xr.Dataset({"order": swept.order, "kept": kept})


def sweep_subsets(
    selector: Selector,
    rows: Sequence[Any],
    categorical: Any,
    sizes: Sequence[int] | None,
    axes: Mapping[str, Any],
) -> xr.Dataset:
    """`subsets_of` a sweep of (X, Y), with a fit for each size where the order depends on it."""

    def swept(**more: Any) -> xr.Dataset:
        return sweep(selector, *rows, categorical=categorical, **axes, **more)

    if SIZE in axes:
        if sizes is not None:
            raise ValueError(f"Give sizes or a grid of {SIZE}, not both.")
        return subsets_of(swept(), None)
    if sizes is not None and selector.order_depends_on_size:
        each = swept(**{SIZE: list(sizes)}).rename({SIZE: "n_features"})
        return xr.Dataset({"order": each.order, "kept": each.n_selected})
    largest = selector.n_features_to_select if sizes is None else max(sizes)
    return subsets_of(swept(**{SIZE: [largest]}).squeeze(SIZE, drop=True), sizes)
