import numpy as np
import pytest
from sklearn import model_selection

from kernelsearch._errors import KernelSearchError, KernelSearchWarning
from kernelsearch._selection.bootstrap import draw
from tests.support import (
    blobs,
    folds_in_cells,
    make_plan,
    make_task,
    plan_of_file,
    run_trials,
    specimens,
    waves,
    write_table,
)


def as_lists(folds):
    return [[sorted(rows.tolist()) for rows in fold] for fold in folds]


@pytest.mark.parametrize(
    ("task", "has_groups", "splitter"),
    [
        ("classification", False, model_selection.StratifiedKFold),
        ("classification", True, model_selection.StratifiedGroupKFold),
        ("regression", False, model_selection.KFold),
        ("regression", True, model_selection.GroupKFold),
    ],
)
def test_shuffled_folds_are_scikit_learns(task, has_groups, splitter):
    X, y = blobs() if task == "classification" else waves()
    groups = np.arange(150) // 5 if has_groups else None

    folds = make_task(X, y, groups, task=task, seed=7).folds

    assert as_lists(folds) == as_lists(
        splitter(5, shuffle=True, random_state=7).split(X, y, groups)
    )


@pytest.mark.parametrize("n_rare", [1, 3])
def test_a_class_rarer_than_the_folds_is_named_and_gives_no_nan(n_rare):
    X, y = blobs(100 + n_rare, 2)
    labels = np.array(["a", "b", "rare"])[np.where(np.arange(len(y)) < 100, y, 2)]

    with pytest.warns(KernelSearchWarning) as caught:
        plan = make_plan(X, labels, metric="balanced_accuracy", trials=4)

    assert any(f"'rare' ({n_rare})" in str(warning.message) for warning in caught)
    assert all(np.isfinite(trial.cv_score + sum(trial.fold_scores)) for trial in run_trials(plan))


def test_no_group_is_on_both_sides_of_a_fold():
    X, y, groups = specimens()
    folds = make_task(X, y, groups, repeats=2).folds

    assert len(folds) == 10
    assert all(set(groups[train]).isdisjoint(groups[validation]) for train, validation in folds)


def test_folds_in_time_are_scikit_learns_in_whatever_order_the_rows_come():
    X, y = blobs(153)
    time = np.random.default_rng(0).permutation(153)
    order = np.argsort(time)

    expected = [(order[a], order[b]) for a, b in model_selection.TimeSeriesSplit(5).split(X)]

    assert as_lists(make_task(X, y, time=time).folds) == as_lists(expected)


@pytest.mark.parametrize("sizes", [[10] * 15, [100, 10, 10, 10, 10, 10], [2] * 5 + [140]])
def test_rows_of_one_moment_stay_together(sizes):
    time = np.arange(len(sizes)).repeat(sizes)

    folds = make_task(*blobs(), time=time).folds

    assert len(folds) == 5
    assert all(time[train].max() < time[validation].min() for train, validation in folds)


def test_nested_searches_and_cells_train_on_the_past_too():
    time = np.random.default_rng(0).permutation(600)
    nesting = make_plan(*blobs(600), time=time, nested=3).nesting
    cells = make_task(*blobs(600), time=time, cell_size=150)
    tuning = folds_in_cells(cells, 150, 5)
    inner = [
        (outer.train[train], outer.train[validation])
        for outer, folds in zip(nesting.outer, nesting.inner, strict=True)
        for train, validation in folds
    ]

    assert (len(inner), len(tuning)) == (15, 5)
    for train, validation in [*nesting.outer, *inner, *cells.folds, *tuning]:
        assert time[train].max() < time[validation].min()


def test_given_folds_are_a_predefined_split_and_nest_inside_each_other(tmp_path):
    X, y = blobs(160)
    given = np.random.default_rng(0).choice([-1, 0, 1, 2, 3], 160)
    table = write_table(tmp_path / "data.csv", X, y, part=given)

    plan = plan_of_file(table, fold_column="part", nested=4)

    expected = as_lists(model_selection.PredefinedSplit(given).split())
    assert as_lists(plan.task.folds) == as_lists(plan.nesting.outer) == expected
    assert "part" not in plan.task.dataset.schema.names
    for outer, inner in zip(plan.nesting.outer, plan.nesting.inner, strict=True):
        splits = model_selection.PredefinedSplit(given[outer.train]).split()
        assert as_lists(inner) == as_lists(splits)


@pytest.mark.parametrize("setting", ["time", "fold_column"])
def test_ordered_rows_are_resampled_in_blocks_of_neighbours(tmp_path, setting):
    order = np.random.default_rng(0).permutation(300) if setting == "time" else np.arange(300)
    values = order if setting == "time" else order // 60
    table = write_table(tmp_path / "data.csv", *blobs(300), when=values)
    task = plan_of_file(table, **{setting: "when"}).task

    counts = next(draw(task, 50))[np.argsort(order[task.rows])]

    starts = np.flatnonzero(np.diff(counts, axis=0).any(axis=1)) + 1
    lengths = np.diff([0, *starts, len(counts)])
    assert 10 <= len(lengths) <= 20
    assert np.ptp(lengths) <= 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": np.arange(150) // 50}, "3 groups, but 5 folds"),
        ({"time": np.arange(150) // 50}, "3 distinct times, but 5 folds"),
        ({"time": np.arange(150), "repeats": 2}, "nothing to shuffle"),
        ({"time": np.arange(150), "groups": np.arange(150) // 5}, "cannot be combined"),
        ({"folds": 51}, "largest class has 50 rows"),
    ],
)
def test_folds_that_cannot_be_made_are_refused(options, message):
    with pytest.raises(KernelSearchError, match=message):
        make_task(*blobs(), **options)
