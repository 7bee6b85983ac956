"""Bend and locality of good models on known boundaries, which set the flag's thresholds."""

from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks import problems
from benchmarks.parallel import CORES, each
from benchmarks.peers import ours
from benchmarks.tables import print_header, print_row

QUICK = {"repeats": 1}
# A good model is this close to the best one's score.
_NEAR = 0.02


def _diagnostics_of_good_models(problem: Callable[..., Any], seed: int) -> np.ndarray:
    search = ours(*problem(np.random.default_rng(seed), 600), prune=False, n_jobs=1)
    results = search.cv_results_
    is_good = results["mean_test_score"] >= search.best_score_ - _NEAR
    values = [results[key] for key in ("bend", "locality", "smooth_at_small_gamma")]
    return np.array(values)[:, is_good & np.isfinite(results["locality"])]


def run(repeats: int = 5, jobs: int = CORES) -> None:
    print_header(
        "Good distance-kernel models on known boundaries: median (10th to 90th percentile)",
        *("Boundary", "Models", "`bend`", "`locality`", "`smooth_at_small_gamma`"),
    )
    cases = problems.linear, problems.xor, problems.rings, problems.checkerboard
    for problem in (*cases, problems.random_labels):
        searches = [(problem, seed) for seed in range(repeats)]
        bend, locality, flag = np.hstack(list(each(_diagnostics_of_good_models, searches, jobs)))
        spreads = (
            "{:.2f} ({:.2f} to {:.2f})".format(*np.nanpercentile(x, [50, 10, 90]))
            for x in (bend, locality)
        )
        print_row(problem.__name__.replace("_", " "), len(flag), *spreads, f"{flag.mean():.0%}")
