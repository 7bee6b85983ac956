"""Time and memory of the whole command, with MLflow and the report, as rows and trials grow."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from sklearn.datasets import make_classification

from benchmarks.peers import CORES
from benchmarks.processes import optimize
from benchmarks.tables import print_header, print_row


def _generated(folder: str, n_rows: int) -> Path:
    X, y = make_classification(n_rows, n_features=20, n_informative=10, random_state=0)
    path = Path(folder, f"rows-{n_rows}.csv")
    pd.DataFrame(X.round(4)).add_prefix("x").assign(label=y).to_csv(path, index=False)
    return path


def run(quick: bool) -> None:
    one_fit = "--kernels gaussian --gamma 0.05 --C 10 --trials 1 --memory 2GB"
    cases = [
        (1_500, ""),
        (1_500, "--trials 1000"),
        (15_000, ""),
        (50_000, one_fit),
        (50_000, "--trials 7 --memory 2GB"),
        ("letter", ""),
    ]
    print_header("Scale", "Data", "Options", "Time", "Peak memory")
    with TemporaryDirectory() as folder:
        for data, options in cases[:1] if quick else cases:
            source = data if isinstance(data, str) else _generated(folder, data)
            usage = optimize("--dataset", source, "--jobs", CORES, *options.split())
            title = data if isinstance(data, str) else f"{data:,} rows"
            print_row(title, options and f"`{options}`", f"{usage.seconds:.0f} s", usage.peak)
