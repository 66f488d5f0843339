"""`jaxfs evaluate`."""

from typing import Annotated, Any

from typer import Option

import jaxfs
from jaxfs.cli.choosing import Choice
from jaxfs.cli.options import Data, Output, Save, Scoring
from jaxfs.cli.outputs import check_outputs, write_result, write_rows
from jaxfs.cli.reading import Reading, note_missing, require_labels
from jaxfs.cli.terminal import Report, Row, rounded

Seed = Annotated[int, Option(metavar="N", help="Shuffles the folds.", rich_help_panel="Scoring")]


def evaluate(
    source: Data,
    choice: Choice,
    scoring: Scoring,
    reading: Reading,
    seed: Seed = 0,
    output: Output = None,
    save: Save = None,
) -> Report:
    """Score a method's features by how well a learner predicts held-out rows from them."""
    data = reading.load(source)
    require_labels(data, "Scoring")
    check_outputs(data.files, tables=[output], result=save)
    method, selector = choice.one(data)
    note_missing(data)
    how: dict[str, Any] = scoring.keywords() | {"seed": seed}
    scores = jaxfs.evaluate(selector, data, **how)
    how["sizes"] = 1.0  # any order serves for all the features
    whole = jaxfs.evaluate(jaxfs.baselines.Random(), data, **how)

    metrics = list(map(str, scores.data_vars))
    rows, (everything,) = _rows(scores, metrics), _rows(whole, metrics)
    mean = {name: float(scores[name].mean()) for name in metrics}
    write_rows(rows, output)
    write_result(scores, save)

    shown = [*rows, {"n_features": "mean"} | mean] if len(rows) > 1 else [*rows]
    shown.append({**everything, "n_features": f"all {everything['n_features']}"})
    folds = f"{scores.n_folds}-fold cross-validation, selecting anew in each fold"
    lower = [name for name in metrics if scores[name].attrs["better"] == "lower"]
    view = [
        f"{method} on {data.name}, scored by {scores.learner} on "
        f"{'the standard test rows' if scores.split == 'standard' else folds}.",
        list(map(rounded, shown)),
        f"Lower is better for {', '.join(lower)}." if lower else "Higher is better.",
    ]
    document = {"method": method, **scores.attrs, "set_aside": data.set_aside}
    return Report(document | {"scores": rows, "mean": mean, "all_features": everything}, view)


def _rows(scores: Any, metrics: list[str]) -> list[Row]:
    return scores.to_dataframe()[metrics].reset_index().to_dict("records")
