"""Sweeping, scoring, verifying, tuning and comparing selectors."""
