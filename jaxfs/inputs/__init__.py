"""Turning what users pass into checked NumPy arrays, for selectors and learners alike."""
