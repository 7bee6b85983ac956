"""Run the benchmarks, and print their tables as Markdown."""

import argparse
import os
import warnings
from importlib import import_module

PARTS = (
    "per_fit",
    "per_search",
    "accuracy",
    "overheads",
    "scale",
    "honesty",
    "smoothness",
    "faults",
    "deployment",
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--quick", action="store_true", help="small cases only")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()!r}")
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    warnings.simplefilter("ignore")
    for part in arguments.parts or PARTS:
        import_module(f"benchmarks.{part}").run(arguments.quick)
