"""What one check finds, and how its findings over many runs add up."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class Witness:
    """Where a check failed.

    Attributes:
        hyperparameters: The objective's traced hyperparameters, and the grid's values.
        start: 0 is the solver's own start, and the others are the random ones.
        iteration: How many steps had been taken. None if the fault does not depend on the run.
        violation: Its size, relative to the objective (for a gradient, to the gradient).
    """

    hyperparameters: dict[str, Any]
    start: int
    iteration: int | None
    violation: float

    def __str__(self) -> str:
        where = [f"{name}={_brief(value)}" for name, value in self.hyperparameters.items()]
        where += [f"start {self.start}"] * (self.start > 0)
        where += [f"iteration {self.iteration:,}"] if self.iteration is not None else []
        return ", ".join([*where, f"violation {self.violation:.3g}"])


@dataclass(frozen=True)
class Check:
    """One check's verdict.

    Attributes:
        passed: True, False, or None if it does not apply or the runs were too short to tell.
        reason: What was found, in a sentence or two.
        witness: The worst failure.
        measures: The figures behind the verdict, by name.
        applies: Whether there was anything to check.
    """

    passed: bool | None
    reason: str
    witness: Witness | None = None
    measures: dict[str, float] = field(default_factory=dict)
    applies: bool = True

    @property
    def verdict(self) -> str:
        """ "passed", "failed", "undecided" or "n/a"."""
        if self.passed is None:
            return "undecided" if self.applies else "n/a"
        return "passed" if self.passed else "failed"


def passed(reason: str, **measures: float) -> Check:
    """A pass. The first measure is the one that is worse when larger."""
    return Check(True, reason, measures=_floats(measures))


def failed(reason: str, witness: Witness, **measures: float) -> Check:
    return Check(False, reason, witness, _floats(measures))


def undecided(reason: str, **measures: float) -> Check:
    return Check(None, reason, measures=_floats(measures))


def skipped(reason: str, **measures: float) -> Check:
    return Check(None, reason, measures=_floats(measures), applies=False)


def combine(checks: Sequence[Check]) -> Check:
    """The worst of the runs' verdicts. It is a pass only if no run failed or was undecided."""
    for verdict in ("failed", "undecided", "passed", "n/a"):
        if alike := [check for check in checks if check.verdict == verdict]:
            break
    worst = max(alike, key=_badness)
    if len(checks) == 1 or verdict == "n/a":
        return worst
    count = f"{verdict.capitalize()} in {len(alike):,} of {len(checks):,} runs."
    return replace(worst, reason=f"{count} The worst: {worst.reason[0].lower()}{worst.reason[1:]}")


def _badness(check: Check) -> float:
    return check.witness.violation if check.witness else next(iter(check.measures.values()), 0.0)


def _floats(measures: dict[str, Any]) -> dict[str, float]:
    return {name: float(value) for name, value in measures.items()}


def _brief(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)
