"""Stored studies side by side: paired if they share rows and folds, and else ranked."""
