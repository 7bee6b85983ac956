"""Readers, columns, preprocessing and the named data sets."""
