"""Run the benchmarks, and print their tables as Markdown. A part ignores options that it lacks."""

import argparse
import inspect
import os
import time
import warnings
from importlib import import_module
from pathlib import Path
from typing import Any

PARTS = (
    "per_fit",
    "per_search",
    "accuracy",
    "honesty",
    "small_gamma",
    "smoothness",
    "overheads",
    "scale",
    "faults",
    "deployment",
)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
    add("--quick", action="store_true", help="tiny cases, which only show that a part runs")
    add("--sets", type=lambda text: text.split(","), help="only these rows of a part's tables")
    add("--rows", type=int, help="training rows in accuracy, and the most rows in scale")
    add("--repeats", type=int, help="how many splits, seeds or timed runs")
    add("--kills", type=int, help="in faults, for each kind of search")
    add("--jobs", type=int, help="how many single-threaded cases run at once; by default 2")
    add("--memory", help="the command's --memory, for the generated rows of scale")
    add("--checkout", type=Path, help="another version's folder, timed beside ours in per_search")
    add("--slow-peers", action="store_true", help="add Optuna and intelex to per_search")
    return parser


def _run(part: str, options: dict[str, Any]) -> None:
    """Options are parameters of a part's ``run``. Its ``QUICK`` has small values for them."""
    module = import_module(f"benchmarks.{part}")
    if options["quick"]:
        options = getattr(module, "QUICK", {}) | options
    taken = options.keys() & inspect.signature(module.run).parameters.keys()
    started = time.perf_counter()
    module.run(**{name: options[name] for name in taken})
    print(f"\n`{part}` took {time.perf_counter() - started:.0f} s.", flush=True)


def main() -> None:
    parser = _parser()
    options = {key: value for key, value in vars(parser.parse_args()).items() if value is not None}
    if unknown := set(options["parts"]) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()!r}")
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    warnings.simplefilter("ignore")
    for part in options["parts"] or PARTS:
        _run(part, options)


if __name__ == "__main__":
    main()
