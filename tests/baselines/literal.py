"""The information formulas, written out one histogram at a time."""

from collections import Counter
from math import log2


def H(*variables):
    n = len(variables[0])
    cells = Counter(zip(*(variable.tolist() for variable in variables), strict=True))
    return -sum(c / n * log2(c / n) for c in cells.values())


def mutual(a, b):
    return H(a) + H(b) - H(a, b)


def conditional(a, b, c):
    return H(a, c) + H(b, c) - H(a, b, c) - H(c)


def interaction(a, b, c):
    return mutual(a, b) - conditional(a, b, c)
