"""`jaxfs verify`."""

from typing import Annotated, Any

from typer import Option

import jaxfs
from jaxfs.cli.choosing import Choice
from jaxfs.cli.options import Data, Grid, Output
from jaxfs.cli.outputs import check_outputs, write_rows
from jaxfs.cli.reading import Reading, training_rows
from jaxfs.cli.terminal import Report
from jaxfs.cli.values import read_grid, read_list

Checks = Annotated[
    list[str] | None,
    Option(
        metavar="A,B",
        help="Run only these: gradient, descent, stationarity, optimality, majorisation, rate; "
        "for streams, stream and dependency.",
    ),
]


def verify(
    source: Data,
    choice: Choice,
    reading: Reading,
    grid: Grid = None,
    check: Checks = None,
    starts: Annotated[int, Option(metavar="N", help="How many starts at each setting.")] = 1,
    max_iter: Annotated[int | None, Option(metavar="N", help="The most steps in a run.")] = None,
    seed: Annotated[int, Option(metavar="N", help="Seeds the random starts.")] = 0,
    output: Output = None,
) -> Report:
    """Check a solver's convergence claims on real data. Exits with 1 unless they hold."""
    from jaxfs.studies.sweeping import grid_axes

    data = reading.load(source)
    check_outputs(data.files, tables=[output])
    method, selector = choice.one(data, with_solver=False)
    axes: dict[str, Any] = grid_axes(selector, read_grid(grid)) if grid else {}
    if "max_iter" in axes:
        raise ValueError("verify runs past the method's max_iter. Limit it with --max-iter.")
    if choice.solver and "solver" in axes:
        raise ValueError("Give --solver or --grid solver=A,B, not both.")
    axes.setdefault("solver", choice.own_solver)
    train, facts = training_rows(data)
    report = jaxfs.verify(
        selector,
        train.features(),
        train.Y,
        categorical=train.categorical,
        checks=read_list(",".join(check)) if check else None,
        starts=starts,
        max_iter=max_iter,
        seed=seed,
        **axes,
    )
    rows = [
        {"check": n, "verdict": c.verdict, "reason": c.reason} for n, c in report.checks.items()
    ]
    write_rows(rows, output)
    return Report({"method": method, **facts, **report.to_dict()}, [report], report.passed)
