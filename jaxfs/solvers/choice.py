"""Picking a solver that suits a problem."""

from jaxfs.objectives.forms import RowNorms
from jaxfs.objectives.penalties import Reweightable
from jaxfs.objectives.problem import Problem
from jaxfs.solvers.alternating import Alternating
from jaxfs.solvers.base import Solver
from jaxfs.solvers.reweighted import Reweighted
from jaxfs.solvers.working_set import proximal_solver


def default_solver(problem: Problem) -> Solver:
    """Accelerated proximal gradient, unless the objective's structure calls for more.

    Gradient steps stick at the kinks of an ℓ2,1 loss, so that is reweighted. Several blocks that
    are not known to be jointly convex alternate.
    """
    has_kinks = any(isinstance(term, RowNorms) for term in problem.terms.values())
    if has_kinks and all(isinstance(p, Reweightable) for p in problem.penalties.values()):
        return Reweighted()
    if len(problem.start) > 1 and not problem.convex:
        return Alternating()
    return proximal_solver(problem)
