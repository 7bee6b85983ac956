import gzip
import io
import tracemalloc
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from kernelsearch._data import limits
from kernelsearch._data.loading import load_table
from kernelsearch._errors import KernelSearchError

FRAME = pd.DataFrame({"x": range(0, 240, 10), "colour": list("pqrs") * 6, "y": list("abb") * 8})
BODY = FRAME.to_csv(index=False, header=False)


def workbook(frame, **cells):
    file = io.BytesIO()
    frame.to_excel(file, index=False)
    book = openpyxl.load_workbook(file)
    for address, value in cells.items():
        book.active[address] = value
    book.save(file := io.BytesIO())
    return file.getvalue()


def gzip_bomb():
    return gzip.compress(b"0" * 2**20) * 2000


def excel_bomb():
    file = io.BytesIO(workbook(FRAME))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet2.xml", b" " * 30 * 2**20)
    return file.getvalue()


def parquet_bomb():
    """The text is stored once, so the file's own account of its size is small."""
    texts = pa.DictionaryArray.from_arrays([0] * 30_000, ["x" * 1000])
    pq.write_table(pa.table({"a": texts}), file := io.BytesIO(), store_schema=False)
    return file.getvalue()


WIDE_ARFF = "@relation r\n" + "".join(f"@attribute x{j} real\n" for j in range(6000)) + "@data\n"
TOO_LARGE = {
    "gzip": (gzip_bomb, "unpacked size"),
    "excel": (excel_bomb, "unpacked size"),
    "parquet": (parquet_bomb, "unpacked size"),
    "far cell": (lambda: workbook(FRAME, XFD9000="b"), "limit of 100,000,000 cells"),
    "long": (lambda: ("11," * 30 + "a\n") * 40_000, "more than 30,000 rows"),
    "wide": (lambda: "11," * 1_000_000, "limit is 50,000"),
    "sparse arff": (lambda: WIDE_ARFF + "{1 2}\n" * 20_000, "20,000 rows × 6,000 columns"),
    "libsvm index": (lambda: "1 1:2 1000000000:1\n0 1:1\n", "1,000,000,000 features"),
    "libsvm overflow": (lambda: "1 1:2 99999999999:1\n0 1:1\n", "99,999,999,999 features"),
}


@pytest.mark.parametrize("kind", TOO_LARGE)
def test_refused_before_the_memory_is_taken(write, monkeypatch, kind):
    make, message = TOO_LARGE[kind]
    load_table(write(FRAME.to_csv()))  # The decoder's tables are not what is measured.
    path = write(make())
    monkeypatch.setattr(limits, "MAX_ROWS", 30_000)
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 25 * 2**20)
    tracemalloc.start()
    try:
        with pytest.raises(KernelSearchError, match=message):
            load_table(path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 40 * 2**20


@pytest.mark.parametrize("separator", " ,\t")
def test_too_many_cells_are_refused_before_a_line_is_split(write, monkeypatch, separator):
    monkeypatch.setattr(limits, "MAX_CELLS", 10_000)
    with pytest.raises(KernelSearchError, match="columns or more pass the limit"):
        load_table(write((separator.join("12" * 50) + "\n") * 120))


FORMATS = {
    "csv": FRAME.to_csv(index=False),
    "spaces": FRAME.to_csv(index=False, sep=" "),
    "parquet": FRAME.to_parquet(),
    "excel": workbook(FRAME),
    "arff": "@relation r\n@attribute x real\n@attribute c {p,q,r,s}\n@attribute y {a,b}\n@data\n"
    + BODY,
}


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(("limit", "value"), [("ROWS", 24), ("FEATURES", 5), ("CELLS", 120)])
def test_limit_admits_its_value_and_no_more(write, monkeypatch, form, limit, value):
    path = write(FORMATS[form])
    monkeypatch.setattr(limits, f"MAX_{limit}", value)
    assert len(load_table(path).target.values) == 24
    monkeypatch.setattr(limits, f"MAX_{limit}", value - 1)
    with pytest.raises(KernelSearchError, match="limit"):
        load_table(path)


@pytest.mark.parametrize(
    ("limit", "value"), [("ROWS", 24), ("SPARSE_FEATURES", 5), ("STORED_VALUES", 48)]
)
def test_sparse_limit_admits_its_value_and_no_more(write, monkeypatch, limit, value):
    path = write("".join(f"{i % 2} 1:{i * i + 1} 5:{i % 3 + 1}\n" for i in range(24)))
    monkeypatch.setattr(limits, "MAX_CELLS", 48)
    monkeypatch.setattr(limits, f"MAX_{limit}", value)
    assert load_table(path).X.shape == (24, 2)
    monkeypatch.setattr(limits, f"MAX_{limit}", value - 1)
    with pytest.raises(KernelSearchError, match="limit"):
        load_table(path)
