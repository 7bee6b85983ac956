"""A file as a table. The content decides the format, not the file's name."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from kernelsearch._data import limits
from kernelsearch._data.cells import examples, text_of
from kernelsearch._data.layout import Place, find_table
from kernelsearch._data.table import SparseColumns, Table, as_csr, unique_names
from kernelsearch._errors import KernelSearchError, warn

# Each reader imports its library itself, so that a search pays only for the one that it uses.

# What spreadsheets write. Offered every encoding, the detector takes a lone ° for Chinese.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp932", "cp949", "gb18030"),
)
_JSON_OR_MARKUP = re.compile(r'\s*(\[\s*[\[{]|\{\s*"|<(\?xml|!doctype|html|table))', re.IGNORECASE)
_ARFF = re.compile(r"(?:\s|%.*\n)*+@relation\b", re.IGNORECASE)
_LIBSVM = re.compile(
    r"(?:\s|#.*\n|[+-]?\d+ *\n)*+"  # Comments, and rows whose features are all zero.
    r"(?:[^\s:,;]+[ \t]+)?(?:(?:[1-9]\d*|0|qid):[-+.\deE]+[ \t]*)++(?:[\n#]|\Z)"
)
_SHEET_EXTENT = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')


def read_file(path: Path, place: Place) -> Table:
    """Return the table in a file."""
    header, expected = place.header, place.expected
    try:
        table = _parse(_unpacked(path), header, expected)
        if not len(table):
            raise KernelSearchError("It has no rows of data.")
    except OSError as error:
        raise KernelSearchError(f"Cannot read {str(path)!r}. {error.strerror}.") from error
    except KernelSearchError as error:
        raise KernelSearchError(f"Cannot read {str(path)!r}. {error}") from error
    return table


def _unpacked(path: Path) -> bytes:
    limits.check_unpacked_size(path.stat().st_size)
    with path.open("rb") as file:
        data = file.read(limits.MAX_UNPACKED_BYTES + 1)
    limits.check_unpacked_size(len(data))  # A pipe has no size in advance.
    if not data.startswith(b"\x1f\x8b"):
        return data
    with _damaged("gzip", OSError, EOFError, zlib.error), gzip.open(io.BytesIO(data)) as stream:
        # The size that a gzip file states wraps at 4 GiB. Seeking measures it, and keeps nothing.
        limits.check_unpacked_size(stream.seek(limits.MAX_UNPACKED_BYTES + 1))
        stream.seek(0)
        return stream.read()


def _parse(data: bytes, header: bool | None, expected: Collection[str]) -> Table:
    if re.match(rb"PAR1[^\t -~]", data):
        return _read_parquet(data)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _read_workbook(data, header, expected)
    text = _decoded(data)
    if _JSON_OR_MARKUP.match(text):
        raise KernelSearchError("It is JSON, HTML or XML, which are not read. Save it as CSV.")
    if _ARFF.match(text):
        return _read_arff(text)
    if _LIBSVM.match(text):
        return _read_libsvm(text)
    from kernelsearch._data.delimited import read_delimited

    return read_delimited(text, header, expected)


def _decoded(data: bytes) -> str:
    import chardet

    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
    if found["encoding"] is None:
        raise KernelSearchError(
            "It is neither text nor an Excel or Parquet file. Save the table as CSV in UTF-8."
        )
    with _damaged("text", UnicodeError):
        text = io.TextIOWrapper(io.BytesIO(data), found["encoding"]).read()
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise KernelSearchError(f"Line {line} holds a NUL byte, a sign of damage. Save it again.")
    if not (text.isascii() or found["encoding"].lower().startswith("utf")):
        words = [word for word in re.findall(r'[^\s,;|"]+', text[:100_000]) if not word.isascii()]
        warn(
            f"The file is not in UTF-8, and is read as {found['encoding']}. If text looks wrong "
            f"({examples(words)}), save the file in UTF-8."
        )
    return text


def _read_parquet(data: bytes) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with _damaged("Parquet", pa.ArrowException, OSError, ValueError):
        about = pq.read_metadata(io.BytesIO(data))
        limits.check_shape(about.num_rows, about.num_columns)
        groups = map(about.row_group, range(about.num_row_groups))
        limits.check_unpacked_size(sum(group.total_byte_size for group in groups))
        # A repeated text is stored once, and may be far larger than the file says when spelt out.
        batches, size = [], 0
        file = pq.ParquetFile(io.BytesIO(data))
        for batch in file.iter_batches(batch_size=1024):
            batches.append(batch)
            limits.check_unpacked_size(size := size + batch.nbytes)
        frame = pa.Table.from_batches(batches, file.schema_arrow).to_pandas()
    return Table.from_rows(frame.reset_index(drop=not any(frame.index.names)).rename(columns=str))


def _read_workbook(data: bytes, header: bool | None, expected: Collection[str]) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    with _damaged("Excel", CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError):
        if data.startswith(b"PK"):
            _check_archive(zipfile.ZipFile(io.BytesIO(data)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheets = [book.get_sheet_by_name(name) for name in shown or book.sheet_names]
        tables = [sheet for sheet in sheets if sheet.width > 1 and sheet.height > 1] or sheets[:1]
    if len(tables) > 1:
        warn(
            f"Of the sheets {examples(sheet.name for sheet in tables)}, only the first is read. "
            "To read another, move it to the front."
        )
    rows = [row for sheet in tables[:1] for row in sheet.to_python()]
    texts = ([_Number(c) if isinstance(c, float) else text_of(c) for c in row] for row in rows)
    table = find_table(enumerate(texts, start=1), header, expected)
    for cells in table.columns.values():
        cells[:] = [float(cell) if isinstance(cell, _Number) else cell for cell in cells]
    return table


class _Number(str):
    """The text of a cell that is stored as a number, so that its point is a decimal point."""

    def __new__(cls, value: float) -> "_Number":
        return super().__new__(cls, text_of(value))


def _check_archive(archive: zipfile.ZipFile) -> None:
    if not {"[Content_Types].xml", "content.xml"}.intersection(archive.namelist()):
        raise KernelSearchError("It is a zip archive, not a workbook. Unpack it first.")
    limits.check_unpacked_size(sum(member.file_size for member in archive.infolist()))
    for member in archive.infolist():
        # A sheet is held as a full grid, so one far-off cell would take all the memory.
        with archive.open(member) as part:
            if extent := _SHEET_EXTENT.search(part.read(4096)):
                width = sum((letter - 64) * 26**k for k, letter in enumerate(extent[1][::-1]))
                limits.check_shape(min(int(extent[2]), limits.MAX_ROWS), width)


def _read_arff(text: str) -> Table:
    import arff

    # The library knows no dates, and would cut the fraction off a value declared an integer.
    declaration = r"""(?im)^(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)"""
    text = re.sub(declaration + r"date\b.*", r"\1string", text)
    text = re.sub(declaration + r"(integer|real|numeric)\b.*", r"\1numeric", text)
    text = re.sub(r"(?im)^\s*(@attribute|@relation)\s+", r"\1 ", text)
    with _damaged("ARFF", arff.ArffException, ValueError):
        content = arff.loads(text, return_type=arff.DENSE_GEN)
        names = unique_names(name for name, _ in content["attributes"])
        rows = []
        for row in content["data"]:
            rows.append(row)
            limits.check_shape(len(rows), len(names))
    kinds = dict(zip(names, (kind for _, kind in content["attributes"]), strict=True))
    columns = {
        name: np.array(cells, dtype=float if kinds[name] == "NUMERIC" else object)
        for name, cells in zip(names, zip(*rows, strict=True), strict=False)
    }
    return Table(columns, frozenset(name for name in names if isinstance(kinds[name], list)))


def _read_libsvm(text: str) -> Table:
    lines = [kept for line in text.split("\n") if (kept := line.partition("#")[0].strip())]
    limits.check_shape(len(lines), 1)
    if huge := re.search(r"(?<!\S)(\d{9,18})\d*:", text):
        limits.check_sparse_shape(len(lines), int(huge[1]), 0)
    from sklearn.datasets import load_svmlight_file

    # The library would turn the labels into floats, and cannot do without them.
    labels = ["" if ":" in (first := line.split(None, 1)[0]) else first for line in lines]
    pairs = "\n".join(f"0 {line[len(label) :]}" for line, label in zip(lines, labels, strict=True))
    with _damaged("LIBSVM", ValueError, OverflowError):
        X = load_svmlight_file(io.BytesIO(pairs.encode()), zero_based=True)[0]
    first_index = 0 if 0 in X.indices else 1
    X = as_csr(X[:, first_index:])
    names = [f"feature_{j}" for j in range(first_index, first_index + X.shape[1])]
    columns = {"class": np.array(labels, dtype=object)} if any(labels) else {}
    return Table(columns, sparse=SparseColumns(X, names))


@contextmanager
def _damaged(kind: str, *errors: type[Exception]) -> Iterator[None]:
    try:
        yield
    except KernelSearchError:
        raise
    except errors as error:
        raise KernelSearchError(
            f"It is not a valid {kind} file ({str(error).strip('. ')}). Mend it, or save it again."
        ) from error
