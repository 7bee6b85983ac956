"""Text whose fields are set off by commas, semicolons, tabs, bars or spaces."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from kernelsearch._data import limits
from kernelsearch._data.cells import number_of
from kernelsearch._data.layout import NumberedRows, Place, find_table
from kernelsearch._data.table import Table
from kernelsearch._errors import KernelSearchError

_MARKS = "\t;|,"
_NO_SEPARATOR = "\x1f"
_QUOTED = re.compile(r"""(?<![^\s;|,])(?:(?:"[^"]*+")++|(?:'[^'\n]*+')++)(?![^\s;|,])""")


def read_delimited(text: str, place: Place) -> Table:
    first = place.header_row or (2 if re.match("sep=.\n", text) else 1)  # A hint for Excel.
    sample = "".join(islice(filter(str.strip, _lines(text, first)), 100))
    lines = _QUOTED.sub("_", sample).rstrip("\n").split("\n")
    is_one_column = place.is_for_model and place.hits(lines[:1])
    separator = _NO_SEPARATOR if is_one_column else _separator(lines)
    # Counting is many times as quick as splitting, and takes no memory.
    gaps = min(sum(1 for _ in re.finditer(rf"\S[{separator}]", line)) for line in lines[-5:])
    height = sum(1 for _ in islice(re.finditer(r"[^\s,;|].*", text), first + limits.MAX_ROWS + 1))
    limits.check_shape(height - first, gaps, "columns or more")
    rows = _split(text, first, separator, sample)
    table = find_table(rows, place, is_spaced=separator == " ")
    return replace(table, decimal="." if separator == "," else ",")


def _separator(lines: list[str]) -> str:
    """Return the mark that splits the most lines alike, and of equals, into the plainest cells."""
    lines = [line for line in lines if not line.startswith("# ")] or lines
    tail = lines[-20:]

    def merit(mark: str) -> tuple[int, float]:
        cells = [cell for line in tail for cell in line[:2000].split(mark)]
        plain = [set(_MARKS).isdisjoint(cell) or number_of(cell) is not None for cell in cells]
        alike = Counter(line.count(mark) for line in lines if mark in line)
        return max(alike.values()), sum(plain) / len(plain)

    common = [mark for mark in _MARKS if 2 * sum(mark in line for line in tail) >= len(tail)]
    mark = max(common, key=merit, default=" ")
    words = [line.split() for line in tail]
    if len(set(map(len, words))) > 1 or len(words[0]) < 3:
        return mark
    # Spaces still separate beside decimal commas, and beside tabs that only pad.
    commas = (word for line in words for word in line if "," in word)
    is_decimal = mark == "," and all(re.fullmatch(r"[+-]?\d+,\d+", word) for word in commas)
    is_ragged = len({line.count("\t") for line in tail} - {0}) > 1
    is_padding = mark == "\t" and (is_ragged or all(re.search(r"\d  +\d", line) for line in tail))
    return " " if is_decimal or is_padding else mark


def _lines(text: str, first: int) -> Iterator[str]:
    return (line[0] for line in islice(re.finditer(r".*\n|.+", text), first - 1, None))


def _split(text: str, first: int, separator: str, sample: str) -> NumberedRows:
    field = rf"(?<![^{separator}\n]) *(?:{{0}}[^{{0}}\n]*+{{0}})++ *(?![^{separator}\n])"
    quote = max("\"'", key=lambda mark: len(re.findall(field.format(mark), sample)))
    lines = _lines(text, first)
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
        escapechar="\\" if re.search(rf"\\{quote}(?![{separator}\n])", sample) else None,
        skipinitialspace=True,
        strict=True,
    )
    line = first
    try:
        for row in reader:
            yield line, row
            line = first + reader.line_num
    except csv.Error as error:
        raise KernelSearchError(
            f"Line {line} has a stray quote, or a huge value ({error}). Mend the line; a value "
            "that holds a quote needs quotes around it, and its own quotes doubled."
        ) from error
