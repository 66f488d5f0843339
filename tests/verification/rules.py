"""Small problems and hand-derived updates, each with a switch that plants an error."""

import functools

import jax.numpy as jnp
import numpy as np

import jaxfs


def problem(seed=0, n=30, d=6, q=3, signed=True):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d)) if signed else rng.uniform(size=(n, d))
    noisy = X @ rng.normal(size=(d, q)) + rng.normal(size=(n, q))
    return X, (noisy > np.median(noisy, axis=0)).astype(float)


def ones(data):
    return jnp.ones((data.X.shape[1], data.Y.shape[1]))


#: A graph's incidence matrix E, square so that a transposed factor still has the right shape.
INCIDENCE = np.array([[1.0, -1, 0], [0, 2, -2], [3, 0, -3]])


def label_term(data):
    return jaxfs.Quadratic(data.gram, INCIDENCE.T @ INCIDENCE)


SPARSE = jaxfs.Objective(loss=jaxfs.squared_loss, sparsity=jaxfs.L21(gamma=2.0), start=ones)
GRAPH = SPARSE.replace(labels=jaxfs.Term(label_term, beta=0.1))
NONNEGATIVE = SPARSE.replace(sparsity=jaxfs.L21(gamma=2.0, nonnegative=True))


def lipschitz(X):
    return 2 * np.linalg.norm(X, 2) ** 2


def _reweight(W, data, gamma, factor):
    diagonal = factor * gamma / (2 * jaxfs.row_norms(W, floor=1e-12))
    return jnp.linalg.solve(data.gram.dense() + jnp.diag(diagonal), data.X.T @ data.Y)


def _majoriser(W, anchor, data, gamma, curve, offset):
    now, then = jaxfs.row_norms(W), jaxfs.row_norms(anchor, floor=1e-12)
    bound = then + curve * (now**2 - then**2) / (2 * then) + offset
    return ((data.X @ W - data.Y) ** 2).sum() + gamma * bound.sum()


def reweighting(factor=1.0, curve=1.0, offset=0.0):
    """W ← (XᵀX + γD)⁻¹XᵀY. The switches are traced, so every variant shares one compilation."""
    switches = {"factor": factor, "curve": curve, "offset": offset}
    return jaxfs.Update(_reweight, majoriser=_majoriser, prepared=switches)


def _split(W, data, gamma, factor, scale):
    shrinkage = factor * gamma * W / (2 * jaxfs.row_norms(W, floor=1e-12)[:, None])
    return scale * (data.X.T @ data.Y), scale * (data.gram @ W + shrinkage)


def multiplicative(factor=1.0, scale=1.0):
    return jaxfs.Multiplicative(_split, prepared={"factor": factor, "scale": scale})


def _slope(W, data, beta, two, sign, factor):
    return two * data.X.T @ (data.X @ W - data.Y) + sign * 2 * beta * data.gram @ W @ factor


def _gradient_step(W, problem, data, beta, two, sign, factor, step):
    ahead = W - step * _slope(W, data, beta, two, sign, factor)
    return problem.prox({"W": ahead}, {"W": step})


def gradient_steps(step, two=2.0, sign=1.0, transposed=False):
    """Proximal gradient by hand, for GRAPH."""
    E = INCIDENCE.T if transposed else INCIDENCE
    switches = {"step": step, "two": two, "sign": sign, "factor": E.T @ E}
    return jaxfs.Update(_gradient_step, gradient=_slope, prepared=switches)


verify = functools.partial(jaxfs.verify, scale=None)


def verdicts(report):
    return {name: check.passed for name, check in report.checks.items()}
