"""Functions that take and return Matplotlib axes."""
