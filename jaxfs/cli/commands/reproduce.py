"""`jaxfs reproduce`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from jaxfs.cli.outputs import check_outputs, write_figure, write_result
from jaxfs.cli.terminal import Report, note


def _flag(name: str, text: str) -> Any:
    return Option(name, help=text)


def reproduce(
    paper: Annotated[str, Argument(metavar="PAPER", help="rmlfs, umlfs, fssrs or eigenfs.")],
    protocol: Annotated[
        str, Option(metavar="NAME", help="fair tunes on training rows; paper, on the test rows.")
    ] = "fair",
    quick: Annotated[bool, _flag("--quick", "A few small data sets.")] = False,
    full: Annotated[bool, _flag("--full", "Thin no grid and cap no sample.")] = False,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FOLDER", help="Default: reproduction/PAPER."),
    ] = None,
    redraw: Annotated[bool, _flag("--redraw", "Run nothing: use the folder's result.")] = False,
    jobs: Annotated[
        int | None, Option(metavar="N", help="Local processes; -1 is one a core.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
) -> Report:
    """Run a paper's experiment, and write a page with a verdict on each of its claims."""
    from jaxfs.inputs.parameters import check_choice
    from jaxfs.studies.reproduction import papers
    from jaxfs.studies.reproduction.design import Effort
    from jaxfs.studies.reproduction.outcome import Outcome
    from jaxfs.studies.reproduction.page import PAGE_FILES, RESULT_FILE, Page

    paper = paper.lower()
    check_choice("PAPER", paper, papers.PAPERS)
    check_choice("--protocol", protocol, PAGE_FILES)
    if quick + full + redraw > 1:
        raise ValueError("Give only one of --quick, --full and --redraw.")
    folder = (output or Path("reproduction", paper)).expanduser()
    saved, path = folder / RESULT_FILE, folder / PAGE_FILES[protocol]
    _check_page(path)
    if redraw:
        result = papers.load_reproduction(paper, saved)
    else:
        _make(folder)
        check_outputs(result=saved)
        effort: Effort = "quick" if quick else "full" if full else "default"
        running: dict[str, Any] = {"n_jobs": jobs, "scheduler": scheduler}
        result = papers.reproduce(paper, effort, directory=folder / "cells", **running)
        write_result(result, saved)

    page = Page(papers.PAPERS[paper], Outcome(result, protocol))
    _write(page, path)
    failures = result.attrs["failures"]
    for failure in failures:
        note(f"Failed: {failure}", colour="yellow")
    document = {
        "paper": paper,
        "protocol": protocol,
        "effort": result.attrs["effort"],
        "page": path,
        "claims": [{name.lower(): text for name, text in row.items()} for row in page.claims],
        "tables": {
            str(measure): page.outcome.table(measure).to_frame().to_dict("records")
            for measure in page.paper.measures
        },
        "failures": failures,
    }
    claims = ["{Claim}: {Verdict}.\n  {Evidence}".format_map(row) for row in page.claims]
    heading = f"Means over the data sets, with published figures in brackets. {page.conditions}"
    return Report(document, [heading, page.means, "\n".join(claims)], passed=not failures)


def _check_page(path: Path) -> None:
    """`--output .` must not cost a project its README."""
    from jaxfs.studies.reproduction.page import MARK

    if path.is_file() and not path.read_bytes().startswith(MARK.encode()):
        raise ValueError(f"{path} was not written by this command. Give --output another folder.")


def _make(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ValueError(f"Cannot use {folder} as a folder: {error.strerror}.") from error


def _write(page: Any, path: Path) -> None:
    from jaxfs.data.writing import atomic_write
    from jaxfs.plots.reproduction import draw

    for figure in page.figures:
        write_figure(draw(figure), path.with_name(f"{figure.name}.png"), dpi=90)
    with atomic_write(path) as draft:
        draft.write_text(page.markdown(), encoding="utf-8")
    note(f"Wrote {path}.")
