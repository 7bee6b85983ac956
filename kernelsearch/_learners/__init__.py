"""What is fitted on features: kernel machines and baselines. ``lookup.py`` lists the former."""
