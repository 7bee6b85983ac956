import csv
import gzip
import io
import subprocess
import sys
import zipfile
from contextlib import nullcontext

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from kernelsearch._data import layout, table
from kernelsearch._data.loading import load_table, read_rows
from kernelsearch._data.schema import Column, Schema
from kernelsearch._errors import KernelSearchError, KernelSearchWarning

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
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Results, March\n\n" + CLEAN,
    "padded title": "Results,,,\nYear,2024,,\n,,,\n" + CLEAN,
    "title of as many words": "My four word title\n" + CLEAN.replace(",", " "),
    "title of as many fields": "Results, March, north, all\n\n" + CLEAN,
    "comment of as many fields": "# one, two, three, four\n" + CLEAN,
    "comments": "# Exported today\n# By me\n" + CLEAN,
    "excel hint": "sep=;\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("\n", "\n\n") + ",,,\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "header ends in a comma": f"{HEAD},\n{BODY}",
    "repeated header": CLEAN + HEAD,
    "r row names": FRAME.to_csv(index_label=False),
    "r files joined": FRAME[:9].to_csv(index_label=False) + FRAME[9:].to_csv(index_label=False),
    "parquet of bytes": FRAME.map(lambda c: c.encode() if isinstance(c, str) else c).to_parquet(),
    "pandas index": FRAME.to_csv(),
    "parquet": FRAME.set_axis(np.arange(24) ** 2).to_parquet(),
    "excel": workbook([["Notes"]], [["Title"], [], list(FRAME), *ROWS]),
    "arff": ARFF + BODY,
    "arff with commas at the ends": ARFF + BODY.replace("\n", ",\n"),
    "arff with comments": (ARFF + BODY).replace("\n", " % it's {so}, here\n"),
    "arff with spaces and tabs": ARFF.replace("{", "{ ").replace("}", " }")
    + BODY.replace(",1", "\t1").replace(",", " "),
    "arff of keel": ARFF.replace("REAL", "real[0, 24]").replace("@data", "@outputs kind\n@data")
    + BODY.replace(",", ", "),
    "arff without a relation": "# Mine\n" + ARFF.replace("@RELATION r", "") + BODY,
    "arff from a filter": ARFF.replace("ION r", "ION 'r-weka.Noise -C 2'") + BODY,
    "arff in quotes": ARFF + FRAME.to_csv(header=False, index=False, quoting=csv.QUOTE_ALL),
    "sparse arff with spaces": ARFF
    + "".join(f"{{ 0 {x} , 1  {n}, 2 '{c}', 3 {k} }} %\n" for x, n, c, k in ROWS),
    "sparse arff": ARFF
    + "".join(f"{{0 {x}, 1 {n}, 2 {c}{', 3 a' * (k == 'a')}}}\n" for x, n, c, k in ROWS),
}


def assert_is_the_table(data):
    assert_array_equal(data.X, [(x, n, i % 3) for i, (x, n, _, _) in enumerate(ROWS)])
    assert data.schema.columns[2].categories == ("blue", "grün", "red")
    assert [data.target.classes[code] for code in data.target.values] == FRAME["kind"].tolist()


@pytest.mark.parametrize("quirk", SAME)
def test_quirk_reads_as_the_clean_file(write, quirk):
    path = write(SAME[quirk], "my.table.v1.2.csv.gz")
    data = load_table(path)
    assert_is_the_table(data)
    assert [column.name for column in data.schema.columns] == ["x", "n", "colour"]
    assert (data.name, data.target.name) == ("my.table.v1.2", "kind")
    moved_up = pytest.warns(KernelSearchWarning, match="Empty lines get no prediction")
    with moved_up if quirk == "empty rows" else nullcontext():
        assert_array_equal(read_rows(path, data.schema, "kind").X, data.X)


NOTED = {
    "not in UTF-8.*'grün'": CLEAN.encode("latin-1"),
    "as units or notes: 'cm', 'g'": f"{HEAD}\ncm,g,,\n{BODY}",
    "'Total', is left out": CLEAN + "Total,24000,,\n",
    "weights, in braces": ARFF + BODY.replace("\n", ", {2.5}\n"),
    "--no-header": "400,410,420,kind\n" + BODY,
    "Only the sheet 'Sheet1'.*--sheet": workbook([list(FRAME), *ROWS], ROWS),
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


def test_ambiguous_point_is_noted(write):
    with pytest.warns(KernelSearchWarning, match="'1.250' is read as a decimal point"):
        assert load_table(write("a;y\n1.250;p\n870;q\n")).X[0, 0] == 1.25


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [("cp1250", ("Kraków", "Łódź")), ("cp1251", ("Москва", "Тверь")), ("cp932", ("大阪", "東京"))],
)
def test_legacy_encoding_is_noted(write, encoding, labels):
    text = FRAME.drop(columns="colour").assign(kind=labels * 12).to_csv(index=False)
    with pytest.warns(KernelSearchWarning, match=f"not in UTF-8.*{labels[0]}"):
        assert load_table(write(text.encode(encoding))).target.classes == labels


@pytest.mark.parametrize(("separator", "encoding"), [(" ", "ascii"), ("\t", "utf-16")])
def test_headerless_file_with_decimal_commas_and_gaps(write, separator, encoding):
    text = "35,5 no p\n? yes q\n37,25 yes p\n36,0 no q\n".replace(" ", separator)
    data = load_table(write(text.encode(encoding)))
    assert_array_equal(data.X, [[35.5, 0], [np.nan, 1], [37.25, 1], [36, 0]])


def test_parquet_of_an_unnamed_frame(write):
    data = load_table(write(pd.DataFrame([[0.5, 1], [1.5, 2], [4.5, 1]]).to_parquet()))
    assert (data.target.name, data.target.classes) == ("1", ("1", "2"))


def test_named_set_and_csv_need_no_heavy_import(write):
    code = (
        "import sys; from kernelsearch._data.loading import load_table; "
        "load_table('zoo'); load_table(sys.argv[1]); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code, write(CLEAN)], text=True).split()
    assert "pandas" in modules
    assert not {"sklearn", "scipy", "pyreadstat", "python_calamine", "pyarrow.parquet"} & set(
        modules
    )


@pytest.mark.parametrize(
    ("text", "header", "rows"),
    [
        (BODY, None, 24),
        (BODY, True, 23),
        ("?,?,red,a\n" + BODY, None, 25),
        ("0,1,2,3\n" + BODY, False, 25),
        ("red,s,y\nblue,l,n\nred,l,y\nblue,s,n\n", None, 4),
        ("colour,size,y\n" + "red,s,y\nblue,l,n\nred,l,y\nblue,s,n\n" * 3, None, 12),
        (f"{HEAD}\nunknown,lost,red,a\n{BODY}", None, 25),
        ("tags,y\na;b;c;d,p\ne;f;g;h,q\n", None, 2),
    ],
)
@pytest.mark.usefixtures("ignore_warnings")
def test_header_is_found_or_given(write, text, header, rows):
    assert len(load_table(write(text), header=header).target.values) == rows


def test_libsvm_keeps_labels_and_fills_zeros(write):
    data = load_table(write("# note\n+1 1:0.5 3:2 # more\n-1 2:1e-3\n-1\n", "noextension"))
    assert_array_equal(data.X, [[0.5, 0, 2], [0, 0.001, 0], [0, 0, 0]])
    assert data.target.counts == {"-1": 2, "+1": 1}


def test_arff_nominal_numbers_dates_and_gaps(write):
    text = (
        "@relation r\n@attribute a {1,2}\n@attribute b date 'yyyy-MM-dd'\n@attribute c real\n"
        "@attribute d {+,-}\n@data\n1,2024-01-01,?,+\n2,2024-01-02,1,-\n?,2024-01-03,2,-\n"
    )
    data = load_table(write(text))
    assert data.schema.columns == (Column("a", ("1", "2")), Column("c"))
    assert_array_equal(data.X, [[0, np.nan], [1, 1], [np.nan, 2]])


def archive(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as packed:
        for name, content in members.items():
            packed.writestr(name, content)
    return file.getvalue()


REFUSED = {
    "is empty": "\n\n",
    "only one row": HEAD,
    "Line 26 has 2 fields": CLEAN + "1,2\n" + BODY,
    "Line 2 has 5 fields": f"{HEAD}\n1,5,2,red,a\n{BODY}",
    "Line 2 has a stray quote": f'{HEAD}\n1,2,red,"a\n{BODY}',
    "NUL": CLEAN + "1,2,r\0d,a\n",
    "neither text": b"\x89PNG\r\n\x1a\n" + bytes(range(32)) * 9,
    "is JSON": FRAME.to_json(orient="records"),
    "HTML": FRAME.to_html(),
    "Unpack it": archive({"table.csv": CLEAN}),
    "valid gzip": SAME["gzip"][:-20],
    "valid Excel": SAME["excel"][:-200],
    "valid Parquet": SAME["parquet"][:-20],
    "Line 8 is not valid ARFF": ARFF + "1,2,pink,a\n",
    "Line 9 .* 3 values for 4": ARFF + "1,2,red,a\n1,2,red\n",
    "Line 8 .*'tall'": ARFF + "tall,2,red,a\n",
    "Line 8 .* index below 4": ARFF + "{0 1, 4 2}\n",
    "Line 2 .*bag relational": "@relation r\n@attribute bag relational\n",
    "Line 3 .*@atribute": ARFF.replace("@attribute x", "@atribute x") + BODY,
    "Line 5 .*colour": ARFF.replace("red, ", "red,\n") + BODY,
    "Line 7 .* nor @data": ARFF.replace("@data\n", "") + BODY,
    "Line 2 .*'@data'": "@relation r\n@data\n{}\n",
    "valid Stata, SPSS or SAS": b"<stata_dta><header><release>118",
    "precomputed kernel": "1 0:? 1:4 2:6\n2 0:? 1:6 2:18\n",
    "valid LIBSVM": "1 1:2\n0 1:x\n",
    "'x' holds inf in data row 26": CLEAN + "1,2,red,\n" + "inf,2,red,a\n",
    r"'n' holds -3.4e\+38 in data row 25": CLEAN + "1,-3.4e38,red,a\n",
}


@pytest.mark.parametrize("message", REFUSED)
@pytest.mark.usefixtures("ignore_warnings")
def test_bad_file_is_refused_with_its_cause(write, message):
    with pytest.raises(KernelSearchError, match=message):
        load_table(write(REFUSED[message]))


def test_arff_values_keep_their_signs_and_quotes(write):
    text = (
        "@relation r\n@attribute fat% real\n@attribute 'a b'{10%,'it\\'s, so',\"?\"}\n"
        "@attribute y {'?x',p}\n@data\n1,10%,'?x'\n,'it\\'s, so',p\n3,?,p\n"
    )
    data = load_table(write(text))
    assert data.schema.columns == (Column("fat%"), Column("a b", ("10%", "it's, so")))
    assert_array_equal(data.X, [[1, 0], [np.nan, 1], [3, np.nan]])


def test_arff_comment_after_many_values(write):
    values = ",".join(f"v{i}" for i in range(80))
    text = f"@relation r\n@attribute x real\n@attribute y {{{values}}} % a, b\n@data\n1,v0\n2,v79\n"
    assert load_table(write(text)).target.classes == ("v0", "v79")


@pytest.mark.parametrize(("relation", "target", "other"), [("-C 2", "a", "b"), ("-C -2", "c", "d")])
def test_other_labels_of_a_multi_label_file_are_left_out(write, relation, target, other):
    head = "".join(f"@attribute {name} {{0,1}}\n" for name in "abcd")
    text = f"@relation 'tags: {relation} -split 5'\n{head}@data\n0,1,1,0\n1,0,0,1\n"
    data = load_table(write(text), target=target)
    assert (data.ignored, len(data.schema.columns)) == ({other: "another target"}, 2)


@pytest.mark.parametrize(
    ("writer", "options"),
    [
        ("write_dta", {"version": 8}),
        ("write_dta", {"version": 15}),
        ("write_sav", {}),
        ("write_sav", {"compress": True}),
        ("write_sas7bdat", {}),
        ("write_xport", {"file_format_version": 5}),
        ("write_xport", {"file_format_version": 8}),
    ],
)
def test_files_of_statistics_programs(tmp_path, writer, options):
    getattr(pyreadstat, writer)(FRAME.replace("grün", "green"), path := tmp_path / "t", **options)
    data = load_table(str(path))
    assert_array_equal(data.X, [(x, n, i % 3) for i, (x, n, _, _) in enumerate(ROWS)])
    assert data.target.counts == {"a": 12, "b": 12}


def test_value_labels_name_the_codes(tmp_path):
    coded = FRAME.assign(colour=np.arange(24) % 3, kind=np.arange(24) % 2)
    labels = {"colour": {0: "blue", 1: "grün", 2: "red"}, "kind": {0: "a", 1: "b"}}
    pyreadstat.write_sav(coded, tmp_path / "t.sav", variable_value_labels=labels)
    assert_is_the_table(load_table(str(tmp_path / "t.sav")))


def test_scale_with_labels_only_at_its_ends_stays_numeric(tmp_path):
    rated = FRAME.assign(n=np.arange(24) % 7 + 1)
    labels = {"n": {1: "never", 7: "always"}}
    pyreadstat.write_sav(rated, tmp_path / "t.sav", variable_value_labels=labels)
    assert_array_equal(load_table(str(tmp_path / "t.sav")).X[:, 1], rated["n"])


def test_partitioned_parquet_folder(tmp_path):
    FRAME.to_parquet(tmp_path, partition_cols=["colour", "kind"])
    (tmp_path / "_SUCCESS").touch()
    data = load_table(str(tmp_path))
    assert_is_the_table(data.subset(np.argsort(data.X[:, 0])[FRAME["x"].astype(int)]))


@pytest.mark.parametrize("subset", [slice(None), slice(1, None, 2)])
def test_precomputed_kernel_is_refused_by_name(write, subset):
    X = np.random.default_rng(0).normal(size=(10, 3))
    file = io.BytesIO()
    dump_svmlight_file(np.c_[1:11, X @ X.T][subset], (np.arange(10) // 5)[subset], file)
    with pytest.raises(KernelSearchError, match="precomputed kernel"):
        load_table(write(file.getvalue()))


def test_features_that_start_with_a_counter_are_no_kernel(write):
    file = io.BytesIO()
    dump_svmlight_file(np.c_[1:11, np.random.default_rng(0).random((10, 10))], [0, 1] * 5, file)
    assert load_table(write(file.getvalue())).X.shape == (10, 10)


def test_large_sparse_file_stays_sparse(write):
    X = sparse.random_array((500, 60_000), density=1e-3, format="csr", rng=0)
    dump_svmlight_file(X, np.arange(500) % 2, file := io.BytesIO(), zero_based=False)
    data = load_table(path := write(file.getvalue()))
    for coded in (data.X, read_rows(path, data.schema, "class").X):
        assert abs(coded - X[:, np.unique(X.indices)]).max() < 1e-15
        assert sparse.issparse(coded)


def test_rows_are_joined_across_batches(write, monkeypatch):
    monkeypatch.setattr(table, "_BATCH_CELLS", 1)
    monkeypatch.setattr(layout, "_SAMPLE_CELLS", 1)
    X = np.random.default_rng(0).normal(size=(250, 2))
    text = pd.DataFrame(X, columns=["a", "b"]).assign(y=["p", "q"] * 125).to_csv(index=False)
    assert_array_equal(load_table(write(text)).X, X)


def test_missing_file_and_folder(tmp_path):
    for path in (tmp_path / "gone.csv", tmp_path):
        with pytest.raises(KernelSearchError, match=f"Cannot read .*{path.name}"):
            load_table(str(path))


WORDS = st.text("abé,;|'\" \n", max_size=6).map(lambda inside: f"w{inside}z")
NUMBERS = st.none() | st.floats(-1e9, 1e9).map(lambda value: round(value, 4))


@settings(
    derandomize=True,
    deadline=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    rows=st.lists(st.tuples(NUMBERS, WORDS, WORDS), min_size=1, max_size=12),
    form=st.sampled_from([",", ";", "\t", "excel", "parquet"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    packed=st.booleans(),
)
@pytest.mark.usefixtures("ignore_warnings")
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

    new = read_rows(write(gzip.compress(content) if packed else content), schema, "y")

    assert_array_equal(new.X.T, [frame["x"], frame["word"].map(words.index)])
    assert new.labels == frame["y"].tolist()
