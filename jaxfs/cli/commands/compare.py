"""`jaxfs compare`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import jaxfs
from jaxfs.cli.choosing import Choice
from jaxfs.cli.methods import describe_target
from jaxfs.cli.options import Save, Scoring
from jaxfs.cli.outputs import check_outputs, write_figure, write_result
from jaxfs.cli.reading import Reading, note_missing, require_labels
from jaxfs.cli.terminal import Report, note


def _option(metavar: str, text: str, *flags: str, panel: str | None = None) -> Any:
    return Option(*flags, metavar=metavar, help=text, rich_help_panel=panel)


def compare(
    sources: Annotated[list[str], Argument(metavar="DATA...", help="Files or benchmarks' names.")],
    choice: Choice,
    scoring: Scoring,
    reading: Reading,
    metric: Annotated[str | None, _option("NAME", "The table's metric.", panel="Scoring")] = None,
    seeds: Annotated[int, _option("N", "How many seeds to repeat with.", panel="Scoring")] = 1,
    jobs: Annotated[
        int | None, _option("N", "Local processes; -1 is one a core.", panel="Running")
    ] = None,
    scheduler: Annotated[
        str | None, _option("ADDRESS", "Run on this Dask scheduler's workers.", panel="Running")
    ] = None,
    directory: Annotated[
        Path | None, _option("FOLDER", "Keep finished work here, and resume.", panel="Running")
    ] = None,
    output: Annotated[
        Path | None, _option("FILE", "Also write the table: .md, .tex or .csv.", "--output", "-o")
    ] = None,
    figure: Annotated[
        Path | None, _option("FILE", "Draw the curves and the critical-difference diagram.")
    ] = None,
    save: Save = None,
) -> Report:
    """Score several methods on several data sets, and rank them: --method a,b,c."""
    from jaxfs.inputs.parameters import check_choice
    from jaxfs.metrics import METRICS

    sets = [reading.load(source) for source in sources]
    files = [file for data in sets for file in data.files]
    check_outputs(files, scores=output, result=save, figure=figure)
    for data in sets:
        require_labels(data, "Scoring")
        note_missing(data)
    if metric and (known := METRICS.get(describe_target(sets[0])[0])):
        check_choice("metric", metric, known)
    comparison = jaxfs.compare(
        choice.several(sets[0]),
        sets,
        **scoring.keywords(),
        seeds=seeds,
        directory=directory,
        n_jobs=jobs,
        scheduler=scheduler,
    )

    metric = metric or comparison.metrics[0]
    table, mean_ranks = comparison.table(metric), comparison.mean_ranks()
    write_result(comparison, save)
    if output:
        table.write(output)
        note(f"Wrote {output}.")
    if figure:
        write_figure(jaxfs.plots.comparison_figure(comparison, metric), figure)

    document = {
        "metric": metric,
        **comparison.scores.attrs,
        "scores": {
            m: comparison.table(m).to_frame().to_dict("records") for m in comparison.metrics
        },
        "mean_ranks": mean_ranks.to_dict("index"),
        "failures": comparison.failures.to_dict("records"),
    }
    ranks = mean_ranks.map("{:.2f}".format).reset_index(names="Mean rank").to_dict("records")
    return Report(document, [repr(table), ranks, *_significance(table)])


def _significance(table: Any) -> list[str]:
    N, k = table.mean.shape
    if N < 2 or k < 2:
        return []
    p = jaxfs.stats.iman_davenport(table.ranks.to_numpy()).p_value
    distance = jaxfs.stats.nemenyi(k, N)
    return [f"Iman–Davenport p = {p:.3g}; mean ranks {distance:.2f} apart differ (Nemenyi, 0.05)."]
