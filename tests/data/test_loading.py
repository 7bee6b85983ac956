import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from kernelsearch._data.loading import dataset_from_arrays, load_table, read_rows
from kernelsearch._errors import KernelSearchError, KernelSearchWarning
from tests.data.conftest import BASE

N = 60
NAN = np.nan
RNG = np.random.default_rng(0)
DAYS = pd.date_range("2024-01-01", periods=6).repeat(10)


@pytest.mark.parametrize(
    ("name", "cells", "verdict"),
    [
        ("n", np.arange(N) + 101, "ID"),
        ("n", RNG.permutation(N), "ID"),
        ("id", RNG.permutation(N) * 977, "ID"),
        ("PassengerId", RNG.permutation(N) * 977, "ID"),
        ("n", [f"S{i}" for i in range(N)], "ID"),
        ("n", [f"seen on round {i}" for i in range(N)], "free text"),
        *[("n", DAYS.strftime(f), "date") for f in ("%F %T", "%d.%m.%y", "%b %d, %Y", "%d %B %Y")],
        ("visit_date", DAYS.strftime("%Y%m%d"), "date"),
        ("n", 7, "constant"),
        ("n", "same", "constant"),
        ("n", None, "empty"),
        ("price", RNG.permutation(N) * 977, "numeric"),
        ("sorted", np.arange(N) ** 2, "numeric"),
        ("uric_acid", RNG.permutation(N) * 3, "numeric"),
        ("shop_id", np.arange(N) % 3, "numeric"),
        ("tick", ["x", "", ""] * 20, "categorical"),
        ("month", ["may", "june", "july"] * 20, "categorical"),
        ("flag", [True, False, False] * 20, "numeric"),
    ],
)
def test_column_guess(load, name, cells, verdict):
    data = load({name: cells})
    kinds = {c.name: "categorical" if c.categories else "numeric" for c in data.schema.columns}
    assert (kinds | data.ignored)[name] == verdict


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["12.5%", "", "-3 %"], [0.125, NAN, -0.03]),
        (["$1,234.50", "-$2.00", "($7.25)"], [1234.5, -2, -7.25]),
        (["1.234,50 €", "2,00 €", "n/a"], [1234.5, 2, NAN]),
        (["TRUE", "false", ""], [1, 0, NAN]),
    ],
)
def test_formatted_cells_are_numbers(load, cells, values):
    assert_array_equal(load({"n": cells * 20}).X[:3, 0], values)


def test_mixed_currencies_are_left_out(load):
    with pytest.warns(KernelSearchWarning, match="units"):
        data = load({"n": [f"{'$€'[i % 2]}{i}" for i in range(N)]})
    assert data.ignored == {"n": "numbers with units"}


def test_booleans_read_alike_from_a_frame_and_a_file(load):
    flags = [True, False, False] * 20
    data, _ = dataset_from_arrays(pd.DataFrame({"flag": flags, "x": BASE["x"]}), BASE["y"])
    assert data.fingerprint == load({"flag": flags}).fingerprint


def test_options_overrule_the_guess(load):
    columns = {"id": range(N), "day": DAYS, "code": [1, 2, 3.0] * 20, "who": np.arange(N) // 5}
    data = load(columns, numeric=["ID"], categorical=["2", "code"], groups="who", drop=["5"])
    assert [len(column.categories or ()) for column in data.schema.columns] == [0, 6, 3]
    assert data.ignored == {"who": "groups", "x": "dropped"}
    assert_array_equal(data.groups, columns["who"])


def test_default_target(load):
    assert load({"Label": ["p", "p", "q"] * 20}, target=None).target.name == "Label"
    assert load({}, target=None).target.name == "y"


@pytest.mark.parametrize("classes", [("01", "None", "x"), ("-1", "2", "10")])
def test_labels_stay_as_typed_and_numbers_sort_as_numbers(load, classes):
    data = load({"y": [f" {label} " for label in reversed(classes)] * 20})
    assert data.target.classes == classes
    assert data.target.values[:3].tolist() == [2, 1, 0]


def test_unlabelled_rows_are_counted(load):
    with pytest.warns(KernelSearchWarning, match="without a label.*30"):
        data = load({"y": ["a", "", "b", "?"] * 15})
    assert data.unlabelled == 30
    assert_array_equal(data.X[:, 0], BASE["x"][::2])


@pytest.mark.parametrize(
    ("words", "options"),
    [(["oops", "<5"], {}), (["unknown"] * 35, {}), (list("pq") * 25, {"numeric": ["n"]})],
)
def test_stray_words_become_gaps(load, words, options):
    cells = [*words, *BASE["x"][len(words) :]]
    with pytest.warns(KernelSearchWarning, match=f"'n' is numeric.*'{words[0]}'"):
        data = load({"n": cells}, **options)
    assert_array_equal(data.X[:, 0], pd.to_numeric(cells, errors="coerce"))


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"leak": ["p", "q"] * 30}, "away: 'leak'"),
        ({"leak": BASE["x"] + [0, 100] * 30}, "away: 'leak'"),
        ({"x": [*BASE["x"][:56], *BASE["x"][:4]]}, "Duplicate rows: 4 of 60"),
        ({"y": ["rare"] * 5 + ["common"] * 55}, "imbalanced.*'rare' has 5"),
        ({"y": ["Yes", "yes", "no"] * 20}, "letter case.*'Yes', 'yes'"),
        ({"n": ["Red", "red", "blue"] * 20}, "letter case.*'Red', 'red'"),
        ({"doors": ["2", "4", "5more"] * 20}, "mixes numbers.*--numeric"),
        ({"n": [f"{i} kg" for i in range(N)]}, "units"),
        ({"visit": 45296 + np.arange(N) * 3}, r"could be dates \(45296"),
        ({"visit": DAYS.strftime("%Y%m%d")}, "could be dates"),
        ({"patient_id": np.arange(N) // 3}, "--groups"),
    ],
)
def test_warning(load, columns, message):
    with pytest.warns(KernelSearchWarning, match=message):
        load(columns)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({}, {"target": "x", "task": "classification"}, "'x' looks continuous.*--task regression"),
        ({"y": np.arange(N) * 7}, {"task": "classification"}, "'y' looks continuous"),
        ({"y": [f"S{i}" for i in range(N)]}, {}, "different value in most rows"),
        ({"y": "a"}, {}, "only one class"),
        ({"colour": 1}, {"drop": ["color"]}, "Did you mean 'colour'"),
        ({}, {"drop": ["0"]}, "from 1 to 2"),
        ({}, {"drop": ["y"]}, "both --target and --drop"),
        ({}, {"drop": ["x"]}, "No feature is left"),
        ({"n": "word"}, {"numeric": ["n"]}, "holds no number"),
        ({"g": ["p", None] * 30}, {"groups": "g"}, "missing in 30"),
    ],
)
def test_refusal(load, columns, options, message):
    with pytest.raises(KernelSearchError, match=message):
        load(columns, **options)


def test_frame_keeps_its_numbers_and_original_labels():
    frame = pd.DataFrame(
        {
            "id": range(N),
            "zero": 0.0,
            "grade": pd.Categorical([1, 2, None] * 20),
            "name": [f"S{i}" for i in range(N)],
            "day": DAYS,
        }
    )
    with pytest.warns(KernelSearchWarning, match=r"'name' \(ID\), 'day' \(date\)"):
        data, labels = dataset_from_arrays(frame, [10, 9] * 30, ["q", "p", "q"] * 20)
    assert_array_equal(data.X[:3], [[0, 0, 0], [1, 0, 1], [2, 0, NAN]])
    assert (labels.tolist(), data.target.classes) == ([9, 10], ("9", "10"))
    assert (data.target.values[:2].tolist(), data.groups[:3].tolist()) == ([1, 0], [0, 1, 0])


def test_array_of_objects_is_coded_again_with_its_left_out_column():
    X = np.array([[f"S{i}", i / 2, "pqr"[i % 3]] for i in range(N)], dtype=object)
    with pytest.warns(KernelSearchWarning, match="'x0'"):
        data, _ = dataset_from_arrays(X, BASE["y"])
    assert_array_equal(data.schema.encode(X[:2]), [[0, 0], [0.5, 1]])


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([0.5, 1], "continuous"),
        ([1, 1], "one class"),
        ([1, NAN], "NaN"),
        (np.array([1, "a"], dtype=object), "mixes"),
        (range(201), "limit is 200"),
        (np.eye(2), "1d array"),
    ],
)
def test_bad_y(y, message):
    with pytest.raises(KernelSearchError, match=message):
        dataset_from_arrays(np.ones((len(y), 2)), y)


NAMED = "size,code,y\n1.5,3,a\n2.5,4,b\n3.5,4,a\n"
BARE = "a,1.5,3,7\nb,2.5,4,7\na,3.5,4,7\n"
SPARSE = "1 1:2 3:1\n-1 2:3\n"
OPTIONS = {NAMED: {"categorical": ["code"]}, BARE: {"target": "1"}, SPARSE: {}}


@pytest.mark.parametrize(
    ("training", "new", "X", "labels"),
    [
        (NAMED, "Code;extra;size\n4,0;hello;1,25\n", [[1.25, 1]], None),
        (NAMED, "y,size,code\nNA,,3.0\n,2,4\n", [[NAN, 0], [2, 1]], ["NA", None]),
        (BARE, "b,9,8,7\n", [[9, 8]], ["b"]),
        (BARE, "9,8,7\n", [[9, 8]], None),
        (BARE, "b,9,8,\n", [[9, 8]], ["b"]),
        (BARE, "9\t8\n", [[9, 8]], None),
        (BARE, "column_3,column_2\n8,9\n", [[9, 8]], None),
        (SPARSE, "-1 1:5", [[5, 0, 0]], ["-1"]),
        (SPARSE, "2:5 9:1\n", [[0, 5, 0]], None),
    ],
)
def test_new_rows(write, training, new, X, labels):
    data = load_table(write(training), **OPTIONS[training])
    read = read_rows(write(new), data.schema, data.target.name)
    assert_array_equal(read.X, X)
    assert read.labels == labels


def test_unseen_categories_are_named(write):
    data = load_table(write(NAMED), categorical=["code"])
    with pytest.warns(KernelSearchWarning, match=r"'code'.*'9' \(1 of 2 rows"):
        X = read_rows(write("Size,Code\n-1,3\n2,9\n"), data.schema, "y").X
    assert_array_equal(X, [[-1, 0], [2, -1]])


def test_new_rows_of_one_column(write):
    data = load_table(write("petal length,y\n1.5,a\n2.5,b\n"))
    assert_array_equal(read_rows(write("petal length\n3,5\n"), data.schema, "y").X, [[3.5]])


@pytest.mark.parametrize(
    ("training", "new", "message"),
    [
        (NAMED, "size,y\n1,a\n", "missing: 'code'"),
        (NAMED, "1.5,3\n", "no header"),
        (NAMED, "size,code\n", "no rows"),
        (BARE, "1,2,3,4,5\n", "5 columns"),
        (BARE, "p,q,r,s\na,1,2,3\n", "seems to have a header"),
    ],
)
def test_new_rows_that_do_not_fit(write, training, new, message):
    data = load_table(write(training), **OPTIONS[training])
    with pytest.raises(KernelSearchError, match=message):
        read_rows(write(new), data.schema, data.target.name)


@pytest.mark.parametrize("cells", [["lost", *range(0, 590, 10)], ["Red", "red", "blue"] * 20])
def test_many_columns_draw_few_warnings(load, cells):
    with pytest.warns(KernelSearchWarning) as caught:
        load({f"c{j}": cells for j in range(25)})
    assert len(caught) == 11
    assert "'c0'" in str(caught[0].message)
    assert "not shown: 15" in str(caught[-1].message)
