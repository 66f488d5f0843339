"""`verify`: run a selector's solver over settings and starts, and put each run to the checks."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from jaxtyping import ArrayLike
from sklearn.base import clone

from jaxfs.inputs.limits import require_memory
from jaxfs.inputs.parameters import check_choice, check_count
from jaxfs.kernels.threads import with_one_blas_thread
from jaxfs.objectives.objective import Objective
from jaxfs.objectives.problem import Problem
from jaxfs.selectors.base import Selector, Setting
from jaxfs.selectors.custom import ObjectiveSelector
from jaxfs.selectors.fssrs import FSSRS
from jaxfs.selectors.optimising import OptimisingSelector
from jaxfs.selectors.stream import StreamSelector
from jaxfs.selectors.task import Task
from jaxfs.solvers.base import Solver
from jaxfs.studies.progress import track
from jaxfs.studies.sweeping import grid_axes, grid_settings, group_settings
from jaxfs.studies.verification.descent import check_descent
from jaxfs.studies.verification.fixed_points import add_restarts
from jaxfs.studies.verification.gradient import check_gradient
from jaxfs.studies.verification.majorisation import check_majorisation
from jaxfs.studies.verification.optimality import check_optimality
from jaxfs.studies.verification.rate import check_rate
from jaxfs.studies.verification.report import Record, Report, plain
from jaxfs.studies.verification.rivals import add_rivals
from jaxfs.studies.verification.stationarity import check_stationarity
from jaxfs.studies.verification.streaming import check_dependency, check_stream
from jaxfs.studies.verification.tracing import affordable_steps, trace_all
from jaxfs.studies.verification.trial import Trial, scattered
from jaxfs.studies.verification.verdicts import Check, combine, skipped

CHECKS: dict[str, Callable[[Trial], Check]] = {
    "gradient": check_gradient,
    "descent": check_descent,
    "stationarity": check_stationarity,
    "optimality": check_optimality,
    "majorisation": check_majorisation,
    "rate": check_rate,
}
#: Checks for methods that optimise nothing, each with the kind of selector that it is for.
STREAM_CHECKS = {"stream": (StreamSelector, check_stream), "dependency": (FSSRS, check_dependency)}

_STEPS = (200, 20_000)  # the range of a run's default length
_BATCH_CELLS = 400_000  # the variables of the runs whose iterates are held at once

Finding = tuple[tuple[int, int], dict[str, Check], Record | None]


def verify(
    selector: Selector | Objective | Callable[..., Any],
    X: Any,
    Y: Any = None,
    /,
    *,
    solver: Solver | str | None = None,
    starts: int = 1,
    checks: str | Collection[str] | None = None,
    max_iter: int | None = None,
    seed: int = 0,
    categorical: ArrayLike | None = None,
    progress: bool = True,
    **grid: Any,
) -> Report:
    """Check a solver's claims on data, running it past its own stopping rule.

    Args:
        selector: Any jaxfs selector, or an objective as `ObjectiveSelector` takes it.
        X: The features, as for `fit`.
        Y: The target.
        solver: A `Solver` to check in place of the selector's, or a value of its `solver`.
        starts: How many runs at each setting: the solver's own start, then random ones.
        checks: The names of those to run. By default, all.
        max_iter: The most steps in a run. By default from 200 to 20,000, by the problem's size.
        seed: Of the random starts, and of the points at which claims are tested.
        categorical: As for `fit`.
        progress: Whether long work shows a bar.
        **grid: A value, or a list of values, for any of the selector's parameters. With none, its
            own setting is checked. Numeric hyperparameters and starts share one compilation.
    """
    selector = as_selector(selector)
    if not (solver is None or isinstance(solver, Solver)):
        grid, solver = {"solver": solver, **grid}, None
    if solver is not None and not isinstance(selector, OptimisingSelector):
        raise ValueError(f"{type(selector).__name__} has no objective, so it takes no solver.")
    plan = _Plan(
        solver,
        check_count("starts", starts),
        check_names(checks),
        None if max_iter is None else check_count("max_iter", max_iter, high=10**8),
        check_count("seed", seed, 0),
    )
    axes = grid_axes(selector, grid) if grid else {}
    count = plan.starts * int(np.prod([len(values) for values in axes.values()], dtype=float))
    require_memory(count * 16 * (max_iter or _STEPS[1]), f"Recording {count:,} runs")
    settings = grid_settings(axes)
    for setting in settings:
        selector._with(setting)._check_parameters()
    task = selector._task(X, Y, categorical)

    with jax.enable_x64(True), np.errstate(all="ignore"):
        findings = with_one_blas_thread(_examine(selector, task, settings, plan))
        found = list(track(findings, count, "Verifying", progress))
    found.sort(key=lambda finding: finding[0])
    verdicts = defaultdict(list)
    for _, each, _ in found:
        for name, check in each.items():
            verdicts[name].append(check)
    return Report(
        _subject(selector, task, len(settings), plan),
        {name: combine(each) for name, each in verdicts.items()},
        [record for *_, record in found if record is not None],
    )


def as_selector(subject: Any) -> Any:
    """A copy of a selector, or an objective as one."""
    if isinstance(subject, Selector):
        return clone(subject)
    if isinstance(subject, Objective) or (callable(subject) and not isinstance(subject, type)):
        return ObjectiveSelector(subject)
    raise ValueError(
        f"Expected a jaxfs selector, such as jaxfs.RMLFS(), or an objective, not {subject!r}."
    )


def check_names(checks: str | Collection[str] | None) -> list[str]:
    """The checks that were asked for."""
    known = [*CHECKS, *STREAM_CHECKS]
    names = known if checks is None else [checks] if isinstance(checks, str) else list(checks)
    for name in names or [repr(checks)]:
        check_choice("Each check", name, known)
    return names


@dataclass(frozen=True)
class _Plan:
    solver: Solver | None
    starts: int
    checks: list[str]
    max_iter: int | None
    seed: int

    def run(self, name: str, check: Callable[..., Check], *arguments: Any) -> Check:
        return check(*arguments) if name in self.checks else skipped("Not asked for.")


def _examine(
    selector: Selector, task: Task, settings: Sequence[Setting], plan: _Plan
) -> Iterator[Finding]:
    if not isinstance(selector, OptimisingSelector):
        for position, setting in enumerate(settings):
            yield (position, 0), _without_objective(selector, task, setting, plan), None
        return
    for first, members in group_settings(selector, settings):
        assert isinstance(first, OptimisingSelector)
        problem, traced = first._problem(task, list(members.values()))
        solver = (plan.solver or first._solver(problem)).prepare(problem)
        problems = {
            position: problem.at(**{name: float(value) for name, value in values.items()})
            for position, values in zip(members, traced, strict=True)
        }
        keys = [(position, start) for position in members for start in range(plan.starts)]
        size = np.clip(_BATCH_CELLS // sum(x.size for x in problem.start.values()), 1, 32)
        for batch in np.array_split(np.array(keys), -(-len(keys) // size)):
            trials = _trials(problems, solver, batch.tolist(), settings, plan, first.maximises)
            for key, trial in zip(batch.tolist(), trials, strict=True):
                checks = {name: plan.run(name, check, trial) for name, check in CHECKS.items()}
                yield key, checks, _record(trial, checks)


def _trials(
    problems: dict[int, Problem],
    solver: Solver,
    keys: list[tuple[int, int]],
    settings: Sequence[Setting],
    plan: _Plan,
    maximises: bool,
) -> list[Trial]:
    """Run one batch. A start is the same at every setting, but for its scale."""
    batch = [problems[position] for position, _ in keys]
    generators = [np.random.default_rng([plan.seed, start]) for _, start in keys]
    starts = {
        index: scattered(problem, jax.device_get(problem.start), rng) if start else None
        for index, (problem, rng, (_, start)) in enumerate(
            zip(batch, generators, keys, strict=True)
        )
    }
    steps = plan.max_iter or affordable_steps(batch[0], solver, *_STEPS)
    traces = trace_all(batch, solver, starts, steps)
    trials = [
        Trial(
            problem=batch[index],
            solver=solver,
            hyperparameters=plain(batch[index].hyperparameters | dict(settings[position])),
            start=start,
            trace=traces[index],
            rng=generators[index],
            maximises=maximises,
        )
        for index, (position, start) in enumerate(keys)
    ]
    add_rivals(trials, plan.checks)
    add_restarts(trials)
    return trials


def _record(trial: Trial, checks: dict[str, Check]) -> Record:
    trace, best = trial.trace, checks["optimality"].measures.get("best")
    values = -trace.values if trial.maximises else trace.values
    return Record(
        trial.hyperparameters, trial.start, str(trace.status), values, trace.residuals, best
    )


def _without_objective(
    selector: Selector, task: Task, setting: Setting, plan: _Plan
) -> dict[str, Check]:
    checks = dict.fromkeys(CHECKS, skipped(f"{type(selector).__name__} minimises no objective."))
    for name, (kind, check) in STREAM_CHECKS.items():
        if isinstance(selector, kind):
            rng = np.random.default_rng(plan.seed)
            checks[name] = plan.run(name, check, selector._with(setting), task, plain(setting), rng)
    return checks


def _subject(selector: Selector, task: Task, n_settings: int, plan: _Plan) -> str:
    name = type(selector).__name__
    name += f" with {type(plan.solver).__name__}" if plan.solver else ""
    counts = [f", {n_settings:,} settings"] * (n_settings > 1)
    counts += [f", {plan.starts:,} starts"] * (plan.starts > 1)
    return f"{name} on {task.matrix.shape[0]:,} rows and {task.n_features:,} features" + "".join(
        counts
    )
