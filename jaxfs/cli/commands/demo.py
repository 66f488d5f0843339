"""`jaxfs demo`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import jaxfs
from jaxfs.cli.options import Output
from jaxfs.cli.outputs import check_outputs, write_figure, write_rows
from jaxfs.cli.terminal import Report, described, note, rounded

#: The bars that a seven-segment display lights for 0, 1, … 9: clockwise from the top, then middle.
SEGMENTS = ("abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc", "abcdefg", "abcdfg")
N_TRAIN, N_TUNE = 1200, 800  # of 1,797 rows; the sweep fits the first 800 and is scored on 400
N_PIXELS, N_RANDOM = 16, 10
GRID: dict[str, Any] = {"alpha": [0.01, 0.1, 1, 10, 100], "gamma": [0.01, 0.03, 0.1, 0.2, 0.4]}
_METRICS = ("average_precision", "micro_f1", "hamming_loss")

Figure = Annotated[Path, Option(metavar="FILE", help="Where to save the figure.")]


def demo(figure: Figure = Path("jaxfs-demo.png"), output: Output = None) -> Report:
    """Choose 16 pixels of handwritten digits, score them and draw a figure. No download."""
    check_outputs(tables=[output], figure=figure)
    note("Data: scikit-learn's 8×8 digits (Alpaydin and Kaynak, UCI).")
    note("The seven labels are derived: they are the segments that would display each digit.")
    data = digits()
    train = data.take(slice(N_TRAIN))

    note("Sweeping α and γ, and choosing by rows cut from the training set…")
    tuning = replace(train, n_train=N_TUNE)
    selector = jaxfs.RMLFS(n_features_to_select=N_PIXELS)
    swept = jaxfs.sweep(selector, train.X[:N_TUNE], data.Y[:N_TUNE], **GRID)  # type: ignore[index]
    validation = jaxfs.evaluate(swept, tuning, sizes=N_PIXELS).squeeze("n_features", drop=True)
    place: Any = validation.micro_f1.argmax(...)
    best = {name: GRID[name][int(index)] for name, index in place.items()}

    note(f"Fitting RMLFS({described(best)}) on all {N_TRAIN:,} training rows…")
    fits = {
        f"γ = {gamma}": jaxfs.RMLFS(best["alpha"], gamma=gamma, n_features_to_select=N_PIXELS)
        for gamma in GRID["gamma"]
    }
    for each in fits.values():
        each.fit(train.X, train.Y)
    selector = fits[f"γ = {best['gamma']}"]
    scores = _held_out(selector.order_, data)
    rows = [{"pixels": name, **row} for name, row in scores.items()]
    write_rows(rows, output)
    write_figure(jaxfs.plots.demo_figure(fits, selector, train.X, validation), figure)

    chosen = [data.feature_names[j] for j in selector.order_[:N_PIXELS]]
    n_test = len(data.X) - N_TRAIN
    heading = f"ML-kNN on {n_test} held-out digits, which played no part in the choice:"
    titles = (f"{N_PIXELS} by RMLFS", f"{N_PIXELS} at random (mean of {N_RANDOM})", "all 64")
    shown = [rounded(row | {"pixels": title}) for title, row in zip(titles, rows, strict=True)]
    view = [heading, shown, "Next: jaxfs select yours.csv --labels a,b"]
    return Report(
        {"selected": chosen, "parameters": best, "scores": scores, "figure": figure}, view
    )


def digits() -> "jaxfs.Dataset":
    """The digits, labelled by their segments. The last 597 are held out."""
    import numpy as np
    from sklearn.datasets import load_digits

    bundle = load_digits()
    lit = np.array([[bar in bars for bar in "abcdefg"] for bars in SEGMENTS], dtype=float)
    data = jaxfs.Dataset.from_arrays(bundle.data, lit[bundle.target], "digits")
    return replace(data, feature_names=list(bundle.feature_names), n_train=N_TRAIN)


def _held_out(order: Any, data: "jaxfs.Dataset") -> dict[str, dict[str, float]]:
    """The scores of the chosen pixels, of as many drawn at random, and of all."""
    import numpy as np
    import xarray as xr

    generator = np.random.default_rng(0)
    varying = np.flatnonzero(np.ptp(data.X[:N_TRAIN], axis=0))  # no draw is wasted on a blank pixel
    draws = [generator.permutation(varying) for _ in range(N_RANDOM)]
    results = {
        "rmlfs": jaxfs.evaluate(order, data, sizes=N_PIXELS),
        "random": jaxfs.evaluate(xr.DataArray(draws, dims=("draw", "rank")), data, sizes=N_PIXELS),
        "all": jaxfs.evaluate(order, data, sizes=1.0),
    }
    return {name: {m: float(r[m].mean()) for m in _METRICS} for name, r in results.items()}
