"""`jaxfs select`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from jaxfs.cli.choosing import Choice
from jaxfs.cli.options import Data, Output
from jaxfs.cli.outputs import check_outputs, write_rows
from jaxfs.cli.reading import Reading, training_rows
from jaxfs.cli.terminal import Report, counted, note

Reduced = Annotated[
    Path | None,
    Option(metavar="FILE", help="Write the data with only the chosen columns and the labels."),
]


def select(
    source: Data, choice: Choice, reading: Reading, output: Output = None, reduced: Reduced = None
) -> Report:
    """Choose the best features."""
    data = reading.load(source)
    check_outputs(data.files, tables=[output, reduced])
    method, selector = choice.one(data)
    train, facts = training_rows(data)
    fitted: Any = selector.fit(train.features(), train.Y, categorical=train.categorical)

    chosen = fitted.order_[: fitted.n_selected_].tolist()
    names, scores = [data.feature_names[j] for j in chosen], fitted.scores_[chosen].tolist()
    rows = [
        {"rank": rank, "feature": name, "score": score}
        for rank, (name, score) in enumerate(zip(names, scores, strict=True), 1)
    ]
    write_rows(rows, output, columns=["rank", "feature", "score"])
    if reduced:
        from jaxfs.data import write_reduced

        write_reduced(data, chosen, reduced)
        note(f"Wrote {reduced}.")

    outcome = {n: getattr(fitted, f"{n}_", None) for n in ("status", "n_iter", "objective")}
    heading = f"{method} chose {len(chosen):,} of {counted(facts['n_features'], 'feature')}"
    if outcome["status"]:
        heading += f" ({outcome['status']} after {counted(fitted.n_iter_, 'iteration')})"
    view: list[object] = [f"{heading}.", rows] if rows else [f"{heading}."]
    if hasattr(fitted, "coef_") and (idle := scores.count(0)):
        view.append(f"The last {idle:,} have no weight, and are in order of nearness to entering.")
    document = {"selected": names, "indices": chosen, "scores": scores, "method": method}
    return Report(document | outcome | facts | {"parameters": selector.get_params()}, view)
