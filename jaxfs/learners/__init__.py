"""The learners that score a selection."""
