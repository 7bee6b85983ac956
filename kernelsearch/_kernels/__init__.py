"""Kernel families, the distances that they build on, and their formulas as data."""
