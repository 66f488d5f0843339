"""A paper: its experiment, its claims, and what its page shows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from jaxfs.studies.reproduction.design import Design, Effort
from jaxfs.studies.reproduction.figures import Figure
from jaxfs.studies.reproduction.outcome import Measure, Outcome


class Verdict(NamedTuple):
    """Whether a claim holds, or None if the results cannot tell, and the figures that say so."""

    holds: bool | None
    evidence: str

    @property
    def word(self) -> str:
        """One of "reproduced", "not reproduced" and "cannot be told"."""
        if self.holds is None:
            return "cannot be told"
        return "reproduced" if self.holds else "not reproduced"


@dataclass(frozen=True)
class Paper:
    """Everything that `jaxfs reproduce` knows of one paper.

    Attributes:
        name: As the command takes it.
        citation: Whose claims and published figures these are.
        setup: The experiment in a few sentences, with what the paper leaves open.
        datasets: All that the paper uses.
        design: The experiment at each effort.
        measures: One for each table.
        claims: For each claim, the function that judges it.
        figures: What to draw.
        findings: What was found about the gaps between its figures and the default run's.
    """

    name: str
    citation: str
    setup: str
    datasets: tuple[str, ...]
    design: Callable[[Effort], Design]
    measures: Sequence[Measure]
    claims: dict[str, Callable[[Outcome], Verdict]]
    figures: Callable[[Outcome], list[Figure]]
    findings: Sequence[str] = ()

    def verdicts(self, outcome: Outcome) -> dict[str, Verdict]:
        """The claims are about the whole experiment, so a part of it cannot tell."""
        if failures := outcome.result.attrs["failures"]:
            return dict.fromkeys(self.claims, Verdict(None, f"{len(failures)} cell(s) failed."))
        if absent := set(self.datasets) - set(outcome.datasets):
            reason = f"This run lacks {len(absent)} of the {len(self.datasets)} data sets."
            return dict.fromkeys(self.claims, Verdict(None, reason))
        return {claim: judge(outcome) for claim, judge in self.claims.items()}
