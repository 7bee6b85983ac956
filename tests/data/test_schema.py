import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from kernelsearch._data.cells import category_of, number_of
from kernelsearch._data.schema import Column, Schema
from kernelsearch._errors import KernelSearchError, KernelSearchWarning

NAN = np.nan
SCHEMA = Schema((Column("size"), Column("kind", ("007", "3", "AA", "Aa", "True", "red"))))


@pytest.mark.parametrize(
    ("category", "cells"),
    [
        ("3", [3, 3.0, "3", " 3.00 ", np.float32(3)]),
        ("True", [True, np.True_]),
        ("é", ["e\u0301"]),
        ("01", ["01"]),
        ("None", ["None"]),
        (None, [None, NAN, pd.NA, pd.NaT, "", " ", "?", "NA", "n/a"]),
    ],
)
def test_category_rule(category, cells):
    assert {category_of(cell) for cell in cells} == {category}


@pytest.mark.parametrize(
    "text", ["-1234.5", "-1,234.5", "-1.234,5", "−1\xa0234,5", "-1'234.5", "(1,234.5)", "1234.5-"]
)
def test_spellings_of_a_number(text):
    assert number_of(text) == number_of(text, ",") == -1234.5


@pytest.mark.parametrize("text", ["1_2", "1.2.3", "1,2,3", "-", ".", "e5", "12 kg", "1-2"])
def test_not_numbers(text):
    assert number_of(text) is None


def test_frames_match_by_name_whatever_the_cell_types():
    frame = pd.DataFrame(
        {
            "extra": 0,
            "Kind ": ["RED", 3.0, True, 7, "blue", "aa", None, "?"],
            "size": [1, "2.5", "3,5", None, NAN, "", "?", pd.NA],
        }
    )
    expected = [[1, 2.5, 3.5, NAN, NAN, NAN, NAN, NAN], [5, 1, 4, 0, -1, -1, NAN, NAN]]
    with pytest.warns(KernelSearchWarning, match=r"lacked: 'blue', 'aa' \(2 of 8"):
        assert_array_equal(SCHEMA.encode(frame).T, expected)


@pytest.mark.parametrize("dtype", ["Int64", "Float64", "category", "int64[pyarrow]", "str"])
def test_pandas_dtypes(dtype):
    cells = pd.Series([3, None], dtype="Int64").astype(dtype)
    assert_array_equal(
        SCHEMA.encode(pd.DataFrame({"size": cells, "kind": cells})), [[3, 1], [NAN, NAN]]
    )


@pytest.mark.parametrize("convert", [list, np.array, pd.DataFrame])
def test_arrays_match_by_position(convert):
    assert_array_equal(SCHEMA.encode(convert([[1.5, "red"], [2, 3]])), [[1.5, 5], [2, 1]])


@pytest.mark.usefixtures("ignore_warnings")
def test_decode_round_trips_gaps_and_unseen_categories():
    X = np.array([[1.5, 0], [NAN, -1], [2, NAN], [0, 3]])
    assert_array_equal(SCHEMA.encode(SCHEMA.decode(X)), X)


def test_word_among_numbers_is_a_gap_with_a_warning():
    with pytest.warns(KernelSearchWarning, match="'size'.*'1_2'"):
        assert_array_equal(SCHEMA.encode([["1_2", "3"]]), [[NAN, 1]])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (pd.DataFrame({"size": [1]}), "missing: 'kind'"),
        (np.ones((2, 3)), "3 features.*expecting 2"),
        (np.ones(2), "2D"),
        ([[1, 2], [1]], "differ in length"),
        ([[1, 3], [np.inf, 3]], "'size' holds inf in data row 2"),
        ([[f"{n} kg", 3] for n in range(5)], "'size' should hold numbers"),
    ],
)
def test_bad_rows(rows, message):
    with pytest.raises(KernelSearchError, match=message):
        SCHEMA.encode(rows)
