import json
import re
from pathlib import Path

import pytest

import jaxfs
from jaxfs.cli import run
from jaxfs.studies.reproduction import papers
from jaxfs.studies.reproduction.outcome import Measure, Outcome
from jaxfs.studies.reproduction.page import PAGE_FILES, RESULT_FILE, Page
from jaxfs.studies.reproduction.papers import PAPERS
from jaxfs.studies.reproduction.published import beside, published_figures

EXPERIMENTS = Path(__file__).parents[2] / "experiments"


def committed(paper, protocol="fair"):
    return Outcome(jaxfs.load_result(EXPERIMENTS / paper / RESULT_FILE), protocol)


@pytest.mark.parametrize("paper", PAPERS)
def test_the_command_writes_a_page_and_its_figures(paper, tiny, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(papers, "run_design", lambda design, **running: tiny(paper))
    options = ["--quick", "--protocol", "paper", "--json", "--output", str(tmp_path)]
    assert run(["reproduce", paper, *options]) == 0
    claims = json.loads(capsys.readouterr().out)["claims"]
    assert {claim["verdict"] for claim in claims} == {"cannot be told"}

    text = (tmp_path / "paper.md").read_text(encoding="utf-8")
    figures = re.findall(r"\((\S+\.png)\)", text)
    assert sorted(figures) == sorted(path.name for path in tmp_path.glob("*.png")) != []
    captions = re.findall(r"(.*)\n\n\|", text)
    assert len(captions) > len(PAPERS[paper].measures)
    assert all("is chosen on the test rows" in each and "paper" in each for each in captions)
    assert all("Cut: " in caption for caption in captions[1:])
    saved = papers.load_reproduction(paper, tmp_path / RESULT_FILE)
    assert Page(PAPERS[paper], Outcome(saved, "paper")).markdown() == text


@pytest.mark.parametrize("protocol", PAGE_FILES)
@pytest.mark.parametrize("paper", PAPERS)
def test_a_committed_page_is_what_its_result_gives(paper, protocol):
    page = Page(PAPERS[paper], committed(paper, protocol))
    assert page.markdown() == (EXPERIMENTS / paper / PAGE_FILES[protocol]).read_text("utf-8")


@pytest.mark.parametrize("paper", ["rmlfs", "fssrs", "eigenfs"])
def test_every_published_figure_is_set_beside_one_of_ours(paper):
    outcome, rows = committed(paper), published_figures().query("paper == @paper")
    pairs = [beside(paper, outcome, measure) for measure in PAPERS[paper].measures]
    shown_twice = (paper == "eigenfs") * (rows.method == "all_features").sum()
    assert sum(len(each.dropna(subset=["ours", "published"])) for each in pairs) == (
        len(rows) + shown_twice
    )


def test_a_published_figure_lands_in_its_own_cell():
    pairs = beside("rmlfs", committed("rmlfs"), Measure("SVM", "micro_f1"))
    assert pairs.loc["arts", "RALM-FS"].tolist()[1:] == [0.1018, 0.0607]


@pytest.mark.parametrize("paper", PAPERS)
def test_verdicts_follow_the_scores(paper):
    """With its own method best, or worst, in every cell, a paper's first claim holds, or fails."""
    result = committed(paper, "paper").result
    gain = result.metric.copy(data=[jaxfs.metrics.HIGHER_IS_BETTER[m] for m in result.metric.data])
    shift = (2 * gain - 1) * (result.selector == result.selector[0].item())
    for sign in (1, -1):
        outcome = Outcome(result.assign(score=result.score + 100 * sign * shift), "paper")
        assert next(iter(PAPERS[paper].verdicts(outcome).values())).holds == (sign > 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["mlfs"], "PAPER must be"),
        (["rmlfs", "--protocol", "best"], "--protocol must be"),
        (["rmlfs", "--quick", "--full"], "only one of"),
        (["rmlfs", "--redraw"], "Cannot read"),
        (["rmlfs", "--output", "."], "README.md was not written by this command"),
        (["rmlfs", "--output", "README.md"], "as a folder"),
        (["rmlfs", "--redraw", "--output", str(EXPERIMENTS / "fssrs")], "is not a result of"),
    ],
)
def test_mistakes_are_refused_before_any_work(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("README.md").write_text("Mine.")
    assert run(["reproduce", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["Mine."]
