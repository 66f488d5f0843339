"""UMLFS as printed: all m columns, dense matrices, and a pseudo-inverse."""

import numpy as np


def squared_pearson(rows):
    centred = rows - rows.mean(axis=1, keepdims=True)
    centred[np.ptp(rows, axis=1) == 0] = 0
    norms = np.linalg.norm(centred, axis=1, keepdims=True)
    unit = centred / np.where(norms > 0, norms, 1)
    return (unit @ unit.T) ** 2


def umlfs(X, alpha=1.0, beta=1.0, m=5, steps=5, L=None, Lambda=None, laplacian=False):
    """W, and the objective after each iteration."""
    L = squared_pearson(X.T) if L is None else L
    Lambda = squared_pearson(X) if Lambda is None else Lambda
    if laplacian:
        L, Lambda = (np.diag(S.sum(axis=1)) - S for S in (L, Lambda))
    H, W, history = np.eye(len(X)), np.ones((X.shape[1], m)), []
    for _ in range(steps):
        F = np.linalg.solve(H + beta * Lambda, H @ X @ W)
        W = np.linalg.pinv(X.T @ H @ X + alpha * L, 1e-13, hermitian=True) @ X.T @ H @ F
        norms = np.linalg.norm(X @ W - F, axis=1)
        H = np.diag(1 / (2 * np.maximum(norms, 1e-8)))
        penalties = alpha * np.trace(W.T @ L @ W) + beta * np.trace(F.T @ Lambda @ F)
        history.append(norms.sum() + penalties)
    return W, np.array(history)
