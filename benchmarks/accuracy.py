"""Both presets beside a grid search and untuned trees, on real rows that none of them saw.

A table is scored on three folds if their training rows are within its group's cap. A larger one
trains on that many rows, and is tested on up to 4,000 others. The peers get categories one-hot.
Times are the CPU time of one fit and its predictions, on one thread.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from importlib.util import find_spec
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn import ensemble
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    RepeatedKFold,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    StratifiedShuffleSplit,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks import public_sets
from benchmarks.parallel import CORES, each
from benchmarks.peers import COSTS, FOLDS, GAMMAS, search_for
from benchmarks.tables import mean_and_error, print_header, print_row
from kernelsearch import KernelSVC, KernelSVR

QUICK = {"sets": ["breast", "diamonds", "abalone"], "rows": 100}


class Group(NamedTuple):
    title: str
    is_regression: bool
    most_rows: int
    sets: tuple[str, ...]


_NAMED = (
    "abe",
    "cmc",
    "dna",
    "heart",
    "letter",
    "pendigits",
    "satimage",
    "segment",
    "waveform",
    "zoo",
)
_ROUGH = "cpu_act_high", "diamonds", "flights_late", "puma32h_high", "segment_noise"
_NUMERIC = "abalone", "auto_mpg", "concrete", "cpu_act", "puma32h", "wine_red"
GROUPS = (
    Group("Accuracy on tidy tables", False, 800, tuple(sorted(_NAMED + public_sets.KEEL_SETS))),
    Group("Accuracy with skewed, mixed or useless columns", False, 1500, _ROUGH),
    Group("RMSE ÷ the target's standard deviation", True, 800, _NUMERIC),
)
PRESETS = ("best", "classic")
_FOLDS, _MOST_TEST_ROWS = 3, 4000
# Past this, one SVR on a noisy target takes longer than all the rest of the grid.
_MOST_SVR_COST = 2**9


class Result(NamedTuple):
    """``score`` is accuracy, or for regression the relative RMSE."""

    score: float
    seconds: float


def _grid(is_regression: bool) -> Any:
    """LIBSVM's grid, on our solver: it predicts as LIBSVM's does, in a tenth of the time."""
    machine = KernelSVR() if is_regression else KernelSVC()
    costs = COSTS[COSTS <= _MOST_SVR_COST] if is_regression else COSTS
    folds = KFold(FOLDS.n_splits, shuffle=True, random_state=0) if is_regression else FOLDS
    grid = GridSearchCV(
        machine.set_params(kernel="gaussian"), {"C": costs, "gamma": GAMMAS}, cv=folds
    )
    model = make_pipeline(StandardScaler(), grid)
    return (
        TransformedTargetRegressor(model, transformer=StandardScaler()) if is_regression else model
    )


def _forest(is_regression: bool) -> Any:
    kind = ensemble.RandomForestRegressor if is_regression else ensemble.RandomForestClassifier
    return kind(n_estimators=200, random_state=0)


def _boosting(is_regression: bool) -> Any:
    if is_regression:
        return ensemble.HistGradientBoostingRegressor(random_state=0)
    return ensemble.HistGradientBoostingClassifier(random_state=0)


def _catboost(is_regression: bool) -> Any:
    from catboost import CatBoostClassifier, CatBoostRegressor

    kind = CatBoostRegressor if is_regression else CatBoostClassifier
    # Its default of 254 borders is for far more rows, and takes several times as long.
    return kind(border_count=64, thread_count=1, verbose=False, allow_writing_files=False)


def _contestants() -> dict[str, Callable[[bool], Any]]:
    ours = {preset: partial(search_for, preset=preset, n_jobs=1) for preset in PRESETS}
    peers = {"grid, on our solver": _grid, "forest": _forest, "boosting": _boosting}
    return ours | peers | ({"CatBoost": _catboost} if find_spec("catboost") else {})


def _splits(y: pd.Series, is_regression: bool, most_rows: int, repeats: int) -> Iterator[tuple]:
    if len(y) * (_FOLDS - 1) / _FOLDS <= most_rows:
        folds = RepeatedKFold if is_regression else RepeatedStratifiedKFold
        return folds(n_splits=_FOLDS, n_repeats=repeats, random_state=1).split(y, y)
    sizes = {"train_size": most_rows, "test_size": min(len(y) - most_rows, _MOST_TEST_ROWS)}
    shuffles = ShuffleSplit if is_regression else StratifiedShuffleSplit
    return shuffles(repeats, **sizes, random_state=1).split(y, y)


@cache
def _warm_up(is_regression: bool) -> None:
    """Keep imports and compilation out of the times."""
    X = np.random.default_rng(0).normal(size=(60, 3))
    y = X[:, 0] if is_regression else np.arange(60) % 3
    search_for(is_regression, preset="best", n_trials=21, n_jobs=1).fit(X, y).predict(X)


def _results(name: str, group: Group, repeats: int) -> tuple[str, list[Result]]:
    """Return a table's size in words, and each contestant's result."""
    _warm_up(group.is_regression)
    X, y = public_sets.load(name)
    if group.is_regression:
        is_first = ~X.assign(target=y).duplicated()
        X, y = X[is_first], y[is_first].astype(float)
    else:
        y = pd.Series(pd.factorize(y, sort=True)[0])
    splits = list(_splits(y, group.is_regression, group.most_rows, repeats))
    one_hot, truth, results = pd.get_dummies(X).to_numpy(float), y.to_numpy(), []
    for contestant, make in _contestants().items():
        rows = X.iloc if contestant in PRESETS else one_hot
        losses, seconds = [], 0.0
        for train, test in splits:
            model, started = make(group.is_regression), time.process_time()
            errors = model.fit(rows[train], truth[train]).predict(rows[test]).ravel() - truth[test]
            seconds += time.process_time() - started
            losses.append(np.mean(errors**2 if group.is_regression else errors != 0))
        loss = np.mean(losses)
        score = np.sqrt(loss) / truth.std() if group.is_regression else 1 - loss
        results.append(Result(score, seconds / len(splits)))
    return f"{len(splits[0][0]):,} × {X.shape[1]}", results


def _comparison(ours: np.ndarray, theirs: np.ndarray, is_regression: bool) -> str:
    """The standard error is over the tables."""
    if is_regression:
        return f"**{gmean(ours / theirs):.3f}**, lower on {np.sum(ours < theirs)}"
    leads = np.round(100 * (ours - theirs), 9)
    counts = f"ahead on {np.sum(leads > 0)}, behind on {np.sum(leads < 0)}"
    return f"**{mean_and_error(leads, 2)}**, {counts}"


def _print_group(group: Group, outcomes: Iterator[tuple[str, list[Result]]]) -> None:
    names, form = list(_contestants()), ".3f" if group.is_regression else ".2%"
    print_header(f"{group.title}, and CPU time", "Data", "Training rows × columns", *names)

    def cells(results: Sequence[Result]) -> list[str]:
        return [f"{score:{form}} ({seconds:.1f} s)" for score, seconds in results]

    table = []
    for name, (size, results) in zip(group.sets, outcomes, strict=True):
        print_row(name, size, *cells(results))
        table.append(results)
    scores, seconds = np.transpose(table)
    means = gmean(scores, axis=1) if group.is_regression else scores.mean(axis=1)
    title = "Geometric mean" if group.is_regression else "Mean (geometric for time)"
    print_row(title, "", *cells(list(map(Result, means, gmean(seconds, axis=1)))))
    for preset, ours in zip(PRESETS, scores, strict=False):
        comparisons = [
            "" if name == preset else _comparison(ours, theirs, group.is_regression)
            for name, theirs in zip(names, scores, strict=True)
        ]
        relation = "÷ that" if group.is_regression else "minus that, points"
        print_row(f"`{preset}` {relation}", "", *comparisons)
    print_row("Time of `best` ÷ that", "", *(f"{gmean(seconds[0] / s):.1f}×" for s in seconds))


def run(
    sets: Sequence[str] | None = None, rows: int | None = None, repeats: int = 1, jobs: int = CORES
) -> None:
    groups = [
        group._replace(
            most_rows=rows or group.most_rows,
            sets=tuple(name for name in group.sets if sets is None or name in sets),
        )
        for group in GROUPS
    ]
    cases = [(name, group, repeats) for group in groups for name in group.sets]
    outcomes = each(_results, cases, jobs)
    for group in groups:
        if group.sets:
            _print_group(group, islice(outcomes, len(group.sets)))
