"""A table of mean ± deviation with ranks, as text, Markdown, HTML, LaTeX and CSV."""

import html
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from jaxfs import stats
from jaxfs.data.writing import PathLike, atomic_write, check_output, write_table

_SUFFIXES = (".md", ".tex", ".csv", ".tsv", ".xlsx")
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {character: "{" + character + "}" for character in "[*"}  # or they would extend a \\
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
)


@dataclass(frozen=True, eq=False, repr=False)
class ScoreTable:
    """One metric, with a row for each data set and a column for each method.

    Attributes:
        mean: NaN marks a failure, which ranks last.
        deviation: Laid out like `mean`. NaN where there is none.
        higher_is_better: Which way ranks go.
        caption: What the figures are.
        digits: The decimals shown. Ranks use the unrounded means.
    """

    mean: pd.DataFrame
    deviation: pd.DataFrame
    higher_is_better: bool
    caption: str = ""
    digits: int = 4

    @classmethod
    def of(
        cls,
        values: xr.DataArray,
        *,
        higher_is_better: bool,
        rows: str = "data",
        columns: str = "selector",
        caption: str = "",
    ) -> ScoreTable:
        """The mean and the sample deviation over every other dimension, skipping NaN."""
        values = values.transpose(rows, columns, ...)
        flat = pd.DataFrame(values.to_numpy().reshape(values.shape[0] * values.shape[1], -1))
        labels = {"index": values[rows].to_index(), "columns": values[columns].to_index()}
        mean, deviation = (
            pd.DataFrame(figure.to_numpy().reshape(values.shape[:2]), **labels)
            for figure in (flat.mean(axis=1), flat.std(axis=1))
        )
        return cls(mean.round(12), deviation, higher_is_better, caption)  # rounding error is a tie

    @property
    def ranks(self) -> pd.DataFrame:
        """Each method's rank on each data set; 1 is best, and ties share the average."""
        ranks = stats.ranks(self.mean.to_numpy(), higher_is_better=self.higher_is_better)
        return pd.DataFrame(ranks, self.mean.index, self.mean.columns)

    @property
    def mean_ranks(self) -> pd.Series:
        """Each method's rank, averaged over the data sets."""
        return self.ranks.mean()

    def win_tie_loss(self, method: str) -> pd.DataFrame:
        """On how many data sets the method beats, ties with and loses to each of the others."""
        if method not in self.mean:
            raise ValueError(f"The table has {', '.join(map(str, self.mean))}, not {method!r}.")
        others, direction = self.mean.drop(columns=method), self.higher_is_better
        counts = [
            stats.win_tie_loss(self.mean[method], others[name], higher_is_better=direction)
            for name in others
        ]
        return pd.DataFrame(counts, others.columns, stats.WinTieLoss._fields)

    def to_frame(self) -> pd.DataFrame:
        """One row for each data set and method, with its mean, deviation and rank, unrounded."""
        figures = {"mean": self.mean, "deviation": self.deviation, "rank": self.ranks}
        index = pd.MultiIndex.from_product([self.mean.index, self.mean.columns])
        columns = {name: frame.to_numpy().ravel() for name, frame in figures.items()}
        return pd.DataFrame(columns, index).reset_index()

    def to_markdown(self) -> str:
        """A pipe table under its caption, with each row's best in bold."""
        head, *body = self._cells(markdown_text, "**{}**")
        rows = (head, [":--", *["--:"] * (len(head) - 1)], *body)
        lines = "".join(f"| {' | '.join(row)} |\n" for row in rows)
        return f"{markdown_text(self.caption)}\n\n{lines}".lstrip("\n")

    def to_latex(self) -> str:
        """A `table` that needs the booktabs package, with each row's best in bold."""
        head, *body, foot = (
            " & ".join(row) + r" \\" for row in self._cells(latex_text, r"\textbf{{{}}}")
        )
        opening = [r"\begin{table}", r"\centering", rf"\caption{{{latex_text(self.caption)}}}"]
        layout = rf"\begin{{tabular}}{{l{'r' * self.mean.shape[1]}}}"
        ruled = [r"\toprule", head, r"\midrule", *body, r"\midrule", foot, r"\bottomrule"]
        return "\n".join([*opening, layout, *ruled, r"\end{tabular}", r"\end{table}", ""])

    def write(self, path: PathLike) -> None:
        """Write Markdown, LaTeX, or `to_frame` as CSV, TSV or Excel, by the path's extension."""
        path = check_score_table_output(path)
        render = {".md": self.to_markdown, ".tex": self.to_latex}.get(path.suffix.lower())
        if render is None:
            write_table(self.to_frame(), path)
            return
        with atomic_write(path) as draft:
            draft.write_text(render(), encoding="utf-8")

    def __repr__(self) -> str:
        rows = self._cells(_one_line, "{}")
        first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        lines = [
            "  ".join([name.ljust(first), *map(str.ljust, row, widths, strict=True)])
            for name, *row in rows
        ]
        return "\n".join([_one_line(self.caption), *map(str.rstrip, lines)]).lstrip("\n")

    def _repr_html_(self) -> str:
        head, *body = self._cells(html.escape, "<b>{}</b>")
        rows = [f"<tr><th>{'</th><th>'.join(head)}</th></tr>"]
        rows += [f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in body]
        caption = f"<caption>{html.escape(self.caption)}</caption>"
        table = f'<table class="tex2jax_ignore mathjax_ignore">{caption}{"".join(rows)}</table>'
        return table.replace("$", "<span>$</span>")  # or a notebook would typeset $x$

    def _cells(self, escape: Callable[[str], str], best: str) -> list[list[str]]:
        """The header, a row for each data set, and the mean ranks."""
        rows = [["", *(escape(str(name)) for name in self.mean.columns)]]
        figures = (frame.to_numpy() for frame in (self.mean, self.deviation, self.ranks))
        for name, means, deviations, ranks in zip(self.mean.index, *figures, strict=True):
            rows.append([escape(str(name))])
            for mean, deviation, rank in zip(means, deviations, ranks, strict=True):
                spread = "" if np.isnan(deviation) else f" ± {deviation:.{self.digits}f}"
                shown = "failed" if np.isnan(mean) else f"{mean:.{self.digits}f}{spread}"
                text = escape(f"{shown} ({rank:g})")
                is_best = rank == ranks.min() and not np.isnan(mean)
                rows[-1].append(best.format(text) if is_best else text)
        return [*rows, ["Mean rank", *(f"{rank:.2f}" for rank in self.mean_ranks)]]


def check_score_table_output(path: PathLike) -> Path:
    """Refuse a path that `ScoreTable.write` could not write. Call it before long work."""
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise ValueError(f"Cannot write {path}: end its name in one of {', '.join(_SUFFIXES)}.")
    return check_output(path)


def markdown_text(text: str) -> str:
    """Text that Markdown shows as written. Not every renderer knows the escapes \\$ and \\~."""
    escaped = re.sub(r"[\\`*\[\]{}|]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", _one_line(text))
    return re.sub(r"[<>$~&]|^[#+-]", lambda match: f"&#{ord(match[0])};", escaped)


def latex_text(text: str) -> str:
    """Text that LaTeX shows as written."""
    return _one_line(text).translate(_LATEX)


def _one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
