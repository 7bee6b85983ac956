"""Folds, the one function that fits a configuration, and what its cross-validation measures."""
