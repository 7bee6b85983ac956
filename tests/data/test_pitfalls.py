"""Each warning about the data comes when it should. Any other warning fails a test."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from kernelsearch._data import leaks
from kernelsearch._data.loading import dataset_from_arrays
from kernelsearch._data.wild import wild_rows
from kernelsearch._errors import KernelSearchWarning

N = 60
RNG = np.random.default_rng(2)
VALUES = RNG.normal(30, 5, N).round(2)


@pytest.mark.parametrize("value", [9999999999, -9999, 999, 1e20, -4e6])
def test_wild_value_is_named_with_its_column_and_row(load, value):
    cells = np.where(np.arange(N) == 7, value, VALUES)
    with pytest.warns(KernelSearchWarning) as caught:
        data = load({"depth": cells, "y": ["", *"abb" * 19, "a", "b"]})
    assert f"'depth' holds {value:.15g} in data row 8" in str(caught[-1].message)
    assert wild_rows(data).tolist() == [6]


@pytest.mark.parametrize(("code", "count"), [(-999, 20), (-999, 35), (-32768, 8), (1e20, 8)])
def test_code_for_a_gap_is_wild_however_often_it_occurs(load, code, count):
    with pytest.warns(KernelSearchWarning, match=f"{count} such cells in all"):
        data = load({"depth": np.where(np.arange(N) < count, code, VALUES)})
    assert wild_rows(data).tolist() == list(range(count))


@pytest.mark.parametrize(
    "cells",
    [
        RNG.lognormal(sigma=2, size=N),
        np.where(np.arange(N) < 3, 5000, 0),
        np.minimum(VALUES + 69.5, 99),
        VALUES + 1e6 * (np.arange(N) % 3 == 0),
    ],
)
def test_tails_rare_flags_and_clusters_are_not_wild(load, cells):
    assert not len(wild_rows(load({"n": cells})))


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_wild_value_in_an_array(form):
    X = RNG.normal(size=(N, 3))
    X[4, 2] = 1e9
    with pytest.warns(KernelSearchWarning, match="'x2' holds 1000000000 in data row 5.*NaN"):
        assert wild_rows(dataset_from_arrays(form(X), np.arange(N) % 2)[0]).tolist() == [4]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([*VALUES[:9], -9999, *VALUES[10:]], "'y' holds -9999 in data row 10"),
        (RNG.permutation(1.3 ** (np.arange(N) ** 2 / 100)), "very skewed"),
        (["a", "b", "NA"] * 20, "label 'NA', which counts as a class"),
        (["a", "b", "null"] * 20, "label 'null', which counts as a class"),
    ],
)
def test_odd_target(load, cells, message):
    with pytest.warns(KernelSearchWarning, match=message):
        load({"y": cells})


def test_identical_rows_with_different_labels(load):
    with pytest.warns(KernelSearchWarning, match="different labels: 5 of 60"):
        load({name: np.resize(RNG.normal(size=55), N) for name in ("x", "n")})


def test_rows_that_repeat_by_chance_are_no_duplicates():
    data, _ = dataset_from_arrays(RNG.integers(3, size=(500, 3)), RNG.integers(2, size=500))
    assert len(np.unique(data.X, axis=0)) == 27


def drifting(n=300):
    """Return a date, a feature that drifts, and labels that come in runs."""
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "taken": pd.date_range("2024-01-10", periods=n, freq="h"),
            "level": rng.normal(size=n).cumsum().round(4),
            "y": np.resize([0, 1], n // 10).repeat(10),
        }
    )


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("form", ["%F %T", "%d.%m.%Y %H:%M", "%m/%d/%y"])
def test_sorted_dates_and_alike_neighbours_point_to_time(load_frame, form, step):
    frame = drifting()[::step].assign(taken=lambda f: f["taken"].dt.strftime(form))
    with pytest.warns(KernelSearchWarning, match="Shuffled folds.*--time taken"):
        load_frame(frame)
    assert load_frame(frame, time="taken").times is not None


def test_advice_on_time_can_be_pasted_into_a_shell(load_frame):
    with pytest.warns(KernelSearchWarning, match="--time 'day taken'"):
        load_frame(drifting().rename(columns={"taken": "day taken"}))


def test_dates_that_leak_nothing(load_frame):
    frame = drifting()
    shuffled = frame.sample(frac=1, random_state=0).reset_index(drop=True)
    for column in frame:
        assert load_frame(frame.assign(**{column: shuffled[column]})).ignored == {"taken": "date"}


def test_index_of_dates_points_to_time():
    frame = drifting().set_index("taken")
    with pytest.warns(KernelSearchWarning, match="Shuffled folds.*time="):
        dataset_from_arrays(frame[["level"]], frame["y"])


@pytest.mark.parametrize("n_classes", [2, 5])
def test_screening_columns_together_loses_no_giveaway(monkeypatch, n_classes):
    rng, y = np.random.default_rng(0), np.arange(300) % n_classes
    is_swapped = rng.random((300, 600)) < rng.choice([0, 0.003, 0.01, 0.5], 600)
    X = np.where(is_swapped, rng.integers(n_classes, size=(300, 600)), y[:, None])
    X = X + rng.random((300, 600)) * rng.choice([0, 0.9, 3], 600)
    X[:, ::2] = X[:, ::2].round(1)
    X[y == 0, ::7] = np.nan
    with pytest.warns(KernelSearchWarning, match="gives the target"):
        data = dataset_from_arrays(X, y)[0]

    screened = leaks.giveaways(data)
    monkeypatch.setattr(leaks, "_is_jumbled", lambda X, _: np.zeros(X.shape[1], bool))

    assert 100 < len(screened) < 500
    assert screened == leaks.giveaways(data)
