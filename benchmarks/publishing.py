"""Putting the saved results into the manual: the growth jobs as a plot, and the rest as a table."""

from pathlib import Path

from benchmarks.jobs import growth
from benchmarks.results import Result, read, table, table_beside

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
ON_GPU = Path(__file__).with_name("results-gpu.json")
MARK = "<!-- python -m benchmarks --publish writes everything below. -->\n"


def publish(results: list[Result]) -> None:
    """Rewrite the page's tables and its plot."""
    PAGE.write_text(page(results), encoding="utf-8")
    _plot(results, PAGE.with_name("scaling.png"))


def page(results: list[Result]) -> str:
    """The page, with these results in its tables."""
    plotted = {job.name for job in growth.JOBS}
    prose = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    on_cpu = table([each for each in results if each.name not in plotted])
    text, on_gpu = f"{prose}{MARK}\n## Every job\n\n{on_cpu}\n", read(ON_GPU)
    return f"{text}\n## Jobs on a GPU\n\n{table_beside(on_gpu, results)}\n" if on_gpu else text


def _plot(results: list[Result], path: Path) -> None:
    from matplotlib.figure import Figure

    found = {(each.name, each.data): each for each in results}
    figure = Figure(figsize=(9, 5.5), layout="constrained")
    times, memories = figure.subplots(2, len(growth.USUAL), sharex="col", sharey="row")
    for side, time, memory in zip(growth.USUAL, times, memories, strict=True):
        shapes = [growth.grown(side, factor) for factor in growth.FACTORS]
        sizes = [shape[side] for shape in shapes]
        for method in growth.METHODS:
            points = [found[growth.identity(method, shape)] for shape in shapes]
            time.loglog(sizes, [point.warm for point in points], "o-", label=method)
            memory.semilogx(sizes, [point.peak_mb for point in points], "o-")
        memory.set_xticks(sizes, [f"{size:,}" for size in sizes])
        memory.set_xticks([], minor=True)
        memory.set_xlabel(side.capitalize())
    times[0].set_ylabel("Warm fit (s)")
    memories[0].set(ylabel="Peak memory (MB)", ylim=0)
    figure.legend(*times[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    figure.savefig(path, dpi=90)
