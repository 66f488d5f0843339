"""The four papers' experiments, their published figures, and a verdict on each claim."""
