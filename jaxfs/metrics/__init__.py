"""Functions of (truth, prediction)."""
