"""The metrics. To add one, write it beside those of its kind, and list it in ``lookup.py``."""
