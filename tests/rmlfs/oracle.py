"""RMLFS written out in loops and in CVXPY, sharing no code with the library."""

import cvxpy as cp
import numpy as np


def random_problem(seed, signed, n=14, d=6, q=4):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d)) if signed else rng.random((n, d))
    Y = (rng.random((n, q)) < 0.4).astype(float)
    Y[:q] = np.eye(q)
    return X, Y


def similarity(points, p=5, weights="heat", sigma=1.0):
    n = len(points)
    edges = []
    for i in range(n):
        others = sorted((((points[i] - points[j]) ** 2).sum(), j) for j in range(n) if j != i)
        edges += [(i, j, square) for square, j in others[:p]]
    if sigma == "auto":
        sigma = np.sqrt(np.mean([square for _, _, square in edges] or [0])) or 1
    S = np.zeros((n, n))
    for i, j, square in edges:
        lengths = np.linalg.norm(points[i]) * np.linalg.norm(points[j])
        cosine = max(points[i] @ points[j] / lengths, 0) if lengths else 0
        S[i, j] = {"heat": np.exp(-square / sigma**2), "binary": 1, "cosine": cosine}[weights]
    return np.maximum(S, S.T)


class Oracle:
    def __init__(self, selector, X, Y):
        self.selector = s = selector
        nodes = (X - X.min(axis=0)) / np.ptp(X, axis=0) if s.graph_scale == "minmax" else X
        self.S_X = similarity(nodes, s.n_neighbors, s.edge_weights, s.sigma)
        self.S_Y = similarity(Y.T, s.n_neighbors, s.edge_weights, s.sigma)
        if s.scale == "standard":
            X, Y = (X - X.mean(axis=0)) / X.std(axis=0), Y - Y.mean(axis=0)
        self.X, self.Y = X, Y
        pull = np.maximum(X.T @ Y, 0) if s.nonnegative else X.T @ Y
        self.gamma = s.gamma * (2 * np.linalg.norm(pull, axis=1).max() if s.relative_gamma else 1)

    def value(self, W, square=lambda v: (v**2).sum(), norm=np.linalg.norm):
        F, s = self.X @ W, self.selector
        total = square(F - self.Y)
        for i, j in zip(*np.nonzero(np.triu(self.S_X)), strict=True):
            total += s.alpha * self.S_X[i, j] * square(F[i] - F[j])
        for i, j in zip(*np.nonzero(np.triu(self.S_Y)), strict=True):
            total += s.beta * self.S_Y[i, j] * square(F[:, i] - F[:, j])
        return total + self.gamma * sum(norm(W[i]) for i in range(W.shape[0]))

    def minimum(self):
        W = cp.Variable((self.X.shape[1], self.Y.shape[1]), nonneg=self.selector.nonnegative)
        return cp.Problem(cp.Minimize(self.value(W, cp.sum_squares, cp.norm))).solve(cp.CLARABEL)

    def printed_step(self, W):
        X, s = self.X, self.selector
        A_X, A_Y = np.diag(self.S_X.sum(axis=1)), np.diag(self.S_Y.sum(axis=1))
        D = np.diag(1 / (2 * np.linalg.norm(W, axis=1)))
        above = X.T @ self.Y + s.alpha * X.T @ self.S_X @ X @ W + s.beta * X.T @ X @ W @ self.S_Y
        below = X.T @ X @ W + s.alpha * X.T @ A_X @ X @ W + s.beta * X.T @ X @ W @ A_Y
        return W * above / (below + self.gamma * D @ W)
