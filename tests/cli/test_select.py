from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import jaxfs
from jaxfs.cli.methods import METHODS, method_class
from jaxfs.cli.values import read_value

FEATURES = [f"f{j}" for j in range(10)]


def test_the_choice_is_the_librarys_best_first(cli, table):
    done = cli("select t.csv --labels a,b -k 4 --set gamma=0.02 --json -o out.csv")
    fitted = jaxfs.RMLFS(gamma=0.02).fit(table[FEATURES], table[["a", "b"]])
    assert done.json["selected"] == [FEATURES[j] for j in fitted.order_[:4]]
    assert set(done.json["selected"][:2]) == {"f2", "f6"}
    assert done.json["set_aside"] == ["id"]
    assert "identifier column: id" in done.err
    written = pd.read_csv("out.csv")
    assert written.feature.tolist() == done.json["selected"]
    np.testing.assert_allclose(written.score, fitted.scores_[fitted.order_[:4]])


@pytest.mark.parametrize(
    ("labels", "method"),
    [("a,b", "RMLFS"), ("a", "EigenFS"), ("p,q", "FSSRS"), ("p", "RMLFS"), ("", "OrthogonalUMLFS")],
)
def test_the_target_decides_the_method(cli, table, labels, method):
    table["p"] = (1 / (1 + np.exp(-table.f2))).round(3)
    table["q"] = 1 - table.p
    table[FEATURES + [name for name in labels.split(",") if name]].to_csv("u.csv", index=False)
    done = cli("select u.csv --json --labels", labels)
    assert done.json["method"] == method
    assert f"Using {method}, because" in done.err
    assert "f2" in done.json["selected"] or not labels


@pytest.mark.parametrize("name", METHODS)
def test_every_name_is_a_selector(name):
    assert isinstance(method_class(name.upper())(), jaxfs.Selector)


@pytest.mark.parametrize(("k", "count"), [("1", 1), ("0.3", 3), ("50%", 5), ("1.0", 10)])
def test_k_is_a_count_or_a_fraction(cli, table, k, count):
    done = cli(f"select t.csv --labels a --ignore b -m Trace-Ratio -k {k} --json")
    assert (len(done.json["selected"]), done.json["selected"][0]) == (count, "f2")


def test_values_have_their_types():
    texts = ["3", "1e-3", "True", "none", "heat", "-1"]
    assert [repr(read_value(text)) for text in texts] == [
        "3",
        "0.001",
        "True",
        "None",
        "'heat'",
        "-1",
    ]


def test_test_rows_play_no_part(cli, table):
    table.loc[:4, "f0"] = np.nan
    table.to_csv("train.csv", index=False)
    table.assign(f0=1e6 * table.a, f1=np.nan).to_csv("test.csv", index=False)
    line = "select train.csv --labels a --ignore b -m fisher -k 10 --json"
    alone, split = cli(line), cli(f"{line} --test test.csv")
    assert split.json == alone.json
    assert split.json["n_imputed"] == 5
    assert "120 training rows" in split.err
    assert "5 missing cells" in split.err


def test_a_text_column_is_one_feature(cli, table):
    colour = np.where(table.a, "green", np.where(table.b, "red", "blue"))
    table.drop(columns=["f2", "b"]).assign(colour=colour).to_csv("u.csv", index=False)
    selected = cli("select u.csv --labels a -m fisher -k 1.0 --json").json["selected"]
    assert (selected[0], len(selected)) == ("colour", 10)


def test_labels_come_from_a_second_file(cli, table):
    table.drop(columns=["a", "b"]).to_csv("x.csv", index=False)
    table[["id", "a", "b"]][::-1].to_csv("y.csv", index=False)
    line = "select x.csv --labels-file y.csv --labels b -m fisher -k 1"
    assert cli(f"{line} --json").json["selected"] == ["f6"]
    assert "is an input" in cli(f"{line} -o y.csv").error


@pytest.mark.parametrize(
    "name", ["=1+1", "<b>x</b>", "[red]", "[/red]", "$x$", "größe " * 30 + "x"]
)
def test_a_name_stays_text(cli, table, name):
    table.rename(columns={"f2": name}).to_csv("u.csv", index=False)
    line = "select u.csv --labels a -m fisher -k 1"
    assert f"  {name}  " in cli(f"{line} -o out.csv").out
    assert cli(f"{line} --json").json["selected"] == [name]
    assert pd.read_csv("out.csv").feature[0] == ("'=1+1" if name == "=1+1" else name)


def test_a_name_cannot_command_the_terminal(cli, table):
    table.rename(columns={"f2": "a\x1b[2Jb"}).to_csv("u.csv", index=False)
    assert r"a\x1b[2Jb" in cli("select u.csv --labels a -m fisher -k 1").out


def test_the_reduced_table_has_the_chosen_columns_and_the_labels(cli, table):
    assert cli("select t.csv --labels a,b -k 2 --reduced small.csv").status == 0
    pd.testing.assert_frame_equal(pd.read_csv("small.csv"), table[["f2", "f6", "a", "b"]])


@pytest.mark.filterwarnings("default")
def test_a_warning_is_one_line(cli, table):
    done = cli("select t.csv --labels a,b --set max_iter=1 --set gamma=0.001 --json")
    assert done.json["status"] == "max_iter"
    assert done.err.splitlines()[-1].startswith("Warning: RMLFS did not converge")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("selct t.csv", "No such command"),
        ("select", "Missing argument"),
        ("select t.csv --metod x", "No such option"),
        ("select nothing.csv", "nothing.csv"),
        ("select t.csv --labels [red]", "No column matches '[red]'"),
        ("select t.csv -m rmlf", "Did you mean 'rmlfs'?"),
        ("select t.csv -m rmlfs", "--labels 'b'"),
        ("select t.csv -m rmlfs,scls --labels a,b", "jaxfs compare"),
        ("select t.csv -m fisher --labels a,b", "Use RMLFS"),
        ("select t.csv -m fisher --labels a --paper", "--paper applies only"),
        ("select t.csv --labels a,b -k 11", "-k must be a count from 1 to 10"),
        ("select t.csv --labels a,b -k many", "not 'many'"),
        ("select t.csv --labels a,b --set gama=1", "Did you mean 'gamma'?"),
        ("select t.csv --labels a,b --set gamma", "name=value"),
        ("select t.csv --labels a,b --set gamma=-1", "gamma must be"),
        ("select t.csv --labels a,b --set gamma=nan", "gamma must be"),
        ("select t.csv --labels a,b --solver quick", "solver must be one of"),
    ],
)
def test_a_mistake_gets_one_line(cli, table, line, message):
    assert message in cli(line).error


@pytest.mark.parametrize(
    "line",
    [
        "select t.csv -o t.csv",
        "select t.csv --reduced ./t.csv",
        "select t.csv -o x.csv --reduced x.csv",
        "select t.csv -o x.doc",
        "sweep t.csv -o no/x.csv",
        "sweep t.csv --save x.csv",
        "evaluate t.csv -o .",
        "verify t.csv -o t.csv",
        "compare t.csv -o t.csv",
        "compare t.csv --figure x.doc",
    ],
)
def test_a_bad_output_is_refused_before_the_work(cli, table, monkeypatch, line):
    monkeypatch.setattr(jaxfs.Selector, "_task", lambda *_: pytest.fail("The work started."))
    before = Path("t.csv").read_bytes()
    assert line.split()[-1].removeprefix("./") in cli(f"{line} --labels a,b").error
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {"t.csv": before}


def test_a_benchmark_is_selected_on_its_training_rows(cli, benchmark_set):
    data = benchmark_set("emotions")
    order = jaxfs.baselines.SCLS(n_features_to_select=5).fit(data.train.X, data.train.Y).order_
    assert cli("select emotions -m scls -k 5 --json").json["indices"] == order[:5].tolist()


def test_datasets_lists_the_catalogue(cli):
    arts = {each["name"]: each for each in cli("datasets --json").json["datasets"]}["arts"]
    assert [arts[field] for field in ("n", "d", "q", "n_train")] == [5000, 462, 26, 2000]
    assert "yeast_spoem" in cli("datasets -o all.csv").out
    assert len(pd.read_csv("all.csv")) == len(jaxfs.data.catalogue())
