import pickle

import cvxpy as cp
import optax
import pytest

import jaxfs
from tests.solvers.problems import l21, minimum, sample, solved

pytestmark = pytest.mark.usefixtures("x64")

X, Y = sample()
OBJECTIVE = jaxfs.Objective(loss=jaxfs.squared_loss, sparsity=jaxfs.L21(gamma=5.0))


@pytest.mark.parametrize(
    "solver",
    [
        jaxfs.Optax(optax.adam, learning_rate=0.01),
        jaxfs.Optax(optax.sgd(1e-3, momentum=0.9)),
        jaxfs.Optax(optax.lbfgs, memory_size=5),
    ],
    ids=["adam", "momentum", "lbfgs"],
)
def test_the_fixed_point_is_the_minimum_with_exact_zeros(solver):
    W = cp.Variable((12, 3))
    expected = minimum(cp.sum_squares(X @ W - Y) + 5 * l21(W))
    solution = solved(OBJECTIVE, X, Y, solver)
    assert solution.value == pytest.approx(expected, rel=1e-7)
    assert (solution.scores == 0).sum() == (abs(W.value).max(axis=1) < 1e-4).sum() > 0


def test_a_new_rate_compiles_nothing_and_survives_pickling(compilations):
    slow = solved(OBJECTIVE, X, Y, jaxfs.Optax(optax.adam, learning_rate=0.001))
    compilations.clear()
    solver = pickle.loads(pickle.dumps(jaxfs.Optax(optax.adam, learning_rate=0.01)))
    assert int(solved(OBJECTIVE, X, Y, solver).n_iter) < int(slow.n_iter)
    assert not compilations


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: jaxfs.Optax("adam"), r"Write Optax\(optax.adam"),
        (lambda: jaxfs.Optax(optax.adam(0.1), learning_rate=0.2), "takes no settings"),
        (lambda: jaxfs.Optax(optax.adam), "cannot make adam.*learning_rate"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        solved(OBJECTIVE, X, Y, make())
