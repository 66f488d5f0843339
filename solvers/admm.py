"""An algorithm with state of its own: ADMM for ‖XW − Y‖² plus any convex penalty.

V fits the data, W obeys the penalty, and the scaled multiplier U draws them together.
"""

import jax.numpy as jnp

import jaxfs


class ADMM(jaxfs.Solver):
    rho: float = 0.5  # the coupling, for each row of X
    descends = False  # ADMM makes no such claim, so `verify` does not hold it to one

    def init(self, problem, point):
        return jnp.zeros_like(point.blocks["W"]), jnp.linalg.eigh(problem.data.gram.dense())

    def step(self, problem, point, memory):
        U, (values, vectors) = memory
        rho = self.rho * problem.data.X.shape[0]
        target = 2 * problem.terms["loss"].linear + rho * (point.blocks["W"] - U)
        V = vectors @ (vectors.T @ target / (2 * values + rho)[:, None])
        blocks = problem.prox({"W": V + U}, {"W": 1 / rho})
        return problem.evaluate(blocks), (U + V - blocks["W"], memory[1])


objective = jaxfs.Objective(loss=jaxfs.squared_loss, sparsity=jaxfs.L21(gamma=0.1, relative=True))
solver = ADMM()
