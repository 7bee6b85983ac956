"""Bend and locality of good models on known boundaries, which set the flag's thresholds."""

import numpy as np

from benchmarks import problems
from benchmarks.peers import ours
from benchmarks.tables import print_header, print_row

# A good model is this close to the best one's score.
_NEAR = 0.02


def run(quick: bool) -> None:
    print_header(
        "Good distance-kernel models on known boundaries: median (10th to 90th percentile)",
        *("Boundary", "Models", "`bend`", "`locality`", "`smooth_at_small_gamma`"),
    )
    cases = problems.linear, problems.xor, problems.rings, problems.checkerboard
    for problem in (*cases, problems.random_labels):
        found = []
        for seed in range(1 if quick else 5):
            search = ours(*problem(np.random.default_rng(seed), 600), prune=False)
            results = search.cv_results_
            is_good = results["mean_test_score"] >= search.best_score_ - _NEAR
            values = [results[key] for key in ("bend", "locality", "smooth_at_small_gamma")]
            found.append(np.array(values)[:, is_good & np.isfinite(results["locality"])])
        bend, locality, flag = np.hstack(found)
        spreads = (
            "{:.2f} ({:.2f} to {:.2f})".format(*np.percentile(x, [50, 10, 90]))
            for x in (bend, locality)
        )
        print_row(problem.__name__.replace("_", " "), len(flag), *spreads, f"{flag.mean():.0%}")
