"""Text whose fields are set off by commas, semicolons, tabs, bars or spaces."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import replace

import clevercsv

from kernelsearch._data.cells import decimal_mark, examples
from kernelsearch._data.layout import Row, find_table
from kernelsearch._data.table import Table, name_key
from kernelsearch._errors import KernelSearchError, warn

_SAMPLE_CHARACTERS = 20_000
_NO_SEPARATOR = "\x1f"
_EITHER_MARK = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def read_delimited(text: str, header: bool | None, expected: Collection[str]) -> Table:
    text = re.sub(r"\Asep=.\n", "\n", text)  # A hint for Excel.
    separator, quote = _dialect(text, expected)
    table = find_table(_split(text, separator, quote), header, expected)
    step = len(table) * len(table.columns) // 20_000 + 1
    sample = [cell.strip() for cells in table.columns.values() for cell in cells[::step]]
    decimal = decimal_mark(sample)
    if decimal is None and (unclear := list(filter(_EITHER_MARK.fullmatch, sample))):
        decimal = "." if separator == "," else ","
        warn(
            f"The comma in {examples(unclear)} is read as a "
            f"{'decimal' if decimal == ',' else 'thousands'} mark. If that is wrong, save the "
            "numbers with a decimal point and no thousands mark."
        )
    return replace(table, decimal=decimal or ".")


def _dialect(text: str, expected: Collection[str]) -> tuple[str, str]:
    """Return the separator and the quote character."""
    end = text.find("\n", text.find("\n") + _SAMPLE_CHARACTERS)
    sample = text[:end] if end > 0 else text
    lines = [line for line in sample.split("\n") if line.strip()]
    if lines and name_key(lines[0]) in expected:
        return _NO_SEPARATOR, '"'
    # Spaces abound inside values, so they separate only where nothing else can.
    records = re.sub(r'"[^"]*"', '""', "\n".join(lines)).split("\n")[-20:]
    marks = [m for m in "\t;|," if 2 * sum(m in record for record in records) >= len(records)]
    if marks == ["\t"] and len({line.rstrip().count("\t") for line in lines}) > 1:
        padded = len({len(line.split()) for line in lines}) == 1
        marks = [] if padded else marks
    marks = marks or [" "]
    dialect = clevercsv.Sniffer().sniff("\n".join(lines), delimiters=marks)
    if dialect is None or dialect.delimiter not in marks:
        return marks[0], '"'
    return dialect.delimiter, "'" if dialect.quotechar == "'" else '"'


def _split(text: str, separator: str, quote: str) -> Iterator[tuple[int, Row]]:
    lines: Iterator[str] = io.StringIO(text)
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    elif f"{quote} " in text:
        padding = re.compile(rf"(?<=[^{quote}]{quote}) +(?=[{separator}]|$)")
        lines = (padding.sub("", line) for line in lines)
    # Unless it is strict, the reader lets one stray quote swallow the rest of the file.
    reader = csv.reader(
        lines, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=True
    )
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise KernelSearchError(
            f"Line {line} has a quote that is not closed, or a huge value ({error}). Mend the line."
        ) from error
