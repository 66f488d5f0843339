"""Proximal gradient, one block at a time."""

from typing import Any

from jaxfs.objectives.problem import Blocks, Point, Problem
from jaxfs.solvers.proximal import ProximalGradient


class Alternating(ProximalGradient):
    """A step of `ProximalGradient` in each block in turn, the others held.

    Each block finds its own step size and has its own momentum. That suits a product of blocks,
    such as VB, where the curvature in one depends on the size of the other.
    """

    def majorise(self, problem: Problem, blocks: Blocks, anchor: Blocks) -> None:
        """Each block has its own auxiliary function, and no one function covers a whole step."""

    def init(self, problem: Problem, point: Point) -> Any:
        return dict.fromkeys(point.blocks, ProximalGradient.init(self, problem, point))

    def step(self, problem: Problem, point: Point, memory: Any) -> tuple[Point, Any]:
        memory = dict(memory)
        for name in problem.start:
            last = memory[name].previous
            previous = point._replace(  # only this block has momentum
                blocks=point.blocks | {name: last.blocks[name]},
                gradient=point.gradient | {name: last.gradient[name]},
            )
            own = memory[name]._replace(previous=previous)
            point, memory[name] = self.move(problem, point, own, [name])
        return point, memory
