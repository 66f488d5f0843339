"""Picking a solver that suits a problem."""

from jaxfs.objectives.problem import Problem
from jaxfs.solvers.base import Solver
from jaxfs.solvers.proximal import ProximalGradient


def default_solver(problem: Problem) -> Solver:
    """Accelerated proximal gradient."""
    return ProximalGradient()
