"""What is known of the papers' theorems, and honest reports on the other selectors."""

import jax.numpy as jnp
import numpy as np
import pytest
from sklearn.datasets import load_wine

import jaxfs
from jaxfs import baselines
from jaxfs.selectors.fssrs_stream import FSSRSStream
from jaxfs.solvers import rmlfs
from tests.verification import rules
from tests.verification.rules import verdicts

SIX = ["gradient", "descent", "stationarity", "optimality", "majorisation", "rate"]


def test_the_published_rmlfs_update_holds_on_scene(benchmark_set):
    data = benchmark_set("scene")
    report = jaxfs.verify(jaxfs.RMLFS.paper(), data.X, data.Y)
    assert verdicts(report) == dict.fromkeys(SIX, True) | {"rate": None}


def test_the_published_rmlfs_update_descends_on_medical(benchmark_set):
    data = benchmark_set("medical")
    report = jaxfs.verify(jaxfs.RMLFS.paper(), data.X, data.Y, checks="descent", max_iter=100)
    assert report.passed


def test_on_yeast_the_printed_update_rises_and_the_repaired_one_does_not(benchmark_set):
    data = benchmark_set("yeast")
    printed = jaxfs.verify(jaxfs.RMLFS.paper(solver="printed"), data.X, data.Y, max_iter=500)
    assert printed.checks["gradient"].passed
    assert printed.checks["descent"].passed is False
    assert printed.checks["descent"].measures["n_rises"] > 100
    repaired = jaxfs.verify(jaxfs.RMLFS.paper(), data.X, data.Y, max_iter=500)
    assert repaired.passed
    assert repaired.checks["descent"].passed
    assert repaired.checks["majorisation"].passed


def test_umlfs_descends_on_emotions_but_locks(benchmark_set):
    report = jaxfs.verify(jaxfs.UMLFS(), benchmark_set("emotions").X)
    assert report.failures == ["stationarity", "optimality"]
    assert report.checks["descent"].passed
    assert report.checks["majorisation"].passed
    assert report.runs[0].objective[-1] > 50
    assert report.runs[0].best < 1e-3


def test_lee_and_seungs_function_does_not_bound_rmlfs():
    """Why the built-in auxiliary function has twice its curvature."""

    def usual(W, anchor, problem, rows=None, labels=None):
        sides = rmlfs._split(anchor, problem.data, problem.terms, problem.weights, rows, labels)
        above, below, move = *sides, W - anchor
        return problem(anchor) + jnp.sum(2 * (below - above) * move + below * move**2 / anchor)

    X, Y = np.eye(6), rules.problem(n=6)[1]
    selector = jaxfs.RMLFS.paper(alpha=10.0, beta=0.0, n_neighbors=1, edge_weights="binary")
    solver = jaxfs.Multiplicative(rmlfs._split, setup=rmlfs._graph_parts, majoriser=usual)
    asked = {"checks": ["descent", "majorisation"], "max_iter": 50, "starts": 3}
    assert jaxfs.verify(selector, X, Y, solver=solver, **asked).failures == ["majorisation"]
    assert jaxfs.verify(selector, X, Y, **asked).passed


@pytest.mark.parametrize("selector", [jaxfs.EigenFS(), jaxfs.EigenFS.paper()])
def test_eigenfs_meets_its_certificate(selector):
    X, y = load_wine(return_X_y=True)
    report = jaxfs.verify(selector, X, y)
    assert report.passed
    assert report.checks["optimality"].passed
    assert report.runs[0].best == pytest.approx(jaxfs.EigenFS().fit(X, y).objective_)
    assert report.runs[0].objective[-1] >= report.runs[0].objective[0]  # the paper maximises


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        (jaxfs.RMLFS(), {"descent": True, "stationarity": True, "optimality": True}),
        (jaxfs.OrthogonalUMLFS(), {"descent": True, "stationarity": True, "optimality": None}),
        (baselines.RFS(), {"descent": True, "optimality": True, "majorisation": True}),
        (baselines.MDFS(), {"descent": True, "stationarity": True, "optimality": True}),
        (baselines.MIFS(), {"descent": True, "stationarity": None}),  # it has no minimiser
        (baselines.RALMFS(), {"descent": None, "optimality": None}),
    ],
    ids=lambda value: type(value).__name__,
)
def test_the_other_solvers(selector, expected):
    report = jaxfs.verify(selector, *rules.problem())
    assert report.passed
    assert expected.items() <= verdicts(report).items()


def test_fssrs_streams_as_it_fits_and_dependency_never_falls():
    X, Y = rules.problem(n=60, d=20)
    report = jaxfs.verify(jaxfs.FSSRS(), X, Y, dependency=["pairwise", "joint"])
    assert verdicts(report) == dict.fromkeys(SIX) | {"stream": True, "dependency": True}


def test_a_stream_that_forgets_to_judge_again_is_caught(monkeypatch):
    def rise_to(self, relevance):
        self._largest = relevance

    monkeypatch.setattr(FSSRSStream, "_rise_to", rise_to)
    X, Y = rules.problem(n=60, d=20)
    X[:, -1] = Y[:, 0] - Y[:, 1] + 0.01 * X[:, -1]
    assert jaxfs.verify(jaxfs.FSSRS(irrelevant=0.6), X, Y).failures == ["stream"]


def test_a_dependency_that_falls_is_caught(monkeypatch):
    monkeypatch.setattr(jaxfs.rough_sets, "dependency", lambda B, f: 1 / B.shape[1])
    report = jaxfs.verify(jaxfs.FSSRS(), *rules.problem(n=60, d=20), checks="dependency")
    assert report.checks["dependency"].witness.violation == 0.5


def test_a_selector_with_nothing_to_check_says_so():
    report = jaxfs.verify(baselines.Fisher(), *load_wine(return_X_y=True))
    assert verdicts(report) == dict.fromkeys(SIX)
    assert report.passed is False
    assert "Fisher minimises no objective" in str(report)
    assert report.summary == "Nothing to check."
