import numpy as np
import pandas as pd
import pytest
import xarray as xr
from markdown_it import MarkdownIt

from jaxfs.studies.tables import ScoreTable, latex_text, markdown_text

NAMES = ["=1+1", "<b>x</b>", "$x$|_y_"]


@pytest.fixture
def table():
    values = [
        [[0.1, 0.3], [0.2, 0.2], [0.5, np.nan]],
        [[0.4, 0.6], [np.nan, np.nan], [0.1, 0.2]],
    ]
    array = xr.DataArray(values, {"data": ["a", "[red]"], "selector": NAMES, "run": [0, 1]})
    return ScoreTable.of(array.T, higher_is_better=False, caption="<i>50%")


def test_means_deviations_and_ranks(table):
    np.testing.assert_allclose(table.mean, [[0.2, 0.2, 0.5], [0.5, np.nan, 0.15]])
    np.testing.assert_allclose(table.deviation.loc["a"], [np.sqrt(0.02), 0, np.nan])
    assert table.ranks.to_numpy().tolist() == [[1.5, 1.5, 3], [2, 3, 1]]
    assert table.mean_ranks.tolist() == [1.75, 2.25, 2]
    assert table.win_tie_loss("=1+1").to_numpy().tolist() == [[1, 1, 0], [1, 0, 1]]


def test_markdown_renders_to_the_same_cells_as_html(table):
    rendered = MarkdownIt("commonmark").enable("table").render(table.to_markdown())
    assert "<strong>0.2000 ± 0.1414 (1.5)</strong>" in rendered
    assert "<b>0.2000 ± 0.1414 (1.5)</b>" in table._repr_html_()
    for page in (rendered, table._repr_html_().replace("<span>$</span>", "$")):
        for text in ("=1+1", "&lt;b&gt;x&lt;/b&gt;", "$x$|_y_", "[red]", "&lt;i&gt;", "failed (3)"):
            assert text in page


@pytest.mark.parametrize("text", ["*a* __b__", "[a](b)", "`a`", "# a", "a\\*", "&amp;", "- a_b"])
def test_markdown_text_stays_text(text):
    (inline,) = (each for each in MarkdownIt().parse(markdown_text(text)) if each.children)
    assert [(each.type, each.content) for each in inline.children] == [("text", text)]


def test_latex(table):
    latex = table.to_latex()
    assert r"{[}red] & 0.5000 $\pm$ 0.1414 (2) & failed (3) & \textbf{0.1500" in latex
    assert r"\$x\$\textbar{}\_y\_ \\" in latex
    assert latex_text("\\input{a}%\n&") == r"\textbackslash{}input\{a\}\% \&"


def test_files(table, tmp_path):
    for name in ("t.md", "t.tex", "t.csv"):
        table.write(tmp_path / name)
    assert (tmp_path / "t.md").read_text(encoding="utf-8") == table.to_markdown()
    assert (tmp_path / "t.tex").read_text(encoding="utf-8") == table.to_latex()
    rows = pd.read_csv(tmp_path / "t.csv")
    assert rows.columns.tolist() == ["data", "selector", "mean", "deviation", "rank"]
    assert rows.iloc[3].tolist() == ["[red]", "'=1+1", 0.5, pytest.approx(np.sqrt(0.02)), 2]
    with pytest.raises(ValueError, match=r"\.tex"):
        table.write(tmp_path / "t.pdf")
