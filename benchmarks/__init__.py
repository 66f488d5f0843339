"""Timing each thing that a user can call beside its peers: `python -m benchmarks --help`."""

from benchmarks.job import Job, benchmark_arrays, close, command, equal

__all__ = ["Job", "benchmark_arrays", "close", "command", "equal"]
