"""The default estimate against the truth, and the verdict on the linear kernel."""

import warnings
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed

from benchmarks import problems
from benchmarks.peers import CORES
from benchmarks.tables import print_header, print_row
from kernelsearch._data.loading import dataset_from_arrays
from kernelsearch._evaluation.folds import make_folds
from kernelsearch._evaluation.metrics import find_metric
from kernelsearch._evaluation.task import Task
from kernelsearch._kernels.builtin import FAMILIES
from kernelsearch._model.refit import fit_classifier
from kernelsearch._search.loop import run_trials
from kernelsearch._search.space import Space
from kernelsearch._search.tpe import Tpe
from kernelsearch._search.workers import Threads
from kernelsearch._selection.verdict import judge

CASES = [
    (problems.random_labels, 120),
    (problems.linear, 300),
    (problems.rings, 300),
    (problems.xor, 300),
]
_FRESH_ROWS = 20_000


class Outcome(NamedTuple):
    truth: float
    tuned: float
    estimate: float
    is_covered: bool
    beats_linear: bool


def one_search(problem: Any, n_rows: int, seed: int) -> Outcome:
    warnings.simplefilter("ignore")
    rng, space = np.random.default_rng(seed), Space(FAMILIES)
    dataset, _ = dataset_from_arrays(*problem(rng, n_rows))
    task = Task(dataset, make_folds(dataset, 5, 1, seed), find_metric("accuracy"), seed=seed)
    with closing(Threads(task, jobs=1)) as threads:
        verdict = judge(task, run_trials(task, Tpe(task, space, prune=True), threads, n_trials=100))
        config = verdict.best.config
        classifier = fit_classifier(threads.evaluator, space.kernel(config), config)
    X, y = problem(rng, _FRESH_ROWS)
    truth, estimate = np.mean(classifier.predict(X) == y), verdict.estimate
    is_covered = estimate.low <= truth <= estimate.high
    return Outcome(
        truth, verdict.best.cv_score, estimate.score, is_covered, verdict.linear.gap.is_worse
    )


def run(quick: bool) -> None:
    n_seeds = 4 if quick else 60
    print_header(
        f"The estimate and the verdict, {n_seeds} seeds each",
        *("Problem", "Rows", "Fresh sample", "Tuned score", "Estimate", "Estimate's error, points"),
        *("Interval covers", "Says that linear is worse"),
    )
    for problem, n_rows in CASES:
        outcomes = Parallel(CORES)(delayed(one_search)(problem, n_rows, s) for s in range(n_seeds))
        truth, tuned, estimate, covered, beats_linear = np.array(outcomes).T
        errors = 100 * (estimate - truth)
        print_row(
            problem.__name__.replace("_", " "),
            n_rows,
            *(f"{scores.mean():.1%}" for scores in (truth, tuned, estimate)),
            f"{errors.mean():+.1f} ± {errors.std(ddof=1) / np.sqrt(n_seeds):.1f}",
            *(f"{count.sum():.0f} of {n_seeds}" for count in (covered, beats_linear)),
        )
