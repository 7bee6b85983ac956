"""Speed, memory, accuracy and honesty, measured. Run ``python -m benchmarks --help``."""
