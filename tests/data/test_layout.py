"""Where the table is: notes below the header, sheets, a given header row, examples in columns."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from kernelsearch._data.loading import load_table, read_rows
from kernelsearch._errors import KernelSearchError, KernelSearchWarning

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "mass": RNG.normal(size=18).round(2),
        "age": RNG.integers(10, 99, 18),
        "done": ["early", "late", "late"] * 6,
        "kind": ["cat", "dog"] * 9,
    }
)
X = np.c_[FRAME["mass"], FRAME["age"], FRAME["done"] == "late"]
HEAD, *LINES = FRAME.to_csv(index=False).splitlines(keepends=True)
TURNED = FRAME.set_axis([f"s{i}" for i in range(18)]).T


def workbook(**sheets):
    with pd.ExcelWriter(file := io.BytesIO()) as book:
        for name, (frame, options) in sheets.items():
            frame.to_excel(book, sheet_name=name, **{"index": False} | options)
    return file.getvalue()


NOTES = {
    "types and roles": "continuous,continuous,discrete,discrete\n,,,class\n",
    "types that are values too": "c,c,d,dog\n,,,class\n",
    "questions": 'How heavy?,age,done,Which one?\n"{""Id"":1}","{""Id"":2}",{},[]\n',
    "units in every column": "kg,years,text,name\n",
    "units in one column": "kg,,,\n",
    "units and descriptions": "kg,y,-,-\nBody mass,Age at visit,Timing,Animal\n",
}


@pytest.mark.parametrize("notes", NOTES)
def test_notes_below_the_header_are_no_rows(write, notes):
    path = write(HEAD + NOTES[notes] + "".join(LINES))
    with pytest.warns(KernelSearchWarning, match="as units or notes"):
        data = load_table(path)
        new = read_rows(path, data.schema, "kind")
    assert (data.schema.names, data.target.counts) == (list(FRAME)[:3], {"cat": 9, "dog": 9})
    assert_array_equal(data.X, X)
    assert_array_equal(new.X, X)


@pytest.mark.parametrize("notes", ["types and roles", "questions"])
def test_notes_above_one_new_row(write, notes):
    schema = load_table(write(HEAD + "".join(LINES))).schema
    with pytest.warns(KernelSearchWarning, match="as units or notes"):
        assert_array_equal(read_rows(write(HEAD + NOTES[notes] + LINES[0]), schema, "y").X, X[:1])


def test_notes_in_a_table_of_words(write):
    rows = FRAME[["done", "kind"]].to_csv(index=False, header=False, sep="\t")
    with pytest.warns(KernelSearchWarning, match="as units or notes"):
        data = load_table(write("done\tkind\ndiscrete\tdiscrete\n\tclass\n" + rows))
    assert (data.schema.names, data.target.counts) == (["done"], {"cat": 9, "dog": 9})


def test_column_that_the_notes_flag_as_the_class_is_the_target(write):
    rows = FRAME[["kind", "mass", "age"]].to_csv(index=False, header=False, sep="\t")
    with pytest.warns(KernelSearchWarning, match="as units or notes"):
        data = load_table(write("kind\tmass\tage\nd\tc\tc\nclass\t\t\n" + rows))
    assert (data.target.name, data.target_is_guessed) == ("kind", False)


def test_repeated_header_in_a_table_of_words(write):
    text = FRAME[["done", "kind"]].to_csv(index=False)
    assert load_table(write(text * 2)).target.counts == {"cat": 18, "dog": 18}


def test_class_column_without_a_name(write):
    text = FRAME.set_index("kind").to_csv(index_label=False)
    with pytest.warns(KernelSearchWarning, match="one name short"):
        data = load_table(write(text), target="1")
        assert_array_equal(read_rows(write(text), data.schema, data.target.name).X, X)
    assert (data.schema.names, data.target.counts) == (list(FRAME)[:3], {"cat": 9, "dog": 9})


def test_sheet_is_the_one_with_the_columns(write):
    about = pd.DataFrame({"column": list(FRAME), "meaning": "something"})
    path = write(workbook(About=(about, {}), Rows=(FRAME, {}), Few=(FRAME[["age", "mass"]], {})))
    for options in ({"target": "kind"}, {"sheet": "Rows"}):
        data = load_table(path, **options)
        assert_array_equal(data.X, X)
    assert_array_equal(read_rows(path, data.schema, "kind").X, X)
    with pytest.raises(KernelSearchError, match="Did you mean 'Rows'"):
        load_table(path, sheet="Row")


@pytest.mark.parametrize("form", ["text", "workbook"])
def test_header_row_counts_as_the_file_does(write, form):
    if form == "text":
        path = write('a;"b\n\n' + "1,2,3,4\n" * 40 + HEAD + "".join(LINES))
    else:
        rows = pd.DataFrame([[1, 2, 3, 4]] * 40 + [list(FRAME), *FRAME.to_numpy()])
        path = write(workbook(Rows=(rows, {"header": False, "startrow": 2, "startcol": 1})))
    data = load_table(path, header_row=43)
    assert_array_equal(data.X, X)
    assert_array_equal(read_rows(path, data.schema, "kind", header_row=43).X, X)
    for row, message in ((0, "counts from 1"), (99, "empty from line 99 on")):
        with pytest.raises(KernelSearchError, match=message):
            load_table(path, header_row=row)


TRANSPOSED = {
    "text": TURNED.to_csv(index_label="name"),
    "with a title": "Run 7\n" + TURNED.to_csv(),
    "from r": TURNED.to_csv(index_label=False, sep="\t"),
    "label on top": TURNED.iloc[[3, 0, 1, 2]].to_csv(),
    "no sample names": TURNED.iloc[[3, 0, 1, 2]].to_csv(header=False),
    "workbook": workbook(Rows=(TURNED, {"index": True})),
}


@pytest.mark.parametrize("form", TRANSPOSED)
def test_examples_in_columns(write, form):
    path = write(TRANSPOSED[form])
    data = load_table(path, target="kind", transpose=True)
    assert (data.schema.names, data.target.counts) == (list(FRAME)[:3], {"cat": 9, "dog": 9})
    assert_array_equal(data.X, X)
    assert_array_equal(read_rows(path, data.schema, "kind", transpose=True).X, X)


@pytest.mark.parametrize("position", [0, 15, 30])
@pytest.mark.parametrize("header", [True, False])
@pytest.mark.usefixtures("ignore_warnings")
def test_target_that_names_a_row_points_to_transpose(write, position, header):
    genes = pd.DataFrame(RNG.random((6, 30)), list("uvwxyz")).add_prefix("g")
    genes.insert(position, "state", ["ill", "well"] * 3)
    with pytest.raises(KernelSearchError, match="--transpose"):
        load_table(write(genes.T.to_csv(header=header)), target="state")


def test_guessed_target_in_a_series_points_to_transpose(write):
    genes = pd.DataFrame(RNG.random((30, 5))).add_prefix("GSM10").add_prefix("g", axis=0)
    with pytest.warns(KernelSearchWarning, match="'GSM104' is a guess.*--transpose"):
        assert load_table(write(genes.to_csv())).target_is_guessed
    assert not load_table(write(genes.to_csv()), target="GSM104").target_is_guessed


def test_formats_with_declared_columns_are_not_transposed(write):
    with pytest.raises(KernelSearchError, match="--transpose is for text"):
        load_table(write(FRAME.to_parquet()), transpose=True)
    with pytest.raises(KernelSearchError, match="--header-row is for text"):
        load_table(write(FRAME.to_parquet()), header_row=2)
