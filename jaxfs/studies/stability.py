"""How much the chosen subset changes, over a grid or over bootstrap samples."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr
from jaxtyping import ArrayLike
from sklearn.base import clone
from sklearn.utils import resample

from jaxfs.inputs.limits import require_memory
from jaxfs.inputs.parameters import check_choice, check_count
from jaxfs.learners.names import seeded
from jaxfs.studies.evaluation.evaluate import check_sizes
from jaxfs.studies.progress import track
from jaxfs.studies.subsets import subsets_of, sweep_subsets
from jaxfs.studies.sweeping import grid_axes


def stability(
    selection: Any,
    X: Any = None,
    Y: Any = None,
    /,
    *,
    sizes: Any = None,
    over: str | Sequence[str] | None = None,
    n_samples: int = 20,
    seed: int = 0,
    categorical: ArrayLike | None = None,
    progress: bool = True,
    **grid: Any,
) -> xr.Dataset:
    """How alike the subsets are that a sweep's points choose, or a selector on bootstrap samples.

    The index is Nogueira, Sechidis and Brown's (2018). For M subsets of mean size k, with feature f
    in a fraction p_f of them, it is 1 − M/(M − 1) · Σ p_f(1 − p_f) / (k(1 − k/d)). It is 1 for
    identical subsets and 0 in expectation for random ones, and is NaN if k is 0 or d.

    Args:
        selection: A sweep, or a selector, which is left as it is.
        X: For a selector, the features, as for `fit`.
        Y: For a selector, the target.
        sizes: Counts or fractions. By default, each fit's own selected set.
        over: For a sweep, the parameters to compare across. By default, all.
        n_samples: The number of bootstrap samples.
        seed: Seeds the samples, and a `random_state` that is None.
        categorical: As for `fit`.
        progress: Whether long work shows a bar.
        **grid: For a selector, parameter values at each combination of which to measure.

    Returns:
        `stability`, and each feature's selection `frequency`, over "n_features" and the parameters
        that were not compared across. Failed fits are left out; `n_subsets` counts the others.
    """
    if isinstance(selection, xr.Dataset):
        if X is not None or grid or "order" not in selection:
            raise ValueError("Pass a sweep alone, or a selector with X and Y.")
        sizes = None if sizes is None else check_sizes(sizes, selection.sizes["feature"])
        parameters = list(selection.n_selected.dims)
        across = parameters if over is None else [over] if isinstance(over, str) else list(over)
        for name in across:
            check_choice("over", name, parameters)
        result = _agreement(subsets_of(selection, sizes), selection.feature, across)
        return result.assign_attrs(over="the values of " + ", ".join(map(str, across)))

    axes = grid_axes(selection, grid)
    if X is None or over is not None:
        raise ValueError("A selector's stability needs X, and is over bootstrap samples alone.")
    selector = seeded(selection, check_count("seed", seed, 0, 2**32 - 1))
    checked = clone(selector)
    d = checked._task(X, Y, categorical).n_features
    sizes = None if sizes is None else check_sizes(sizes, d)
    generator, found = np.random.RandomState(seed), []
    for _ in track(range(check_count("n_samples", n_samples, 2)), n_samples, "Samples", progress):
        drawn = resample(*([X] if Y is None else [X, Y]), random_state=generator)
        rows = [drawn] if Y is None else drawn
        found.append(sweep_subsets(selector, rows, categorical, sizes, axes if grid else {}))
    names = getattr(checked, "feature_names_in_", None)
    features = np.arange(d) if names is None else names.astype(str)
    result = _agreement(xr.concat(found, "sample"), features, ["sample"])
    return result.assign_attrs(over=f"{n_samples} bootstrap samples", seed=seed)


def _agreement(subsets: xr.Dataset, features: Any, across: Sequence[Any]) -> xr.Dataset:
    d, count = len(features), int(np.prod([subsets.sizes[name] for name in across]))
    if count < 2:
        raise ValueError("Stability compares subsets, so the sweep needs at least two points.")
    require_memory(2 * subsets.kept.size * d, f"Comparing {subsets.kept.size:,} subsets")
    places = subsets.order.copy(data=np.argsort(subsets.order.to_numpy())).drop_vars("rank")
    chosen = (
        places.rename(rank="feature").assign_coords(feature=np.asarray(features)) < subsets.kept
    )
    M = (subsets.order.isel(rank=0, drop=True) >= 0).broadcast_like(subsets.kept).sum(across)
    frequency = chosen.sum(across) / M.where(M > 0)
    k = frequency.sum("feature")
    spread = (frequency * (1 - frequency)).sum("feature") * M / (M - 1).where(M > 1)
    index = 1 - spread / (k * (1 - k / d)).where((k > 0) & (k < d))
    result = xr.Dataset(
        {"stability": index.assign_attrs(better="higher"), "frequency": frequency, "n_subsets": M}
    )
    if "n_features" not in result.coords:
        result.coords["n_features"] = [round(float(k.mean()))]
    return result.transpose(..., "n_features", "feature")
