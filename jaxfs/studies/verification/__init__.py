"""Checking a solver's convergence theorem on data, with one module for each check."""
