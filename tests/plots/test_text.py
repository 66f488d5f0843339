import io

import pytest
from matplotlib.figure import Figure

from jaxfs.plots import literal


def drawn(text, **options):
    figure = Figure(figsize=(2, 0.5))
    figure.text(0.1, 0.3, text, **options)
    figure.savefig(buffer := io.BytesIO(), format="raw")
    return buffer.getvalue()


@pytest.mark.parametrize("text", ["$x$", r"$\nosuch{$", r"a\$b", "_x", "<b>x</b>", "5$"])
def test_text_is_drawn_as_written(text):
    assert drawn(literal(text)) == drawn(text, parse_math=False)


def test_a_legend_keeps_a_leading_underscore():
    ax = Figure().add_subplot()
    ax.plot([0, 1], label=literal("_mine"))
    assert ax.legend().get_texts()[0].get_text().endswith("_mine")
