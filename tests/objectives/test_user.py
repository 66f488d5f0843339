"""Writing an objective as a new user would, mistakes included."""

import pickle

import jax.numpy as jnp
import numpy as np
import optax
import pytest
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import jaxfs
from tests.solvers.problems import sample, solved

X, Y = sample()


def logistic(W, data):
    return optax.sigmoid_binary_cross_entropy(data.X @ W, data.Y).sum()


def label_graph(data, *, p=5):
    return jaxfs.Quadratic(data.gram, jaxfs.knn_graph(data.Y.T, p).laplacian)


def squared(W, data):
    return ((data.X @ W - data.Y) ** 2).sum()


MINE = jaxfs.Objective(
    loss=logistic, graph=jaxfs.Term(label_graph, beta=0.1), sparsity=jaxfs.L21(gamma=2.0)
)


def test_a_sweep_equals_fits_of_pickled_clones():
    mine = jaxfs.ObjectiveSelector(MINE)
    grid = jaxfs.sweep(mine, X, Y, beta=[0, 0.1], p=[1, 2])
    assert (grid.status == "converged").all()
    assert len(np.unique(grid.objective.round(6))) == 3  # p is idle where beta is 0
    for p in (1, 2):
        copy = pickle.loads(pickle.dumps(clone(mine).set_params(p=p).fit(X, Y)))
        np.testing.assert_allclose(grid.scores.sel(beta=0.1, p=p), copy.scores_, atol=1e-4)
    assert mine.get_params()["p"] == 5


def test_grid_search_reaches_the_hyperparameters():
    mine = jaxfs.ObjectiveSelector(MINE, n_features_to_select=3)
    grid = {"objectiveselector__gamma": [1.0, 3.0]}
    search = GridSearchCV(make_pipeline(mine, Ridge()), grid, cv=2, error_score="raise").fit(X, Y)
    best = search.best_estimator_[0]
    assert best.objective["sparsity"].weight == search.best_params_["objectiveselector__gamma"]
    assert set(best.order_[:3]) == {0, 1, 2}


@pytest.mark.usefixtures("x64")
def test_rmlfs_as_one_plain_function_reaches_the_same_minimum():
    rows, labels = (np.asarray(jaxfs.knn_graph(points).laplacian.dense()) for points in (X, Y.T))

    def smooth(data, W, *, alpha=0.3, beta=0.2):
        P = data.X @ W
        graphs = alpha * jnp.trace(P.T @ rows @ P) + beta * jnp.trace(P @ labels @ P.T)
        return ((P - data.Y) ** 2).sum() + graphs

    plain = solved(jaxfs.Objective(loss=smooth, sparsity=jaxfs.L21(gamma=4.0)), X, Y)
    built_in = jaxfs.RMLFS(0.3, 0.2, 4.0, relative_gamma=False, scale=None, graph_scale=None)
    assert plain.value == pytest.approx(built_in.fit(X, Y).objective_, rel=1e-10)
    np.testing.assert_allclose(plain.scores, built_in.scores_, atol=1e-5)


def test_rmlfs_from_the_public_parts_runs_the_built_in_s_own_programs(compilations):
    built_in = jaxfs.RMLFS().fit(X, Y)
    compilations.clear()
    objective = jaxfs.Objective(
        loss=jaxfs.Term(jaxfs.squared_loss, centre_labels=True),
        rows=jaxfs.Term(jaxfs.row_graph, alpha=0.1),
        labels=jaxfs.Term(jaxfs.label_graph, beta=0.1),
        sparsity=jaxfs.L21(gamma=0.1, relative=True),
    )
    np.testing.assert_array_equal(
        jaxfs.ObjectiveSelector(objective).fit(X, Y).history_, built_in.history_
    )
    assert not compilations


def test_a_stall_tolerance_does_not_end_a_run_at_its_first_refused_step():
    selector = jaxfs.ObjectiveSelector(MINE, jaxfs.ProximalGradient(stall=1e-6)).fit(X, Y)
    exact = jaxfs.ObjectiveSelector(MINE).fit(X, Y)
    assert selector.objective_ == pytest.approx(exact.objective_, rel=1e-4)


def test_a_keyword_that_the_function_takes_is_not_also_its_weight():
    term = jaxfs.Term(lambda W, alpha: alpha * (W**2).sum(), alpha=3.0)
    problem = jaxfs.Objective(loss=term).prepare(jaxfs.Data(X, Y))
    assert problem.at(alpha=2.0)(np.ones((12, 3))) == 2 * 36


def fit(solver=None, **parts):
    jaxfs.ObjectiveSelector(jaxfs.Objective(**{"loss": squared, **parts}), solver).fit(X, Y)


def two_blocks(data):
    return {"W": np.zeros((12, 2)), "B": np.zeros((2, 3))}


def factored(W, B, data):
    return squared(W @ B, data)


def test_a_term_may_be_annotated_with_types_that_were_never_imported():
    def annotated(W: Weights, data: Data) -> Scalar:
        return logistic(W, data)

    objective = jaxfs.Objective(loss=annotated, sparsity=jaxfs.L21(gamma=1.0))
    problem = jaxfs.ObjectiveSelector(objective).problem(X, Y)
    assert problem(problem.start) == pytest.approx(Y.size * np.log(2), rel=1e-5)


POSITIVE = jaxfs.L21(gamma=1, nonnegative=True)
MISTAKES = {
    "must return a scalar, not shape": lambda: fit(loss=lambda W, data: data.X @ W - data.Y),
    "must return a scalar, not NoneType": lambda: fit(loss=lambda W: None),
    "NaN or infinite.*row_norms": lambda: fit(norm=lambda W: jnp.linalg.norm(W, axis=1).sum()),
    "not finite at the start": lambda: fit(log=lambda W: jnp.log(W).sum()),
    "takes 'w'.*Did you mean 'W'": lambda: fit(loss=lambda w, data: squared(w, data)),
    "name the blocks": lambda: fit(loss=lambda data: data.Y.sum()),
    "jax.numpy": lambda: fit(loss=lambda W, data: np.exp(W).sum()),
    "jnp.where": lambda: fit(loss=lambda W: W.sum() if W.sum() > 0 else 0.0),
    "Did you mean 'gamma'": lambda: jaxfs.ObjectiveSelector(MINE).set_params(gama=1),
    "Did you mean 'beta'": lambda: jaxfs.sweep(jaxfs.ObjectiveSelector(MINE), X, Y, betta=[1]),
    "Did you mean 'n_neighbors'": lambda: jaxfs.Term(jaxfs.row_graph, n_neighbours=3),
    "Did you mean 'nonnegative'": lambda: jaxfs.L21(gamma=1, nonegative=True),
    r"L21\(gamma=0.1\)": lambda: jaxfs.L21(0.1),
    r"Write L1\(": lambda: fit(sparsity=jaxfs.L1),
    "Each block takes one penalty": lambda: fit(a=jaxfs.L21(), b=jaxfs.NonNegative()),
    "acts on the block 'F'": lambda: fit(orthogonal=jaxfs.Orthogonal()),
    "stationary.*start": lambda: fit(loss=factored, start=two_blocks),
    "Pass nonnegative=True": lambda: fit(jaxfs.Multiplicative(), sparsity=jaxfs.L21(gamma=1)),
    "derived only for Quadratic": lambda: fit(jaxfs.Multiplicative(), sparsity=POSITIVE),
    "numerator, denominator": lambda: fit(jaxfs.Multiplicative(lambda W: W), sparsity=POSITIVE),
    "Wrap an update rule": lambda: fit(lambda W: W),
    "jaxfs.Optax": lambda: fit(optax.adam(0.1)),
    "must keep its shape": lambda: fit(jaxfs.Update(lambda W: W.T)),
    "shorten a fixed step": lambda: fit(jaxfs.ProximalGradient(step_size=1.0)),
    "tol must be": lambda: fit(jaxfs.ProximalGradient(tol=-1)),
    "step_size must be": lambda: fit(jaxfs.ProximalGradient(step_size=0.0)),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_says_what_to_change(message):
    with pytest.raises(ValueError, match=message):
        MISTAKES[message]()
