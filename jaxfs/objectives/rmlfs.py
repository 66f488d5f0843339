"""RMLFS: Li, Hu and Gao (2022), doi:10.11897/SP.J.1016.2022.01827.

f(W) = ‖XW − Y‖² + α·tr(WᵀXᵀL_X XW) + β·tr(XW L_Y WᵀXᵀ) + γ·‖W‖₂,₁
"""

import functools
from typing import Any

from jaxfs.objectives.objective import Objective
from jaxfs.objectives.parts import Term
from jaxfs.objectives.penalties import L21
from jaxfs.objectives.terms import label_graph, row_graph, squared_loss


def rmlfs_objective(
    *, nonnegative: bool = False, relative: bool = True, **hyperparameters: Any
) -> Objective:
    """The objective, with parts `loss`, `rows`, `labels` and `sparsity`, at `RMLFS`'s defaults."""
    return _defaults(nonnegative, relative).at(**hyperparameters)


@functools.cache
def _defaults(nonnegative: bool, relative: bool) -> Objective:
    return Objective(
        loss=Term(squared_loss, centre_labels=True),
        rows=Term(row_graph, alpha=0.1),
        labels=Term(label_graph, beta=0.1),
        sparsity=L21(gamma=0.1, nonnegative=nonnegative, relative=relative),
    )
