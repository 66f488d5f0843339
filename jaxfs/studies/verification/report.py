"""What `verify` returns, and how it is shown."""

import html
import math
import textwrap
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from jaxtyping import Float

from jaxfs.studies.verification.verdicts import Check

_FORMAT = 1
_COLOURS = {"passed": "green", "failed": "red", "undecided": "yellow", "n/a": "dim"}
_HTML_COLOURS = {"passed": "#1a8a3a", "failed": "#d62728", "undecided": "#b8860b", "n/a": "gray"}


@dataclass(frozen=True, eq=False)
class Record:
    """The history of one run. Entry k is after k steps, so entry 0 is the start.

    Attributes:
        objective: With its paper's sign.
        residual: The optimality residual.
        best: The best value that an independent solver or a certificate gave, if any.
    """

    hyperparameters: dict[str, Any]
    start: int
    status: str
    objective: Float[np.ndarray, " steps"] = field(repr=False)
    residual: Float[np.ndarray, " steps"] = field(repr=False)
    best: float | None

    @property
    def n_iter(self) -> int:
        return len(self.objective) - 1


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """The verdicts on a selector.

    Attributes:
        subject: What was checked, and on how much data.
        checks: Each check by name.
        runs: One for each setting and start, the start varying fastest.
    """

    subject: str
    checks: dict[str, Check]
    runs: list[Record]

    @property
    def failures(self) -> list[str]:
        """The names of the checks that failed."""
        return self._with("failed")

    @property
    def passed(self) -> bool:
        """Whether some check passed and none failed."""
        return bool(self._with("passed")) and not self.failures

    @property
    def summary(self) -> str:
        """The outcome in one line."""
        found = {verdict: self._with(verdict) for verdict in ("failed", "passed", "undecided")}
        said = [f"{name.capitalize()}: {', '.join(each)}." for name, each in found.items() if each]
        return " ".join(said) or "Nothing to check."

    def to_dict(self, histories: bool = False) -> dict[str, Any]:
        """Values that strict JSON can hold. A number that is not finite becomes its text."""
        checks = {name: {"verdict": c.verdict, **asdict(c)} for name, c in self.checks.items()}
        runs = [
            {"hyperparameters": run.hyperparameters, "start": run.start, "status": run.status}
            | {"n_iter": run.n_iter, "best": run.best}
            | {
                name: getattr(run, name)[slice(None) if histories else -1]
                for name in ("objective", "residual")
            }
            for run in self.runs
        ]
        whole = {"format": _FORMAT, "subject": self.subject, "passed": self.passed}
        return plain(whole | {"checks": checks, "runs": runs})

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        lines = [self.subject]
        for name, verdict, paragraphs in self._rows():
            wrapped = [line for text in paragraphs for line in textwrap.wrap(text, 72)]
            lines.append(f"  {name:<14}{verdict:<11}" + ("\n" + " " * 27).join(wrapped))
        return "\n".join([*lines, self.summary])

    def __rich__(self) -> Any:
        from rich.console import Group
        from rich.table import Table
        from rich.text import Text

        table = Table(box=None, show_header=False, padding=(0, 0, 0, 2))
        for name, verdict, paragraphs in self._rows():
            finding = Text("\n".join(paragraphs), "dim" if verdict == "n/a" else "")
            table.add_row(Text(name, "bold"), Text(verdict, _COLOURS[verdict]), finding)
        for column in table.columns[:2]:
            column.no_wrap = True
        colour = "bold red" if self.failures else "bold green" if self.passed else "bold"
        return Group(Text(self.subject, "bold"), table, Text(self.summary, colour))

    def _repr_html_(self) -> str:
        left = "text-align:left;vertical-align:top"
        rows = "".join(
            f'<tr><th style="{left}">{name}</th>'
            f'<td style="{left};color:{_HTML_COLOURS[verdict]}"><b>{verdict}</b></td>'
            f'<td style="{left}">{"<br>".join(map(html.escape, paragraphs))}</td></tr>'
            for name, verdict, paragraphs in self._rows()
        )
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{html.escape(self.subject)}</b></p>'
            f"<table>{rows}</table><p><b>{html.escape(self.summary)}</b></p></div>"
        )

    def _with(self, verdict: str) -> list[str]:
        return [name for name, check in self.checks.items() if check.verdict == verdict]

    def _rows(self) -> list[tuple[str, str, list[str]]]:
        return [
            (name, c.verdict, [c.reason, *([f"Witness: {c.witness}."] if c.witness else [])])
            for name, c in self.checks.items()
        ]


def plain(value: Any) -> Any:
    """Dicts, lists, finite numbers, text, booleans and None. Anything else becomes its text."""
    if isinstance(value, dict):
        return {str(name): plain(each) for name, each in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value if isinstance(value, bool | int | float | str | None) else str(value)
