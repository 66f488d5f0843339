"""Data sets: the named benchmarks and users' own files."""
