"""The page that reports an experiment, in Markdown."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from jaxfs.studies.reproduction.figures import Agreement, Figure
from jaxfs.studies.reproduction.outcome import Measure, Outcome
from jaxfs.studies.reproduction.paper import Paper
from jaxfs.studies.reproduction.published import beside
from jaxfs.studies.tables import markdown_text

PAGE_FILES = {"fair": "README.md", "paper": "paper.md"}
RESULT_FILE = "result.json.gz"
MARK = "<!-- Written by jaxfs reproduce. -->"

Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Page:
    """One paper under one protocol. It depends on the saved result alone."""

    paper: Paper
    outcome: Outcome

    @cached_property
    def claims(self) -> Rows:
        """Each claim, its verdict and the evidence."""
        verdicts = self.paper.verdicts(self.outcome).items()
        return [{"Claim": c, "Verdict": v.word, "Evidence": v.evidence} for c, v in verdicts]

    @cached_property
    def means(self) -> Rows:
        """For each table and method, the mean over the data sets, and the published mean."""
        rows = []
        for measure, pairs in self._pairs.items():
            label, theirs = str(measure), pairs.published.xs(self.outcome.own, level="selector")
            if 0 < theirs.count() < len(theirs):
                pairs = pairs.loc[theirs.dropna().index]
                label += f" ({theirs.count()} sets)"
            means = pairs.groupby("selector", sort=False).agg(lambda each: each.mean(skipna=False))
            cells = {name: _paired(row) for name, row in means.iterrows()}
            blank = dict.fromkeys(self.outcome.result.selector.to_numpy().tolist(), "")
            rows.append({"Table": label} | blank | cells)
        return rows

    @cached_property
    def figures(self) -> list[Figure]:
        """Our figures against the published ones, where there are any, and the paper's own."""
        figures, own = self.paper.figures(self.outcome), self.outcome.own
        panels = [Agreement(str(measure), pairs, own) for measure, pairs in self._published.items()]
        if not panels:
            return figures
        caption = f"A point for each data set and method. {self.outcome.statement}"
        columns = next((count for count in (5, 4) if len(panels) % count == 0), 3)
        return [Figure(f"published-{self.outcome.protocol}", caption, panels, columns), *figures]

    def markdown(self) -> str:
        """The whole page. It expects each of `figures` beside it, as a PNG file."""
        parts = [
            MARK,
            *self._opening(),
            "## Claims",
            self._claims_table(),
            "## Means over the data sets",
            f"Published figures are in brackets. {self.conditions}",
            _table(self.means),
            *self._own_method(),
            "## Figures",
            *(f"![{each.name}]({each.name}.png)\n\n{each.caption}" for each in self.figures),
            "## Tables",
            "A cell is the mean ± the deviation over the sizes and splits scored, and the rank.",
            *(_folded(str(m), self.outcome.table(m).to_markdown()) for m in self.paper.measures),
            *self._best_sizes(),
        ]
        return "\n\n".join(parts) + "\n"

    @cached_property
    def _pairs(self) -> dict[Measure, pd.DataFrame]:
        return {each: beside(self.paper.name, self.outcome, each) for each in self.paper.measures}

    @property
    def _published(self) -> dict[Measure, pd.DataFrame]:
        return {each: pairs for each, pairs in self._pairs.items() if pairs.published.count()}

    @property
    def _other(self) -> Outcome:
        protocol = next(name for name in PAGE_FILES if name != self.outcome.protocol)
        return replace(self.outcome, protocol=protocol)

    @property
    def conditions(self) -> str:
        """The protocol, and every cut of any learner."""
        attrs = self.outcome.result.attrs
        text = " ".join([attrs["cut"], *attrs["learner_cuts"].values()])
        cuts = dict.fromkeys(f"{each.strip('. ')}." for each in text.split(". ") if each.strip())
        return self.outcome.statement + f" Cut: {' '.join(cuts)}" * bool(cuts)

    def _opening(self) -> list[str]:
        attrs, protocol = self.outcome.result.attrs, self.outcome.protocol
        command = f"jaxfs reproduce {self.paper.name}" + " --protocol paper" * (protocol == "paper")
        command += "" if attrs["effort"] == "default" else f" --{attrs['effort']}"
        failures = "".join(f"\n- {markdown_text(line)}" for line in attrs["failures"])
        return [
            f"# {self.outcome.own} under the {protocol} protocol",
            f"{self.paper.citation} The claims and the published figures are its authors'.",
            self.paper.setup,
            f"`{command}` writes this page, and `{RESULT_FILE}` holds every score behind it. "
            f"Protocol {self._other.protocol} is in `{PAGE_FILES[self._other.protocol]}`.",
            *[f"These cells failed:\n{failures}"] * bool(failures),
        ]

    def _claims_table(self) -> str:
        others, column = self.paper.verdicts(self._other), f"Under {self._other.protocol}"
        rows = [
            row | {"Verdict": f"**{row['Verdict']}**", column: others[row["Claim"]].word}
            for row in self.claims
        ]
        return f"{self.outcome.statement}\n\n{_table(rows)}"

    def _own_method(self) -> list[str]:
        own, is_default = self.outcome.own, self.outcome.result.attrs["effort"] == "default"
        findings = ["\n".join(f"- {each}" for each in self.paper.findings)]
        findings = findings * (is_default and bool(self.paper.findings))
        if not self._published:
            return findings
        columns = {str(m): pairs.xs(own, level="selector") for m, pairs in self._published.items()}
        cells = pd.concat(columns)
        is_far = (cells.ours - cells.published).abs() > cells.deviation
        rows = [
            {"Data": data}
            | {m: _paired(cells.loc[m, data]) + " †" * bool(is_far[m, data]) for m in columns}
            for data in self.outcome.datasets
        ]
        gaps = (
            f"† marks the {is_far.sum()} of {cells.deviation.count()} cells that differ by more "
            "than the published deviation."
            if cells.deviation.count()
            else "The paper states no deviations."
        )
        table = f"{self.conditions}\n\n{_table(rows)}"
        return [
            f"## {own} beside its published figures",
            gaps,
            _folded("By data set", table),
            *findings,
        ]

    def _best_sizes(self) -> list[str]:
        """For the paper's own method, a table of the size behind each "best size"."""
        sizes, columns = self.outcome.result.n_features, {}
        for measure in (each for each in self.paper.measures if each.size == "best"):
            steps = self.outcome.best_step(measure.learner, measure.metric)
            best = sizes.isel(step=steps).sel(selector=self.outcome.own).median("run")
            columns[str(measure._replace(size="mean"))] = best.to_pandas().map("{:g}".format)
        if not columns:
            return []
        table = _table(pd.DataFrame(columns).reset_index(names="Data").to_dict("records"))
        caption = f"The median over the splits. {self.conditions}"
        return [_folded(f"{self.outcome.own}'s best size", f"{caption}\n\n{table}")]


def _paired(row: Mapping[str, float]) -> str:
    ours = "failed" if pd.isna(row["ours"]) else f"{row['ours']:.4f}"
    return ours if pd.isna(row["published"]) else f"{ours} ({row['published']:.4f})"


def _table(rows: Rows) -> str:
    lines = [rows[0], [":--"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _folded(summary: str, text: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{text.strip()}\n\n</details>"
