"""Sparse-learning baselines: each an objective and an update on the core."""

from jaxfs.baselines.sparse.mdfs import MDFS
from jaxfs.baselines.sparse.mifs import MIFS
from jaxfs.baselines.sparse.ralmfs import RALMFS
from jaxfs.baselines.sparse.rfs import RFS

__all__ = ["MDFS", "MIFS", "RALMFS", "RFS"]
