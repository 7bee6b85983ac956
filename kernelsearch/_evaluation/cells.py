"""Dividing rows into cells, and the folds on which a model of cells is tuned and judged."""

from dataclasses import dataclass
from math import ceil

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.dataset import Dataset, take_rows
from kernelsearch._errors import KernelSearchError, option
from kernelsearch._evaluation.folds import Fold, make_folds
from kernelsearch._evaluation.task import Task
from kernelsearch._model.cells import Partition, relative_squares, rows_by_cell
from kernelsearch._transforms.contract import Rows, apply_steps, coded_rows
from kernelsearch._transforms.geometry import GEOMETRIES
from kernelsearch._transforms.relevance import some_of
from kernelsearch._transforms.scaling import SCALINGS

# More validation rows than these would hardly narrow the estimate's interval.
_MOST_HELD_OUT = 40_000
_ROWS_FOR_STEPS, _ROWS_PER_CENTRE = 20_000, 200
# A cell also trains on this share of its size in the nearest rows beyond its border, so that
# neighbouring machines agree there.
_OVERLAP = 0.3
# Identical rows cannot be divided, so a cell is thinned to this many times the size asked for.
_MOST_GROWTH = 2
_FOLDS_PER_CELL = 4
_VALUES_PER_BLOCK = 2**22


@dataclass(frozen=True, eq=False)
class Division:
    """A partition, with the rows that each cell trains on, and those of them that lie in it."""

    partition: Partition
    training_rows: list[NDArray[np.intp]]
    own_rows: list[NDArray[np.intp]]


def holdout_fold(dataset: Dataset, n_folds: int, seed: int) -> Fold:
    """Return the one fold on which cells are judged. No row of its validation part tunes them."""
    if dataset.groups is None:
        n_folds = max(n_folds, len(dataset) // _MOST_HELD_OUT)
    return make_folds(dataset, n_folds, seed=seed)[-1]


def divide(task: Task, rows: NDArray[np.intp], size: int) -> Division:
    """Divide ``rows`` by k-means, in a space where the columns count as much as they matter."""
    from sklearn.cluster import KMeans

    dataset = task.dataset
    if (costs := task.training_target.costs()) is not None:
        rows = rows[costs[rows] > 0]
    sampled = some_of(rows, _ROWS_FOR_STEPS)
    sample = coded_rows(dataset.schema, dataset.X[sampled], dataset.target.take(sampled))
    steps = SCALINGS["rank"].fit(sample)
    steps += GEOMETRIES["weighted"].fit(Rows(apply_steps(steps, sample.X), sample.target))
    n_cells = ceil(len(rows) / size)
    points = apply_steps(steps, dataset.X[some_of(rows, _ROWS_PER_CENTRE * n_cells)])
    n_cells = min(n_cells, len(np.unique(points, axis=0)))
    centres = KMeans(n_cells, max_iter=20, random_state=0).fit(points).cluster_centers_
    cell_of, runner_up, closeness = _two_nearest(dataset, rows, Partition(steps, centres))
    if len(occupied := np.unique(cell_of)) < n_cells:
        centres = centres[occupied]
        cell_of, runner_up, closeness = _two_nearest(dataset, rows, Partition(steps, centres))

    own_rows = [
        _thinned(task, rows[inside], size) for inside in rows_by_cell(cell_of, len(centres))
    ]
    training_rows = []
    for own, outside in zip(own_rows, rows_by_cell(runner_up, len(centres)), strict=True):
        nearest = outside[np.argsort(closeness[outside], kind="stable")[: int(_OVERLAP * size)]]
        training_rows.append(np.union1d(own, rows[nearest]))
    return Division(Partition(steps, centres), training_rows, own_rows)


def tuning_folds(task: Task, division: Division, n_folds: int) -> list[Fold]:
    """Return folds that each lie in one cell of a ``division`` of the task's training rows.

    A sample of all rows would be a thinner problem, with another optimum. A cell is drawn by how
    much its target varies, since any machine is right in a cell of one class.
    """
    dataset = task.dataset
    variation = np.array(
        [
            dataset.target.take(own).responses().var(axis=0).sum() * len(own)
            for own in division.own_rows
        ]
    )
    rng = np.random.default_rng(task.seed)
    order = np.argsort(rng.exponential(size=len(variation)) / (variation + 1e-300))
    splits: list[list[Fold]] = []
    for cell in order[variation[order] > 0]:
        if len(splits) < n_folds and (folds := _folds_of_cell(task, division, cell)):
            splits.append(folds)
    if not splits:
        raise KernelSearchError(f"No cell has enough to learn from. Raise {option('cell_size')}.")
    # With fewer cells than folds, each lends several.
    in_turn = [folds[turn] for turn in range(n_folds) for folds in splits if turn < len(folds)]
    return in_turn[:n_folds]


def _folds_of_cell(task: Task, division: Division, cell: int) -> list[Fold]:
    """Return the folds of a cell's rows whose target varies on both sides, latest first."""
    rows = division.training_rows[cell]
    dataset = task.dataset.subset(rows)
    n_groups = len(rows) if dataset.groups is None else dataset.groups.max() + 1
    try:
        folds = make_folds(dataset, int(np.clip(n_groups, 2, _FOLDS_PER_CELL)), seed=task.seed)
    except KernelSearchError:  # The cell has too few rows, groups or moments.
        return []
    return [
        Fold(rows[fold.train], rows[fold.validation])
        for fold in reversed(folds)
        if all(len(np.unique(dataset.target.values[side])) > 1 for side in fold)
    ]


def _two_nearest(
    dataset: Dataset, rows: NDArray[np.intp], partition: Partition
) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float64]]:
    """Return each row's cell, its next nearest one, and its distance from their border."""
    centres, parts = partition.centres, []
    apart = np.sqrt(np.maximum(relative_squares(centres, centres).T + np.square(centres).sum(1), 0))
    step = max(1, _VALUES_PER_BLOCK // (len(centres) + centres.shape[1]))
    for start in range(0, len(rows), step):
        points = apply_steps(partition.steps, take_rows(dataset.X, rows[start : start + step]))
        squares, each = relative_squares(points, centres), np.arange(len(points))
        first = squares.argmin(axis=1)
        least, squares[each, first] = squares[each, first], np.inf
        second = squares.argmin(axis=1)
        parts.append(
            (first, second, (squares[each, second] - least) / (apart[first, second] + 1e-12))
        )
    first, second, closeness = map(np.concatenate, zip(*parts, strict=True))
    return first, second, closeness


def _thinned(task: Task, rows: NDArray[np.intp], size: int) -> NDArray[np.intp]:
    """Return an even sample of a cell that is too large, with a row of each of its classes."""
    if len(rows) <= _MOST_GROWTH * size:
        return rows
    strata = task.dataset.target.strata
    one_of_each = (
        rows[:0] if strata is None else rows[np.unique(strata[rows], return_index=True)[1]]
    )
    return np.union1d(some_of(rows, _MOST_GROWTH * size), one_of_each)
