"""Numbers as the target, the columns that say how a row is used, and the labels of new rows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from kernelsearch._data.loading import load_table, new_target
from kernelsearch._data.target import Classes, Numbers
from kernelsearch._errors import KernelSearchError, KernelSearchWarning

N = 60
Y = np.random.default_rng(1).normal(50, 10, N).round(2)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (Y, Y),
        ([f"{value}".replace(".", ",") for value in Y], Y),
        ([f"${value}" for value in Y], Y),
        ((Y * 100).round().astype(int), (Y * 100).round()),
    ],
)
def test_continuous_target_is_a_regression(load, cells, values):
    target = load({"y": cells}).target
    assert isinstance(target, Numbers)
    assert_array_equal(target.values, values)


def test_grades_are_classes_with_a_hint(load):
    grades = {"y": [3, 4, 5, 6, 7] * 12}
    with pytest.warns(KernelSearchWarning, match="5 classes, from 3 to 7.*--task regression"):
        assert isinstance(load(grades).target, Classes)
    assert isinstance(load(grades, task="classification").target, Classes)
    assert_array_equal(load(grades, task="regression").target.values, grades["y"])


def test_rows_without_a_number_are_counted_and_the_rest_keep_their_numbers(load):
    with pytest.warns(KernelSearchWarning, match="left out: 3"):
        data = load({"y": ["", Y[1], "NA", "?", *Y[4:]]})
    assert (data.unlabelled, data.row_numbers[:3].tolist()) == (3, [2, 5, 6])


@pytest.mark.parametrize(
    ("cells", "task", "message"),
    [
        (["<5", *Y[1:]], None, "holds words in 1 of its rows \\('<5'"),
        (["a", "b"] * 30, "regression", "holds words"),
        (2.5, "regression", "only one value, 2.5, so"),
        (np.arange(N) + 1, None, "looks like an ID"),
        (np.arange(N) * 7 % N + 1000, None, "looks like an ID"),
        ([*"abcdefgh", *Y[8:]], None, "holds words in 8 of its rows"),
        (["inf", *Y[1:]], None, "holds inf"),
        (Y, "regresion", "Did you mean 'regression'"),
    ],
)
def test_bad_numeric_target(load, cells, task, message):
    with pytest.raises(KernelSearchError, match=message):
        load({"y": cells}, task=task)


def test_weights_times_and_folds_are_no_features(load):
    days = pd.date_range("2023-12-20", periods=N // 2).repeat(2)[::-1]
    columns = {"w": [0, 1.5, 2] * 20, "day": days.strftime("%d/%m/%Y"), "part": [10, 2, -1] * 20}
    data = load(columns, weights="w", time="day", fold_column="part")
    assert data.ignored == {"w": "weights", "day": "time", "part": "folds"}
    assert_array_equal(data.target.weights, columns["w"])
    assert_array_equal(data.times, np.arange(N)[::-1] // 2)
    assert_array_equal(data.given_folds, [1, 0, -1] * 20)
    assert data.fingerprint != load(columns, weights="w", time="day", drop=["part"]).fingerprint


@pytest.mark.parametrize(
    ("role", "cells", "message"),
    [
        ("weights", [1, -2], "not negative, but one is -2"),
        ("weights", [1, "heavy"], "must be numbers, not 'heavy'"),
        ("weights", [1, None], "missing in 30"),
        ("time", ["01/02/2024", "02/01/2024"], "day or the month first"),
        ("time", ["13/02/2024", "02/13/2024"], "day first in '13/02/2024'"),
        ("time", ["2024-01-01", "soon"], "unlike 'soon'"),
        ("time", [5, 5], "same time"),
        ("fold_column", [1, 1], "needs two folds"),
    ],
)
def test_bad_column_for_a_role(load, role, cells, message):
    with pytest.raises(KernelSearchError, match=message):
        load({"n": cells * 30}, **{role: "n"})


def test_only_the_last_column_is_a_guess(load):
    assert load({}, target=None).target_is_guessed
    assert not load({"label": ["p", "p", "q"] * 20}, target=None).target_is_guessed
    with pytest.warns(KernelSearchWarning, match="Duplicate rows: 25 of 1,030"):
        concrete = load_table("concrete")
    assert (concrete.target.task, concrete.target_is_guessed) == ("regression", False)


def test_new_labels_that_are_spelt_otherwise_count_alike():
    known = Classes("y", np.arange(3), ("1", "<=50K", "elm"))
    with pytest.warns(KernelSearchWarning, match=r"'<=50K\.' as '<=50K'"):
        rows, target = new_target(["<=50K.", None, "Elm", "1.0", "elm"], known)
    assert (rows.tolist(), target.values.tolist()) == ([0, 2, 3, 4], [1, 2, 0, 2])


def test_new_label_that_fits_no_class_or_two_is_a_further_class():
    with pytest.warns(KernelSearchWarning, match="count as errors: 'NO', 'maybe'"):
        _, target = new_target(["maybe", "NO", "no"], Classes("y", np.arange(2), ("No", "no")))
    assert [target.classes[code] for code in target.values] == ["maybe", "NO", "no"]


def test_new_numbers():
    rows, target = new_target(["1,5", None, "NA", "-2"], Numbers("y", Y))
    assert (rows.tolist(), target.values.tolist()) == ([0, 3], [1.5, -2])
    with pytest.raises(KernelSearchError, match="holds words"):
        new_target(["1", "high"], Numbers("y", Y))
