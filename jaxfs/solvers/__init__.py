"""One driver, one result type, and a module for each algorithm. Pure JAX."""
