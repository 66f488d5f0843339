"""Choosing parameters on validation folds, by gradient or over a grid."""
