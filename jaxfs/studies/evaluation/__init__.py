"""Scoring a selection on held-out rows, with nothing fitted on them."""
