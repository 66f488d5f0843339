"""Every Python example in the README and the manual runs."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import jaxfs
from jaxfs.data import catalogue

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), flags=re.M | re.S)


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.stem)
def test_the_examples_of_a_page_run_in_order(page, request, tmp_path, monkeypatch):
    blocks = examples(page)
    if any(f'"{name}"' in block for name in catalogue() for block in blocks):
        request.getfixturevalue("benchmark_set")
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for number, block in enumerate(blocks, 1):
        exec(compile(block, f"{page.name}, example {number}", "exec"), namespace)
    plt.close("all")
    assert "jaxfs" in "".join(blocks)


def test_the_reference_lists_every_public_name():
    listed = set(re.findall(r"^::: .*\.(\w+)$", (ROOT / "docs/api.md").read_text("utf-8"), re.M))
    assert set(jaxfs.__all__) <= listed
