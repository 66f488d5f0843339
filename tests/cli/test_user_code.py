from pathlib import Path

import pytest

MINE = """\
import jaxfs
from jaxfs.objectives.operators import row_norms

print("loading")


def loss(W, data):
    print("tracing")
    return ((data.X @ W - data.Y) ** 2).sum()


def broken(W, data):
    return (data.X @ W - data.labels).sum()


def descend(W, problem, data, gamma):
    V = W - 0.002 * 2 * (data.X.T @ (data.X @ W - data.Y))
    return V * (1 - 0.002 * gamma / row_norms(V)[:, None]).clip(0)


def overshoot(W, data):
    return W - 0.0095 * 2 * (data.X.T @ (data.X @ W - data.Y))


objective = jaxfs.Objective(loss=loss, sparsity=jaxfs.L21(gamma=10.0, relative=False))
selector = jaxfs.baselines.SCLS(n_features_to_select=3)
number = 3
"""


@pytest.fixture
def mine(cli, table):
    Path("mine.py").write_text(MINE)


def test_an_objective_is_solved_and_its_prints_spare_the_json(cli, mine):
    done = cli("select t.csv --labels a,b --objective mine.py:objective --set gamma=20 --json")
    assert set(done.json["selected"]) == {"f2", "f6"}
    assert (done.json["method"], done.json["parameters"]["gamma"]) == ("mine", 20)
    assert "loading" in done.err
    assert "tracing" in done.err


def test_an_update_rule_reaches_the_same_minimum(cli, mine):
    line = "select t.csv --labels a,b --objective mine.py --json"
    own, generic = cli(f"{line} --solver mine.py:descend").json, cli(line).json
    assert own["objective"] == pytest.approx(generic["objective"], rel=1e-6)
    assert "descend" in own["parameters"]["solver"]


def test_a_selector_of_ones_own_is_a_method(cli, mine):
    assert len(cli("select t.csv --labels a,b --method mine.py --json").json["selected"]) == 3


def test_verify_exits_with_1_when_a_check_fails(cli, mine):
    line = "verify t.csv --labels a,b --objective mine.py"
    good, bad = (
        cli(f"{line} --solver mine.py:descend"),
        cli(f"{line} --solver mine.py:overshoot --json"),
    )
    assert (good.status, bad.status) == (0, 1), good.err + bad.err
    assert "descent" in good.out
    assert bad.json["checks"]["descent"]["passed"] is False


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--objective mine.py:broken", "mine.py, line 13: AttributeError"),
        ("--objective mine.py:los", "Did you mean 'loss'?"),
        ("--objective mine.py:number", "of type int"),
        ("--objective yours.py:loss", "no Python file yours.py"),
        ("--objective mine.py --set gama=1", "Did you mean 'gamma'?"),
        ("--objective mine.py --solver mine.py:number", "must be a Solver"),
        ("--objective mine.py --solver quick", "'proximal'"),
        ("--method scls --solver mine.py:descend", "needs --objective"),
    ],
)
def test_a_mistake_gets_one_line(cli, mine, options, message):
    assert message in cli(f"select t.csv --labels a,b {options}").error


@pytest.mark.parametrize(
    ("code", "message"),
    [("x = 1\ndef f(:\n", "line 2: SyntaxError"), ("\n\n1 / 0\n", "line 3: ZeroDivisionError")],
)
def test_a_file_that_cannot_run_is_named_with_its_line(cli, table, code, message):
    Path("bad.py").write_text(code)
    assert f"bad.py, {message}" in cli("select t.csv --labels a,b --objective bad.py:f").error
