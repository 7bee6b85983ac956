import csv
import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from kernelsearch._data import limits
from kernelsearch._data.loading import load_table, read_rows
from kernelsearch._data.schema import Column, Schema
from kernelsearch._errors import KernelSearchError, KernelSearchWarning

pytestmark = pytest.mark.filterwarnings("error::kernelsearch._errors.KernelSearchWarning")

ROWS = [
    (i * 7 % 24 + 0.5, 1000 + i * 37 % 101, ["blue", "grün", "red"][i % 3], "ab"[i % 2])
    for i in range(24)
]
FRAME = pd.DataFrame(ROWS, columns=["x", "n", "colour", "kind"])
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")
HEAD, BODY = CLEAN.split("\n", 1)
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
ARFF = (
    "% A comment\n@RELATION r\n@attribute x REAL\n@attribute\tn integer\n"
    "@attribute 'colour' {red, blue, grün}\n@attribute kind {b,a}\n@data\n"
)


def workbook(*sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


SAME = {
    "clean": CLEAN,
    "decimal commas": SEMICOLONS,
    "thousands points": SEMICOLONS.replace(";1", ";1."),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": FRAME.to_string(index=False),
    "spaces and decimal commas": SEMICOLONS.replace(";", " "),
    "padding tabs": CLEAN.replace(",", "\t").replace("\tred", "\t\tred"),
    "space after comma": CLEAN.replace(",", ", "),
    "quoted": FRAME.to_csv(index=False, quoting=csv.QUOTE_ALL).replace('",', '" ,'),
    "single quotes": FRAME.to_csv(index=False, quoting=csv.QUOTE_ALL, quotechar="'"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "latin-1": CLEAN.encode("latin-1"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Results, March\n\n" + CLEAN,
    "padded title": "Results,,,\nYear,2024,,\n,,,\n" + CLEAN,
    "title of as many words": "My four word title\n" + CLEAN.replace(",", " "),
    "comments": "# Exported today\n# By me\n" + CLEAN,
    "excel hint": "sep=;\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("\n", "\n\n") + ",,,\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "header ends in a comma": f"{HEAD},\n{BODY}",
    "repeated header": CLEAN + HEAD,
    "r row names": FRAME.to_csv(index_label=False),
    "pandas index": FRAME.to_csv(),
    "parquet": FRAME.set_axis(np.arange(24) ** 2).to_parquet(),
    "excel": workbook([["Notes"]], [["Title"], [], list(FRAME), *ROWS]),
    "arff": ARFF + BODY,
    "sparse arff": ARFF
    + "".join(f"{{0 {x}, 1 {n}, 2 {c}{', 3 a' * (k == 'a')}}}\n" for x, n, c, k in ROWS),
}


def assert_is_the_table(data):
    assert_array_equal(data.X, [(x, n, i % 3) for i, (x, n, _, _) in enumerate(ROWS)])
    assert data.schema.columns[2].categories == ("blue", "grün", "red")
    assert [data.classes[code] for code in data.y] == FRAME["kind"].tolist()


@pytest.mark.parametrize("quirk", SAME)
def test_quirk_reads_as_the_clean_file(write, quirk):
    path = write(SAME[quirk], "my.table.v1.2.csv.gz")
    data = load_table(path)
    assert_is_the_table(data)
    assert [column.name for column in data.schema.columns] == ["x", "n", "colour"]
    assert (data.name, data.target) == ("my.table.v1.2", "kind")
    assert_array_equal(read_rows(path, data.schema, "kind")[0], data.X)


NOTED = {
    "as units: 'cm', 'g'": f"{HEAD}\ncm,g,,\n{BODY}",
    "Line 26 is left out": CLEAN + "Total,24000,,\n",
    "--no-header": "400,410,420,kind\n" + BODY,
    "only the first is read": workbook([list(FRAME), *ROWS], ROWS),
}


@pytest.mark.parametrize("message", NOTED)
def test_guess_that_could_be_wrong_is_noted(write, message):
    with pytest.warns(KernelSearchWarning, match=message):
        assert_is_the_table(load_table(write(NOTED[message])))


@pytest.mark.parametrize(
    ("separator", "mark", "value"), [(",", "thousands", 1250), (";", "decimal", 1.25)]
)
def test_ambiguous_comma_is_noted(write, separator, mark, value):
    text = 'a|y\n"1,250"|p\n"2,500"|q\n'.replace("|", separator)
    with pytest.warns(KernelSearchWarning, match=f"'1,250'.*{mark}"):
        assert load_table(write(text)).X[0, 0] == value


@pytest.mark.parametrize(
    ("text", "header", "rows"),
    [
        (BODY, None, 24),
        (BODY, True, 23),
        ("?,?,red,a\n" + BODY, None, 25),
        ("0,1,2,3\n" + BODY, False, 25),
        ("red,s,y\nblue,l,n\nred,l,y\nblue,s,n\n", None, 4),
        ("colour,size,y\nred,s,y\nblue,l,n\nred,l,y\nblue,s,n\n", None, 4),
        (f"{HEAD}\nunknown,lost,red,a\n{BODY}", None, 25),
        ("tags,y\na;b;c;d,p\ne;f;g;h,q\n", None, 2),
    ],
)
@pytest.mark.filterwarnings("ignore::kernelsearch._errors.KernelSearchWarning")
def test_header_is_found_or_given(write, text, header, rows):
    assert len(load_table(write(text), header=header).y) == rows


def test_libsvm_keeps_labels_and_fills_zeros(write):
    data = load_table(write("# note\n+1 1:0.5 3:2 # more\n-1 2:1e-3\n-1\n", "noextension"))
    assert_array_equal(data.X, [[0.5, 0, 2], [0, 0.001, 0], [0, 0, 0]])
    assert data.class_counts == {"-1": 2, "+1": 1}


def test_arff_nominal_numbers_dates_and_gaps(write):
    text = (
        "@relation r\n@attribute a {1,2}\n@attribute b date 'yyyy-MM-dd'\n@attribute c real\n"
        "@attribute d {+,-}\n@data\n1,2024-01-01,?,+\n2,2024-01-02,1,-\n?,2024-01-03,2,-\n"
    )
    data = load_table(write(text))
    assert data.schema.columns == (Column("a", ("1", "2")), Column("c"))
    assert_array_equal(data.X, [[0, np.nan], [1, 1], [np.nan, 2]])


FAR_CELL = workbook([{1: "a"}, *[{}] * 9000, {16000: "b"}])
REFUSED = {
    "is empty": "\n\n",
    "only one row": HEAD,
    "Line 26 has 2 fields": CLEAN + "1,2\n" + BODY,
    "Line 2 has 5 fields": f"{HEAD}\n1,5,2,red,a\n{BODY}",
    "Line 2 has a quote": f'{HEAD}\n1,2,red,"a\n{BODY}',
    "NUL": CLEAN + "1,2,r\0d,a\n",
    "neither text": b"\x89PNG\r\n\x1a\n" + bytes(range(32)) * 9,
    "valid gzip": SAME["gzip"][:-20],
    "valid Excel": SAME["excel"][:-200],
    "valid Parquet": SAME["parquet"][:-20],
    "valid ARFF": ARFF + "1,2,pink,a\n",
    "valid LIBSVM": "1 1:2\n0 1:x\n",
    "'x' holds inf in data row 26": CLEAN + "1,2,red,\n" + "inf,2,red,a\n",
    r"'n' holds -3.4e\+38 in data row 25": CLEAN + "1,-3.4e38,red,a\n",
    "60,000 features": "1 1:2 60000:1\n0 1:1\n",
    "99,999,999,999 features": "1 1:2 99999999999:1\n0 1:1\n",
    "cells": FAR_CELL,
}


@pytest.mark.parametrize("message", REFUSED)
@pytest.mark.filterwarnings("ignore:Rows without")
def test_bad_file_is_refused_with_its_cause(write, message):
    with pytest.raises(KernelSearchError, match=message):
        load_table(write(REFUSED[message]))


def test_missing_file_and_folder(tmp_path):
    for path in (tmp_path / "gone.csv", tmp_path):
        with pytest.raises(KernelSearchError, match=f"Cannot read .*{path.name}"):
            load_table(str(path))


@pytest.mark.parametrize("quirk", ["clean", "parquet", "excel", "arff"])
@pytest.mark.parametrize(("limit", "value"), [("ROWS", 20), ("FEATURES", 4), ("CELLS", 50)])
def test_shape_limits(write, monkeypatch, quirk, limit, value):
    monkeypatch.setattr(limits, f"MAX_{limit}", value)
    with pytest.raises(KernelSearchError, match="limit"):
        load_table(write(SAME[quirk]))


@pytest.mark.parametrize("kind", ["gzip", "excel", "parquet"])
def test_unpacked_size_limit(write, monkeypatch, kind):
    rows = [("x" * 1000, 1)] * 200
    content = {
        "gzip": gzip.compress(str(rows).encode()),
        "excel": workbook([(f"{i}{text}", n) for i, (text, n) in enumerate(rows)]),
        "parquet": pd.DataFrame(rows, columns=["a", "b"]).to_parquet(),
    }[kind]
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 50_000)
    assert len(content) < 50_000
    with pytest.raises(KernelSearchError, match="unpacked size"):
        load_table(write(content))


WORDS = st.text("abé,;|'\" \n", max_size=6).map(lambda inside: f"w{inside}z")
NUMBERS = st.none() | st.floats(-1e9, 1e9).map(lambda value: round(value, 4))


@settings(
    derandomize=True,
    deadline=None,
    max_examples=150,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    rows=st.lists(st.tuples(NUMBERS, WORDS, WORDS), min_size=1, max_size=12),
    form=st.sampled_from([",", ";", "\t", "excel", "parquet"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    packed=st.booleans(),
)
@pytest.mark.filterwarnings("ignore:The comma in")
def test_written_rows_are_read_back(write, rows, form, encoding, packed):
    frame = pd.DataFrame(rows, columns=["x", "word", "y"]).astype({"x": float})
    if form == "excel":
        content = workbook([list(frame), *rows])
    elif form == "parquet":
        content = frame.to_parquet()
    else:
        decimal = "," if form == ";" else "."
        content = frame.to_csv(index=False, sep=form, decimal=decimal).encode(encoding)
    words = tuple(sorted(set(frame["word"])))
    schema = Schema((Column("x"), Column("word", words)))

    X, labels = read_rows(write(gzip.compress(content) if packed else content), schema, "y")

    assert_array_equal(X.T, [frame["x"], frame["word"].map(words.index)])
    assert labels == frame["y"].tolist()
