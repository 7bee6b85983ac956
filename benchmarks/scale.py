"""The whole command on large tables, with MLflow and the report, beside gradient boosting.

Scores, and the CPU time of a prediction, are measured on rows that neither saw. Boosting is
``HistGradientBoosting`` with up to 500 rounds, on one thread.
"""

import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow.csv
from scipy.sparse import csr_array
from sklearn.datasets import dump_svmlight_file, make_classification, make_friedman1
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import accuracy_score, r2_score
from threadpoolctl import threadpool_limits

from benchmarks import public_sets
from benchmarks.processes import Usage, optimize
from benchmarks.tables import print_header, print_row
from kernelsearch import load_model

QUICK = {"sets": ["classification"], "rows": 3000}
_TASKS = ("classification", "regression")
_FEATURES, _TEST_ROWS = 20, 15_000
_TEXTS, _VOCABULARY, _WORDS_PER_TEXT = 5000, 100_000, 150


class Outcome(NamedTuple):
    usage: Usage
    seconds_per_row: list[float]


def _generated(task: str, n_rows: int) -> public_sets.Table:
    if task == "regression":
        X, y = make_friedman1(n_rows, _FEATURES, noise=1.0, random_state=0)
    else:
        X, y = make_classification(n_rows, _FEATURES, n_informative=10, random_state=0)
    return pd.DataFrame(X.round(4)).add_prefix("x"), pd.Series(y.round(4))


def _print_case(title: str, table: public_sets.Table, n_rows: int, options: list[str]) -> Outcome:
    """Train on the first ``n_rows`` of the table, and test on its last rows."""
    X, y = table
    train, test = slice(n_rows), slice(-_TEST_ROWS, None)
    is_regression = y.dtype.kind == "f"

    def score(predictions: Any) -> str:
        if is_regression:
            return f"R² {r2_score(y[test], predictions):.4f}"
        return f"{accuracy_score(y[test], predictions.astype(int)):.2%}"

    with TemporaryDirectory() as temporary:
        folder, rows = Path(temporary), X[train].assign(target=y[train])
        pyarrow.csv.write_csv(pyarrow.Table.from_pandas(rows), folder / "rows.csv")
        usage = optimize("--dataset", "rows.csv", "--preset", "best", *options, folder=folder)
        model = load_model(folder / "studies" / "rows" / "model.npz")
    boosting = HistGradientBoostingRegressor if is_regression else HistGradientBoostingClassifier
    coded = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    with threadpool_limits(1):
        model.predict(X[:10])  # This pays for the imports.
        per_row = []
        for _ in range(2):  # The first pass also prepares each cell that it meets.
            started = time.process_time()
            predictions = model.predict(X[test])
            per_row.append((time.process_time() - started) / _TEST_ROWS)
        started = time.process_time()
        peer = boosting(max_iter=500, random_state=0).fit(coded[train], y[train])
        peer_seconds = time.process_time() - started
    print_row(
        *(title, f"{n_rows:,}", f"{usage.seconds:.0f} s", f"{usage.cpu_seconds:.0f} s", usage.peak),
        *(f"{seconds * 1e6:.0f} µs" for seconds in per_row),
        *(score(predictions), score(peer.predict(coded[test])), f"{peer_seconds:.1f} s"),
    )
    return Outcome(usage, per_row)


def _print_growth(task: str, n_rows: int, options: list[str]) -> None:
    table = _generated(task, n_rows + _TEST_ROWS)
    small, large = (_print_case(task, table, n, options) for n in (n_rows // 10, n_rows))
    ratios = np.divide(
        [*large.usage[:3], *large.seconds_per_row], [*small.usage[:3], *small.seconds_per_row]
    )
    print_row(f"{task}: growth", "10×", *(f"**{ratio:.1f}×**" for ratio in ratios), "", "", "")


def _print_flights() -> None:
    X, y = public_sets.load("flights_late")
    order = np.random.default_rng(0).permutation(len(y))
    table = X.iloc[order].reset_index(drop=True), y.iloc[order].reset_index(drop=True)
    _print_case("flights_late, `--memory 2GB`", table, len(y) - _TEST_ROWS, ["--memory", "2GB"])


def _texts() -> tuple[Any, Any]:
    """Return TF-IDF rows. Words follow Zipf's law, and each class has its own taste for them."""
    rng, y = np.random.default_rng(0), np.arange(_TEXTS) % 2
    words = np.empty((_TEXTS, _WORDS_PER_TEXT), np.int32)
    for label in (0, 1):
        shares = rng.lognormal(0, 0.2, _VOCABULARY) / np.arange(1, _VOCABULARY + 1)
        words[y == label] = rng.choice(
            _VOCABULARY, words[y == label].shape, p=shares / shares.sum()
        )
    rows = np.repeat(np.arange(_TEXTS, dtype=np.int32), _WORDS_PER_TEXT)
    counts = csr_array((np.ones(words.size), (rows, words.ravel())), (_TEXTS, _VOCABULARY))
    return TfidfTransformer().fit_transform(counts), y


def _print_sparse() -> None:
    print_header("The default command on sparse rows", "Rows × columns", "Time", "Peak memory")
    with TemporaryDirectory() as folder:
        path = str(Path(folder, "texts.libsvm"))
        dump_svmlight_file(*_texts(), path, zero_based=False)
        usage = optimize("--dataset", path)
    print_row(f"{_TEXTS:,} × {_VOCABULARY:,}", f"{usage.seconds:.0f} s", f"**{usage.peak}**")


def run(
    sets: Sequence[str] = (*_TASKS, "flights_late", "sparse"),
    rows: int = 1_000_000,
    memory: str | None = None,
) -> None:
    print_header(
        "The command with `--preset best`",
        *("Data", "Rows", "Time", "CPU time", "Peak memory", "Predicting a row", "The second time"),
        *("Score", "Boosting's score", "Boosting's CPU time"),
    )
    for task in _TASKS:
        if task in sets:
            _print_growth(task, rows, ["--memory", memory] if memory else [])
    if "flights_late" in sets:
        _print_flights()
    if "sparse" in sets:
        _print_sparse()
