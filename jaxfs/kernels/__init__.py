"""Array routines that several methods share. Pure JAX."""
