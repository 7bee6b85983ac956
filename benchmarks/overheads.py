"""What the diagnostics cost, what pruning saves, and what a second core adds."""

import time
from collections.abc import Sequence
from statistics import median
from typing import Any
from unittest.mock import patch

import numpy as np
import psutil

from benchmarks.peers import arrays_of, ours
from benchmarks.per_search import SETS
from benchmarks.tables import print_header, print_row
from kernelsearch._evaluation.evaluator import Evaluator

QUICK = {"sets": ["heart"], "repeats": 1}


def _timed(name: str, **options: Any) -> tuple[float, Any]:
    X, y = arrays_of(name)
    started = time.perf_counter()
    search = ours(X, y, **options)
    return time.perf_counter() - started, search


def _gain_from_second_core(name: str, n_runs: int) -> float:
    """One job alone would still use two cores, since the sampler has a thread of its own."""
    process, gains = psutil.Process(), []
    cores = process.cpu_affinity()
    for _ in range(n_runs):
        process.cpu_affinity(cores[:1])
        alone = _timed(name, n_jobs=1)[0]
        process.cpu_affinity(cores)
        gains.append(alone / _timed(name)[0])
    return median(gains)


def _share_of_diagnostics(name: str) -> float:
    spent = {"evaluate": 0.0, "_diagnose": 0.0}

    def counted(method: str) -> Any:
        original = getattr(Evaluator, method)

        def call(*arguments: Any) -> Any:
            started = time.thread_time()
            result = original(*arguments)
            spent[method] += time.thread_time() - started
            return result

        return patch.object(Evaluator, method, call)

    with counted("evaluate"), counted("_diagnose"):
        _timed(name, n_jobs=1)
    return spent["_diagnose"] / spent["evaluate"]


def _mean_of_family_bests(search: Any) -> float:
    kernels, scores = (search.cv_results_[key] for key in ("param_kernel", "mean_test_score"))
    return float(np.mean([np.nanmax(scores[kernels == name]) for name in set(kernels)]))


def run(sets: Sequence[str] = SETS, repeats: int = 3) -> None:
    _timed("zoo", n_trials=7)
    print_header(
        "Diagnostics, pruning and cores",
        *("Data", "Diagnostics' share of a trial", "Two cores ÷ one", "Trials pruned"),
        *("Speed from pruning", "Change in best score", "Change in families' bests"),
    )
    for name in sets:
        (seconds, pruned), (unpruned_seconds, unpruned) = _timed(name), _timed(name, prune=False)
        print_row(
            name,
            f"{_share_of_diagnostics(name):.1%}",
            f"{_gain_from_second_core(name, repeats):.2f}×",
            (pruned.cv_results_["state"] == "pruned").sum(),
            f"{unpruned_seconds / seconds:.2f}×",
            f"{100 * (pruned.best_score_ - unpruned.best_score_):+.2f}",
            f"{100 * (_mean_of_family_bests(pruned) - _mean_of_family_bests(unpruned)):+.2f}",
        )
