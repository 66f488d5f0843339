"""`jaxfs sweep`."""

from collections import Counter
from typing import Annotated, Any

from typer import Option

import jaxfs
from jaxfs.cli.choosing import Choice
from jaxfs.cli.options import Data, Grid, Learner, Output, Save
from jaxfs.cli.outputs import check_outputs, write_result, write_rows
from jaxfs.cli.reading import Reading, require_labels, training_rows
from jaxfs.cli.terminal import Report, Row, counted, described, listed, note, rounded
from jaxfs.cli.values import read_grid

_MOST_SHOWN = 25

Score = Annotated[
    bool,
    Option(
        "--score",
        help="Score each point's features on the test rows, to see how much the parameters matter.",
        rich_help_panel="Scoring",
    ),
]


def sweep(
    source: Data,
    choice: Choice,
    reading: Reading,
    grid: Grid = None,
    score: Score = False,
    learner: Learner = None,
    output: Output = None,
    save: Save = None,
) -> Report:
    """Fit a method at every point of a grid. The default grid is the method's own."""
    from jaxfs.studies.sweeping import grid_axes, grid_settings

    data = reading.load(source)
    check_outputs(data.files, tables=[output], result=save)
    method, selector = choice.one(data)
    asked = read_grid(grid) or _default_grid(method, selector, choice)
    axes: dict[str, Any] = grid_axes(selector, asked)
    if choice.paper and type(selector) is jaxfs.RMLFS and "solver" not in choice.parameters | axes:
        selector.set_params(solver="proximal")
        note("Solving the published model to its minimum (as published: --solver multiplicative).")
    scorer = _Scorer(data, learner) if score or learner else None
    train, facts = training_rows(data)
    result = jaxfs.sweep(selector, train.features(), train.Y, categorical=train.categorical, **axes)
    result = result.assign_coords(feature=data.feature_names)

    settings = grid_settings(axes)
    outcomes, chosen = _outcomes(result)
    names = [[data.feature_names[j] for j in subset] for subset in chosen]
    scores = scorer(chosen) if scorer else [{}] * len(chosen)
    parts = list(zip(settings, outcomes, scores, names, strict=True))
    points = [{**a, **b, **c, "selected": subset} for a, b, c, subset in parts]
    write_rows([point | {"selected": ";".join(point["selected"])} for point in points], output)
    write_result(result, save)
    for point in [point for point in points if point["error"]][:1]:
        note(
            f"Warning: {described({n: point[n] for n in axes})} failed: {point['error']}", "yellow"
        )

    statuses = Counter(point["status"] for point in points)
    columns = ["status", "n_selected"] + ["objective", "n_iter"] * bool(result.n_iter.any())
    rows = [
        {**setting, **{name: outcome[name] for name in columns}}
        | (dict(rounded(metrics)) or {"first": listed(subset[:3])})
        for setting, outcome, metrics, subset in parts
    ]
    summary = ", ".join(f"{count:,} {status}" for status, count in statuses.most_common())
    view = [f"{method} on {data.name}, {counted(len(points), 'point')}: {summary}."]
    document = {"method": method, **facts, "grid": axes, "statuses": statuses, "points": points}
    return Report(document, [*view, *_some(rows), _agreement(names)])


def _default_grid(method: str, selector: Any, choice: Choice) -> dict[str, list[Any]]:
    """The method's grid, without the parameters that the user has fixed."""
    fixed = {name.rpartition(".")[2] for name in choice.parameters}
    grid = {name: values for name, values in selector.default_grid().items() if name not in fixed}
    if not grid:
        raise ValueError(
            f"Say what to vary with --grid NAME=V1,V2. {method} has "
            f"{', '.join(selector.get_params())}."
        )
    return grid


def _outcomes(result: Any) -> tuple[list[Row], list[Any]]:
    """For each point: how its fit ended, and the columns that it chose."""
    fields = ("status", "n_selected", "objective", "residual", "n_iter", "error")
    columns = [result[name].to_numpy().ravel().tolist() for name in fields]
    outcomes: list[Row] = [
        dict(zip(fields, row, strict=True)) for row in zip(*columns, strict=True)
    ]
    orders = result.order.to_numpy().reshape(len(outcomes), -1)
    return outcomes, [order[: o["n_selected"]] for order, o in zip(orders, outcomes, strict=True)]


def _some(rows: list[Any]) -> list[Any]:
    """All the rows, or evenly spaced ones if they would not fit a screen."""
    if len(rows) <= 2 * _MOST_SHOWN:
        return [rows]
    places = (step * (len(rows) - 1) // (_MOST_SHOWN - 1) for step in range(_MOST_SHOWN))
    return [[rows[place] for place in places], "For every point, add --output FILE or --json."]


def _agreement(subsets: list[list[str]]) -> str:
    subsets = [subset for subset in subsets if subset]
    counts = Counter(name for subset in subsets for name in subset)
    always = [name for name, count in counts.items() if count == len(subsets)]
    ending = f": {listed(always)}." if always else "."
    return f"Chosen at some point: {len(counts):,}. At every point: {len(always):,}{ending}"


class _Scorer:
    """Scores subsets on a standard split. It is made first, so that it refuses before the work."""

    def __init__(self, data: Any, learner: str | None) -> None:
        from jaxfs.learners.names import make_learner
        from jaxfs.studies.evaluation.folds import folds

        require_labels(data, "--score")
        if data.test is None:
            raise ValueError(
                f"--score needs test rows that the sweep has not seen, and {data.name} has none. "
                "Give --test FILE, or cross-validate one setting with jaxfs evaluate."
            )
        self.fold = folds(data)[0]
        self.learner = make_learner(learner, self.fold.kind)

    def __call__(self, subsets: list[Any]) -> list[Row]:
        from jaxfs.metrics import METRICS
        from jaxfs.studies.evaluation.scoring import score_orders

        rows: list[Row] = [dict.fromkeys(METRICS[self.fold.kind], float("nan"))] * len(subsets)
        for size in set(map(len, subsets)) - {0}:
            places = [place for place, subset in enumerate(subsets) if len(subset) == size]
            orders = [subsets[place] for place in places]
            scores = score_orders(self.fold, orders, [size], self.learner, progress=True)
            for row, place in enumerate(places):
                rows[place] = {name: float(values[row, 0]) for name, values in scores.items()}
        note("These scores are on the test rows, so the best of them overstates that point.")
        return rows
