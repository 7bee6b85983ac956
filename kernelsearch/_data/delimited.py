"""Text whose fields are set off by commas, semicolons, tabs, bars or spaces."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice

import clevercsv

from kernelsearch._data import limits
from kernelsearch._data.layout import Row, find_table
from kernelsearch._data.table import Table, name_key
from kernelsearch._errors import KernelSearchError

_SAMPLE_CHARACTERS = 20_000
_NO_SEPARATOR = "\x1f"


def read_delimited(text: str, header: bool | None, expected: Collection[str]) -> Table:
    text = re.sub(r"\Asep=.\n", "\n", text)  # A hint for Excel.
    _check_size(text)
    separator, quote, escape = _dialect(text, expected)
    table = find_table(_split(text, separator, quote, escape), header, expected)
    return replace(table, decimal="." if separator == "," else ",")


def _check_size(text: str) -> None:
    """Count lines and separators first: split into cells, a text takes ten times the memory."""
    filled_lines = re.finditer(r"[^\s,;|].*", text)
    if lines := sum(1 for _ in islice(filled_lines, limits.MAX_ROWS + 2)):
        # Empty rows may hold separators as well.
        width = max(map(text.count, "\t;|,")) // (text.count("\n") + 1) + 1
        limits.check_shape(lines - 1, width, "columns or more")


def _dialect(text: str, expected: Collection[str]) -> tuple[str, str, str | None]:
    """Return the separator, the quote character and the escape character."""
    end = text.find("\n", text.find("\n") + _SAMPLE_CHARACTERS)
    lines = [line for line in (text[:end] if end > 0 else text).split("\n") if line.strip()]
    if not lines or name_key(lines[0]) in expected:
        return _NO_SEPARATOR, '"', None
    sample = "\n".join(lines)
    marks = _possible_separators(re.sub(r'"[^"]*"', "_", sample).split("\n"))
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=marks)
    if dialect is None or dialect.delimiter not in marks:
        return marks[0], '"', None
    escape = "\\" if dialect.escapechar == "\\" and '\\"' in sample else None
    return dialect.delimiter, "'" if dialect.quotechar == "'" else '"', escape


def _possible_separators(lines: list[str]) -> list[str]:
    """Return the marks that are on most lines, and split the most lines alike.

    Left to choose freely, the sniffer takes a mark that abounds in values, and the header for
    a title.
    """
    lines = [line for line in lines if not line.startswith("# ")] or lines
    tail = lines[-20:]
    alike = {
        mark: max(Counter(line.count(mark) for line in lines if mark in line).values())
        for mark in "\t;|,"
        if 2 * sum(mark in line for line in tail) >= len(tail)
    }
    marks = [mark for mark, count in alike.items() if count == max(alike.values())]
    words = [line.split() for line in tail]
    if len(set(map(len, words))) == 1 and len(words[0]) > 2:
        # Spaces still separate beside decimal commas, and beside tabs that only pad.
        commas = (word for line in words for word in line if "," in word)
        if marks == [","] and all(re.fullmatch(r"[+-]?\d+,\d+", word) for word in commas):
            return [" "]
        ragged = len({line.count("\t") for line in tail}) > 1
        if marks == ["\t"] and (ragged or all(re.search(r"\d  +\d", line) for line in tail)):
            return [" "]
    return marks or [" "]


def _split(text: str, separator: str, quote: str, escape: str | None) -> Iterator[tuple[int, Row]]:
    lines = (line[0] for line in re.finditer(r".*\n|.+", text))
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    elif f"{quote} " in text:
        padding = re.compile(rf"(?<=[^{quote}]{quote}) +(?=[{separator}]|$)")
        lines = (padding.sub("", line) for line in lines)
    # Unless it is strict, the reader lets one stray quote swallow the rest of the file.
    reader = csv.reader(
        lines,
        delimiter=separator,
        quotechar=quote,
        escapechar=escape,
        skipinitialspace=True,
        strict=True,
    )
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise KernelSearchError(
            f"Line {line} has a stray quote, or a huge value ({error}). Mend the line; a value "
            "that holds a quote needs quotes around it, and its own quotes doubled."
        ) from error
