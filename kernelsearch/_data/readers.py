"""A file as a table. The content decides the format, not the file's name."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from kernelsearch._data import limits
from kernelsearch._data.arff import read_arff
from kernelsearch._data.cells import examples, text_of
from kernelsearch._data.delimited import read_delimited
from kernelsearch._data.layout import Place, find_table
from kernelsearch._data.table import SparseColumns, Table, as_csr
from kernelsearch._errors import KernelSearchError, unknown_name, warn

# Each reader imports its library itself, so that a search pays only for the one that it uses.

# What spreadsheets write. Offered every encoding, the detector takes a lone ° for Chinese.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp932", "cp949", "gb18030"),
)
_JSON_OR_MARKUP = re.compile(r'\s*(\[\s*[\[{]|\{\s*"|<(\?xml|!doctype|html|table))', re.IGNORECASE)
_ARFF = re.compile(r"(?:\s|[%#].*\n)*+@(relation\b|attribute\s)", re.IGNORECASE)
_LIBSVM = re.compile(
    r"(?:\s|#.*\n|[+-]?\d+ *\n)*+"  # Comments, and rows whose features are all zero.
    r"(?:[^\s:,;]+[ \t]+)?(?:(?:[1-9]\d*|0|qid):[-+.\deE?]+[ \t]*)++(?:[\n#]|\Z)"
)
_PRECOMPUTED = "It holds a precomputed kernel, and no features. Pass a file of the features."
_STATISTICS = {
    rb"<stata_dta>|[h-s][\x01\x02]\x01\x00": "read_dta",
    rb"\$FL[23]@": "read_sav",
    rb"\x00{12}\xc2\xea\x81": "read_sas7bdat",
    rb"HEADER RECORD\*{7}LIB": "read_xport",
}
# A kind of space that no workbook holds. It marks a stored number, whose point is a decimal point.
_STORED_NUMBER = "\x1f"
_SHEET_EXTENT = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')


def read_file(path: Path, place: Place) -> Table:
    """Return the table in a file, or in a folder of Parquet files."""
    try:
        table = _read_parquet(path) if path.is_dir() else _parse(_unpacked(path), place)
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


def _parse(data: bytes, place: Place) -> Table:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _read_workbook(data, place)
    if re.match(rb"PAR1[^\t -~]", data):
        return _read_parquet(data)
    for signature, reader in _STATISTICS.items():
        if re.match(signature, data):
            return _read_statistics(data, reader)
    text = _decoded(data)
    del data  # It may be large.
    if _JSON_OR_MARKUP.match(text):
        raise KernelSearchError("It is JSON, HTML or XML, which are not read. Save it as CSV.")
    if _ARFF.match(text):
        return read_arff(text)
    return _read_libsvm(text) if _LIBSVM.match(text) else read_delimited(text, place)


def _decoded(data: bytes) -> str:
    import chardet

    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
    if found["encoding"] is None:
        raise KernelSearchError("It is neither text nor a known format. Save it as CSV in UTF-8.")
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


def _read_parquet(source: Path | bytes) -> Table:
    import pyarrow.dataset as ds

    with _damaged("Parquet", pa.ArrowException, OSError, ValueError):
        if isinstance(source, Path):
            parts = ds.dataset(source, partitioning="hive")
        else:
            part = ds.ParquetFileFormat().make_fragment(pa.BufferReader(source))
            parts = ds.FileSystemDataset([part], part.physical_schema, part.format)
        limits.check_shape(parts.count_rows(), len(parts.schema))
        groups = (group for part in parts.get_fragments() for group in part.row_groups)
        limits.check_unpacked_size(sum(group.total_byte_size for group in groups))
        # A repeated text is stored once, and may be far larger than the file says when spelt out.
        batches, size = [], 0
        for batch in parts.to_batches(batch_size=1024, batch_readahead=0, use_threads=False):
            batches.append(batch)
            limits.check_unpacked_size(size := size + batch.nbytes)
        frame = pa.Table.from_batches(batches, parts.schema).to_pandas()
    return Table.from_rows(frame.reset_index(drop=not any(frame.index.names)).rename(columns=str))


def _read_statistics(data: bytes, reader: str) -> Table:
    import pyreadstat

    read = getattr(pyreadstat, reader)
    with _damaged("Stata, SPSS or SAS", pyreadstat.ReadstatError, pyreadstat.PyreadstatError):
        about = read(io.BytesIO(data), metadataonly=True)[1]
        limits.check_shape(about.number_rows or 0, about.number_columns)
        frame, about = read(io.BytesIO(data))
    for name, labels in about.variable_value_labels.items():
        if frame[name].dropna().isin(labels).all():  # A scale may have labels only at its ends.
            frame[name] = frame[name].map(labels)
    return Table.from_rows(frame)


def _read_workbook(data: bytes, place: Place) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    with _damaged("Excel", CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError):
        if data.startswith(b"PK"):
            _check_archive(zipfile.ZipFile(io.BytesIO(data)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if place.sheet not in (None, *book.sheet_names):
            raise unknown_name("sheet", place.sheet, book.sheet_names)
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        names = [place.sheet] if place.sheet else shown or book.sheet_names
        sheets = [book.get_sheet_by_name(name) for name in names]
    sheets = [sheet for sheet in sheets if sheet.width > 1 and sheet.height > 1] or sheets[:1]
    hits = [_hits(s.to_python(nrows=None if place.transpose else 30), place) for s in sheets]
    sheet, *rivals = (s for s, count in zip(sheets, hits, strict=True) if count == max(hits))
    if rivals:
        others = examples(rival.name for rival in rivals)
        warn(f"Only the sheet {sheet.name!r} is read. For another ({others}), pass --sheet.")
    rows = (
        (line, [_STORED_NUMBER + text_of(c) if isinstance(c, float) else text_of(c) for c in row])
        for line, row in enumerate(sheet.to_python(), start=1 + (sheet.start or [0])[0])
        if line >= (place.header_row or 1)
    )
    table = find_table(rows, place)
    for name, cells in table.columns.items():
        typed = [float(cell[1:]) if cell.startswith(_STORED_NUMBER) else cell for cell in cells]
        table.columns[name] = np.array(typed, dtype=object)
    return table


def _hits(rows: list[list[Any]], place: Place) -> tuple[int, int]:
    """Count the wanted names in a sheet's wordiest row, and in all: a legend lists them too."""
    words = [[cell for cell in row if cell and isinstance(cell, str)] for row in rows]
    return place.hits(max(words, key=len, default=[])), place.hits([*chain(*words)])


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


def _read_libsvm(text: str) -> Table:
    lines = [kept for line in text.split("\n") if (kept := line.partition("#")[0].strip())]
    limits.check_shape(len(lines), 1)
    if huge := re.search(r"(?<!\S)(\d{9,18})\d*:", text):
        limits.check_sparse_shape(len(lines), int(huge[1]), 0)
    if lines[0].split()[1:2] == ["0:?"]:
        raise KernelSearchError(_PRECOMPUTED)
    from sklearn.datasets import load_svmlight_file

    # The library would turn the labels into floats, and cannot do without them.
    labels = ["" if ":" in (first := line.split(None, 1)[0]) else first for line in lines]
    pairs = "\n".join(f"0 {line[len(label) :]}" for line, label in zip(lines, labels, strict=True))
    with _damaged("LIBSVM", ValueError, OverflowError):
        X = load_svmlight_file(io.BytesIO(pairs.encode()), zero_based=True)[0]
    # In a precomputed kernel, index 0 holds the index of the row's own column.
    own = X[:20, [0]].toarray()[:, 0]
    if len(set(own)) > 2 and np.isin(own, np.arange(1, X.shape[1])).all():
        gram = X[:20, own.astype(int)].toarray()
        if gram.any() and np.allclose(gram, gram.T, rtol=1e-3):
            raise KernelSearchError(_PRECOMPUTED)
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
