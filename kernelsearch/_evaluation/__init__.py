"""Folds, metrics, smoothness, and the cross-validation of one configuration."""
