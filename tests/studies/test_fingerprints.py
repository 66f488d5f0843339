import os
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse as sp

import jaxfs
from jaxfs.studies.running import fingerprints
from jaxfs.studies.running.fingerprints import Fingerprints

NOTEBOOK = """
import functools, jax, jax.numpy as jnp, jaxfs, numpy as np, optax
from sklearn.feature_selection import SelectKBest, chi2, f_classif
POWER = 2
TABLE = jnp.array([1.5])

@jax.jit
def helper(r):
    return jnp.abs(r) ** POWER if "a" in {"a", "b", "c"} else helper(r)

def make(shift):
    def loss(W, data, scale=3.0, *, delta=4.0):
        return sum(helper(r) * TABLE[0] for r in data.X @ W - data.Y) + shift
    return loss

class Mine(jaxfs.Selector):
    target = "none"
    def _rank(self, task):
        return super()._rank(task)[::-1]
    @property
    def extra(self):
        return 0.25

class Shrink(jaxfs.L21):
    def value(self, W):
        return 0.75

objective = jaxfs.Objective(loss=make(5.0), sparsity=Shrink(gamma=0.125))
work = [
    jaxfs.ObjectiveSelector(objective), Mine(), jaxfs.RMLFS.paper(), SelectKBest(chi2),
    jax.grad(lambda w: w * 6.0), optax.adam(0.007), np.random.RandomState(8), jax.random.key(9),
]
"""


def fingerprint_of(source):
    scope = {"__name__": "__main__"}
    exec(source, scope)
    return Fingerprints()(scope["work"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("POWER = 2", "POWER = 1"),
        ("[1.5]", "[2.5]"),
        ("jnp.abs", "jnp.exp"),
        ("+ shift", "- shift"),
        ("scale=3.0", "scale=3.5"),
        ("delta=4.0", "delta=4.5"),
        ("make(5.0)", "make(5.5)"),
        ("[::-1]", "[::1]"),
        ('"none"', '"labels"'),
        ("0.25", "0.5"),
        ("0.75", "0.5"),
        ("0.125", "0.5"),
        (".paper()", "()"),
        ("(chi2)", "(f_classif)"),
        ("6.0", "6.5"),
        ("0.007", "0.008"),
        ("State(8)", "State(7)"),
        ("key(9)", "key(7)"),
    ],
)
def test_any_change_to_the_users_code_shows(old, new):
    assert fingerprint_of(NOTEBOOK.replace(old, new)) != fingerprint_of(NOTEBOOK)


def test_it_is_the_same_after_a_comment_and_in_another_process():
    script = f"{NOTEBOOK}\nimport {fingerprints.__name__} as f; print(f.Fingerprints()(work))"
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed.strip() == fingerprint_of(f"# a comment\nunused = 1\n{NOTEBOOK}")


@pytest.mark.parametrize(
    "source",
    [
        "import helpers\ndef work(): return helpers.f()",
        "def work():\n    from helpers import f\n    return f()",
    ],
)
def test_it_follows_the_users_own_modules(source, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    found = []
    for body in ("1", "1", "1 + 1"):
        (tmp_path / "helpers.py").write_text(f"def f(): return {body}")
        found.append(fingerprint_of(source))
        del sys.modules["helpers"]
    assert found[0] == found[1] != found[2]


def test_functions_that_call_each_other_each_cover_both():
    def second(constant):
        scope, fingerprint = {"__name__": "__main__"}, Fingerprints()
        exec(f"def f(): return g() + {constant}\ndef g(): return f()", scope)
        return fingerprint(scope["f"]) and fingerprint(scope["g"])

    assert second(1) == second(1) != second(2)


def test_data_counts_by_its_values():
    X = np.arange(6.0).reshape(3, 2)
    values = [X, X + 1e-15, X.reshape(2, 3), X.view(int), sp.csr_array(X), sp.csr_array(2 * X)]
    assert len({Fingerprints()(each) for each in [*values, 1, 1.0, True, "1", [1], (1,)]}) == 12
    assert Fingerprints()(np.asfortranarray(X)) == Fingerprints()(X)


def test_a_cached_property_does_not_count():
    data = jaxfs.Dataset.from_arrays(np.eye(3), [0, 1, 0])
    before = Fingerprints()(data)
    assert data.train is None
    assert Fingerprints()(data) == before


def test_a_library_version_counts(monkeypatch):
    before = Fingerprints()(1)
    monkeypatch.setitem(fingerprints.library_versions(), "jax", "0.0")
    assert Fingerprints()(1) != before


def test_unreadable_state_never_matches():
    generator = (x for x in [1])
    assert Fingerprints()(generator) != Fingerprints()(generator)
