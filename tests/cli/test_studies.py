from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

import jaxfs
from jaxfs.studies.comparison import Comparison

FEATURES = [f"f{j}" for j in range(10)]


@pytest.fixture
def split(cli, table):
    """The table as s-train.csv and s-test.csv."""
    table[:80].to_csv("s-train.csv", index=False)
    table[80:].to_csv("s-test.csv", index=False)
    return jaxfs.load("s", labels="a,b")


def test_a_sweep_equals_single_fits_and_a_point_fails_alone(cli, table):
    line = "sweep t.csv --labels a,b --grid alpha=0,1 --grid gamma=0.1,-1"
    done = cli(f"{line} --json -o out.csv --save out.json")
    points = done.json["points"]
    assert [(p["alpha"], p["gamma"]) for p in points] == [(0, 0.1), (0, -1), (1, 0.1), (1, -1)]
    fitted = jaxfs.RMLFS(alpha=1).fit(table[FEATURES], table[["a", "b"]])
    assert points[2]["objective"] == pytest.approx(fitted.objective_, rel=1e-6)
    assert points[2]["selected"] == [FEATURES[j] for j in fitted.order_[:2]]
    assert (points[3]["status"], points[3]["objective"]) == ("failed", None)
    assert "gamma must be" in done.err
    assert pd.read_csv("out.csv").selected[2] == ";".join(points[2]["selected"])
    assert jaxfs.load_result("out.json").feature.values.tolist() == FEATURES
    assert "4 points: 2 converged, 2 failed." in cli(line).out


def test_the_papers_sweep_is_solved_and_spares_what_is_set(cli, table):
    done = cli("sweep t.csv --labels a,b --paper --set alpha=0.5 --set beta=0.5 --json")
    assert done.json["grid"] == {"gamma": [0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0]}
    assert done.json["statuses"] == {"converged": 7}
    assert "to its minimum" in done.err
    published = cli(
        "sweep t.csv --labels a,b --paper --solver multiplicative --grid gamma=1 --json"
    )
    assert published.json["statuses"] == {"stalled": 1}


def test_a_sweep_is_scored_only_on_unseen_rows(cli, split):
    line = "--labels a,b -m scls --grid n_features_to_select=1,2 --score"
    points = cli(f"sweep s {line} --json").json["points"]
    expected = jaxfs.evaluate(jaxfs.baselines.SCLS(), split, sizes=[1, 2]).hamming_loss
    np.testing.assert_allclose([point["hamming_loss"] for point in points], expected)
    assert f"{float(expected[1]):.4f}" in cli(f"sweep s {line}").out
    assert "--test" in cli(f"sweep t.csv {line}").error


def test_evaluate_gives_the_librarys_scores(cli, table):
    line = "evaluate t.csv --labels a --ignore b -m fisher --sizes 1,1.0 --cv 3 --seed 4"
    found = cli(f"{line} --json -o out.csv").json
    data = (table[FEATURES], table.a)
    expected = jaxfs.evaluate(jaxfs.baselines.Fisher(), data, sizes=[1, 10], cv=3, seed=4).accuracy
    np.testing.assert_allclose([row["accuracy"] for row in found["scores"]], expected)
    np.testing.assert_allclose(pd.read_csv("out.csv").accuracy, expected)
    assert found["all_features"]["accuracy"] == pytest.approx(float(expected[1]))
    assert f"{float(expected.mean()):.4f}" in cli(line).out


def test_compare_ranks_the_methods_and_writes_its_files(cli, split):
    Path("$x$.csv").write_bytes(Path("t.csv").read_bytes())
    line = "compare s $x$.csv --labels a,b -m scls,random -k 2 --cv 2 --directory cells"
    done = cli(f"{line} --metric hamming_loss -o t.md --figure t.png --save t.json")
    assert done.status == 0, done.err
    assert "$x$" in done.out
    assert Path("t.md").read_text() == (
        Comparison(jaxfs.load_result("t.json")).table("hamming_loss").to_markdown()
    )
    assert imread("t.png").std() > 0
    found = cli(f"{line} --set random.random_state=0 --json").json
    assert found["mean_ranks"]["average_precision"] == {"SCLS": 1, "Random": 2}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sweep t.csv --labels a -m fisher", "--grid NAME=V1,V2"),
        ("sweep t.csv --labels a,b --grid alfa=1", "Did you mean 'alpha'?"),
        ("sweep t.csv --labels a,b --grid alpha=1,beta=2", "one name=value"),
        ("sweep t.csv --labels a,b --grid alpha=1 --grid alpha=2", "twice"),
        ("evaluate t.csv", "--labels"),
        ("evaluate t.csv --labels a,b --learner knn", "--learner must be one of"),
        ("evaluate t.csv --labels a,b --sizes 5,50", "--sizes must be a count from 1 to 10"),
        ("evaluate t.csv --labels a,b --cv 1", "--cv must be"),
        ("compare t.csv --labels a,b --metric f1", "--metric must be one of"),
        ("compare t.csv --labels a,b --set mine.alpha=1", "the selectors are"),
        ("compare t.csv --labels a,b --jobs 0", "--jobs must be"),
    ],
)
def test_a_mistake_gets_one_line(cli, table, line, message):
    assert message in cli(line).error


def test_the_demo_beats_chance_and_draws(cli):
    done = cli("demo --json")
    loss = {name: row["hamming_loss"] for name, row in done.json["scores"].items()}
    assert loss["all"] < loss["rmlfs"] < 0.7 * loss["random"]
    assert len(set(done.json["selected"])) == 16
    assert "derived" in done.err
    assert imread("jaxfs-demo.png").std() > 0
