"""The estimate, its interval and the verdict against the truth, which is a score on fresh rows."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score

from benchmarks import problems
from benchmarks.parallel import CORES, each
from benchmarks.peers import search_for
from benchmarks.tables import mean_and_error, print_header, print_row

QUICK = {"sets": ["wide_random_labels", "friedman"], "repeats": 2}


class Case(NamedTuple):
    problem: Callable[..., Any]
    n_rows: int


CLASSIFICATIONS = (
    Case(problems.random_labels, 120),
    Case(problems.wide_random_labels, 120),
    Case(problems.linear, 300),
    Case(problems.rings, 300),
    Case(problems.xor, 300),
)
REGRESSIONS = (
    Case(problems.random_values, 200),
    Case(problems.plane, 300),
    Case(problems.friedman, 300),
    Case(problems.uneven_noise, 300),
)
_FRESH_ROWS = 10_000
_LEVEL = 0.9


def _one_search(case: Case, preset: str, seed: int) -> dict[str, float]:
    is_regression, rng = case in REGRESSIONS, np.random.default_rng(seed)
    search = search_for(is_regression, preset=preset, random_state=seed, n_jobs=1)
    search.fit(*case.problem(rng, case.n_rows))
    X, y = case.problem(rng, _FRESH_ROWS)
    if is_regression:
        low, high = search.predict_interval(X, _LEVEL).T
        truth, extra = r2_score(y, search.predict(X)), np.mean((low <= y) & (y <= high))
    else:
        families = {family["kernel"]: family for family in search.summary_["comparison"]}
        truth, extra = np.mean(search.predict(X) == y), families["linear"]["worse"]
    estimate = search.estimate_
    return {
        "truth": truth,
        "tuned": search.best_score_,
        "estimate": estimate["score"],
        "is_covered": estimate["low"] <= truth <= estimate["high"],
        "rows_covered" if is_regression else "linear_is_worse": extra,
    }


def _cells(outcomes: pd.DataFrame, is_regression: bool) -> list[str]:
    means, errors = outcomes.mean(), outcomes["estimate"] - outcomes["truth"]
    form = "z.3f" if is_regression else ".1%"
    scores = [f"{means[key]:{form}}" for key in ("truth", "tuned", "estimate")]
    covered = f"{outcomes['is_covered'].sum()} of {len(outcomes)}"
    if is_regression:
        return [*scores, mean_and_error(errors, 3), covered, f"{means['rows_covered']:.1%}"]
    worse = f"{outcomes['linear_is_worse'].sum()} of {len(outcomes)}"
    return [*scores, mean_and_error(100 * errors, 1), covered, worse]


def _print_table(cases: Sequence[Case], preset: str, n_seeds: int, jobs: int) -> None:
    if not cases:
        return
    is_regression = cases[0] in REGRESSIONS
    print_header(
        f"The estimate of {'R²' if is_regression else 'accuracy'} with `{preset}`",
        *("Problem", "Rows × columns", "Fresh sample", "Tuned score", "Estimate"),
        "Estimate's error" if is_regression else "Estimate's error, points",
        "Interval covers",
        f"Rows in their {_LEVEL:.0%} interval" if is_regression else "Says that linear is worse",
    )
    searches = [(case, preset, seed) for case in cases for seed in range(n_seeds)]
    outcomes, tables = each(_one_search, searches, jobs), []
    for problem, n_rows in cases:
        tables.append(pd.DataFrame(islice(outcomes, n_seeds)))
        size = "{} × {}".format(*problem(np.random.default_rng(0), n_rows)[0].shape)
        print_row(problem.__name__.replace("_", " "), size, *_cells(tables[-1], is_regression))
    print_row("All", "", *(f"**{cell}**" for cell in _cells(pd.concat(tables), is_regression)))


def run(sets: Sequence[str] | None = None, repeats: int = 30, jobs: int = CORES) -> None:
    """Regression gets half the seeds: its searches take longer, and its scores vary less."""

    def chosen(cases: Sequence[Case]) -> list[Case]:
        return [case for case in cases if sets is None or case.problem.__name__ in sets]

    for preset in ("classic", "best"):
        _print_table(chosen(CLASSIFICATIONS), preset, repeats, jobs)
    _print_table(chosen(REGRESSIONS), "best", max(repeats // 2, 1), jobs)
