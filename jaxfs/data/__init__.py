"""Data sets: the named benchmarks and users' own files."""

from jaxfs.data.dataset import Dataset

__all__ = ["Dataset"]
