"""Running other solvers on the same problems, to see what the one under test leaves undone."""

from collections.abc import Collection, Sequence

from jaxfs.objectives.penalties import Reweightable
from jaxfs.objectives.problem import Problem
from jaxfs.solvers.base import Solver
from jaxfs.solvers.choice import default_solver
from jaxfs.solvers.proximal import ProximalGradient
from jaxfs.solvers.reweighted import Reweighted
from jaxfs.studies.verification.tracing import Trace, affordable_steps, trace_all
from jaxfs.studies.verification.trial import Trial

#: A residual below this is stationary. One proximal step would gain about 10⁻¹² of the objective.
STATIONARY = 1e-6
#: A run this far above a rival, relative to the objective, has plainly not arrived.
FAR = 1e-3


def add_rivals(trials: Sequence[Trial], checks: Collection[str]) -> None:
    """Give the trials of one batch the rivals that these checks read.

    A convex problem is solved afresh, once for each setting. Where a run ended short of a
    stationary point and that has not settled the matter, the default solver carries it on.
    """
    if not {"stationarity", "optimality", "rate"} & set(checks):
        return
    problems, tested = [trial.problem for trial in trials], trials[0].solver
    sound = {index: trial for index, trial in enumerate(trials) if not trial.divergence}

    def run(solver: Solver, starts: dict) -> dict[int, Trace]:
        solver = solver.prepare(problems[0])
        limits = (20, 200) if isinstance(solver, Reweighted) else (1000, 20_000)
        steps = affordable_steps(problems[0], solver, *limits)
        return trace_all(problems, solver, starts, steps, tol=STATIONARY / 2)

    if problems[0].convex and sound:
        solver = _independent(problems[0], tested)
        firsts = {id(trial.problem): index for index, trial in sound.items()}
        traces = run(solver, dict.fromkeys(firsts.values()))
        for trial in sound.values():
            trial.rivals[_name(solver)] = traces[firsts[id(trial.problem)]]

    unsettled = {
        index: trial.last.blocks
        for index, trial in sound.items()
        if not any(map(is_stationary, [trial.trace, *trial.rivals.values()]))
        and not any(trial.gap_to(rival.values[-1]) > FAR for rival in trial.rivals.values())
    }
    if unsettled:
        solver = default_solver(problems[0])
        for index, trace in run(solver, unsettled).items():
            trials[index].rivals[f"{_name(solver)}, carrying on from it,"] = trace


def is_stationary(trace: Trace) -> bool:
    return bool(trace.residuals[-1] <= STATIONARY)


def _independent(problem: Problem, tested: Solver) -> Solver:
    """The default solver, or if that is the one under test, another that suits the problem."""
    usual = default_solver(problem)
    if isinstance(tested, Reweighted):
        return ProximalGradient()
    is_usual = isinstance(tested, ProximalGradient) and tested.step_size is None
    can_reweight = all(isinstance(each, Reweightable) for each in problem.penalties.values())
    return Reweighted() if is_usual and can_reweight else usual


def _name(solver: Solver) -> str:
    return "reweighted least squares" if isinstance(solver, Reweighted) else "proximal gradient"
