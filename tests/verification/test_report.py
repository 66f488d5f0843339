"""The interface of `verify`, and its report."""

import io
import json

import jax
import numpy as np
import pytest
import scipy.sparse as sp
from rich.console import Console

import jaxfs
from tests.verification import rules
from tests.verification.rules import SPARSE, verdicts, verify

X, Y = rules.problem()


def test_with_no_grid_the_selectors_own_setting_runs_past_its_stopping_rule():
    selector = jaxfs.ObjectiveSelector(SPARSE, jaxfs.ProximalGradient(stall=0.1), scale=None)
    (run,) = jaxfs.verify(selector, X, Y).runs
    assert not hasattr(selector, "n_features_in_")
    fitted = selector.fit(X, Y)
    assert run.hyperparameters == {"gamma": 2.0}
    assert run.n_iter > fitted.n_iter_
    np.testing.assert_allclose(run.objective[1 : fitted.n_iter_ + 1], fitted.history_)
    assert not jax.config.jax_enable_x64


def test_a_grid_and_its_starts_compile_once_and_equal_their_single_runs(compilations):
    asked = {"solver": rules.reweighting(), "starts": 3}
    verify(SPARSE, X, Y, gamma=[1.0, 2.0, 3.0], **asked)
    compilations.clear()
    report = verify(SPARSE, X, Y, gamma=np.linspace(0.5, 6, 12), seed=1, **asked)
    assert compilations == []
    assert report.passed
    assert [(run.hyperparameters["gamma"], run.start) for run in report.runs[2:4]] == [
        (0.5, 2),
        (1.0, 0),
    ]
    assert len({run.objective[0] for run in report.runs}) == 36
    single = verify(SPARSE, X, Y, gamma=6.0, solver=rules.reweighting()).runs[0]
    np.testing.assert_allclose(report.runs[-3].objective[:10], single.objective[:10])


def test_a_seed_repeats_its_report():
    first, again, other = (
        verify(SPARSE, X, Y, solver=rules.reweighting(), starts=9, seed=seed).to_dict(True)
        for seed in (0, 0, 1)
    )
    assert first == again != other


def test_checks_that_were_not_asked_for_never_pass():
    report = verify(SPARSE, X, Y, solver=rules.reweighting(factor=2.0), checks=["gradient"])
    assert verdicts(report) == dict.fromkeys(report.checks) | {"gradient": True}
    assert len(report.checks) == 6


def test_a_plain_function_is_an_objective_and_x_may_be_sparse():
    def loss(W, data):
        return ((data.X @ W - data.Y) ** 2).sum()

    report = jaxfs.verify(loss, sp.csr_array(X), Y)
    assert report.checks["stationarity"].passed is True
    assert "jaxfs.convex" in report.checks["optimality"].reason


def test_a_diverged_report_is_strict_json():
    report = verify(SPARSE, X, Y, solver=jaxfs.Update(lambda W: W * np.nan), gamma=np.float32(2))
    for histories in (False, True):
        saved = json.loads(json.dumps(report.to_dict(histories), allow_nan=False))
        assert saved["passed"] is False
        assert saved["checks"]["descent"]["witness"]["violation"] == "inf"
    assert saved["runs"][0]["objective"][1] == "nan"


def test_a_users_text_stays_text():
    def frozen(W):
        return (W * jax.lax.stop_gradient(W)).sum()

    name = "<b>[red]x"
    report = verify(SPARSE.replace(**{name: frozen}), X, Y, checks="gradient", max_iter=1)
    console = Console(file=io.StringIO(), width=200)
    console.print(report)
    for text in (str(report), repr(report), console.file.getvalue()):
        assert name in text
        assert "Witness: gamma=2" in text
    assert "&lt;b&gt;[red]x" in report._repr_html_()
    assert name not in report._repr_html_()


@pytest.mark.parametrize(
    ("subject", "options", "message"),
    [
        ("rmlfs", {}, "Expected a jaxfs selector"),
        (jaxfs.RMLFS, {}, "Expected a jaxfs selector"),
        (SPARSE, {"checks": ["decent"]}, "descent"),
        (SPARSE, {"checks": []}, "check"),
        (SPARSE, {"starts": 0}, "starts"),
        (SPARSE, {"starts": 10**12}, "1,000,000,000,000 runs"),
        (SPARSE, {"max_iter": 0}, "max_iter"),
        (SPARSE, {"gama": [1.0]}, "Did you mean 'gamma'"),
        (SPARSE, {"gamma": [1.0, -1.0]}, "gamma"),
        (SPARSE, {"solver": lambda W: W}, "jaxfs.Update"),
        (SPARSE, {"solver": jaxfs.Update(lambda W: W, gradient=lambda W: W.T)}, "shape"),
        (SPARSE, {"solver": jaxfs.Update(lambda W: W, majoriser=lambda W: W)}, "scalar"),
        (jaxfs.RMLFS(), {"solver": "newton"}, "printed"),
        (jaxfs.FSSRS(), {"solver": jaxfs.ProximalGradient()}, "takes no solver"),
    ],
)
def test_bad_input_names_its_cause(subject, options, message):
    with pytest.raises(ValueError, match=message):
        jaxfs.verify(subject, X, Y, **({"max_iter": 1} | options))
