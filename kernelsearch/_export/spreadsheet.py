"""CSV in which a user's text cannot become a spreadsheet's formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from kernelsearch._data.cells import examples
from kernelsearch._errors import warn

# Labels such as "+" and "-1" compute nothing, and stay as they are.
_FORMULA = re.compile(r"(?![+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\Z)\s*[=+\-@].*\w.*", re.DOTALL)
_MOST_REMEMBERED = 100

Rows = Iterable[Sequence[Any]]


def as_csv(header: Sequence[str], rows: Rows) -> str:
    return "".join(csv_blocks(header, [rows]))


def csv_blocks(header: Sequence[str], blocks: Iterable[Rows]) -> Iterator[str]:
    """Yield the text of the header, and then that of each block of rows."""
    guarded: list[str] = []

    def as_text(cell: Any) -> Any:
        if not (isinstance(cell, str) and _FORMULA.fullmatch(cell)):
            return cell
        if len(guarded) < _MOST_REMEMBERED:
            guarded.append(cell)
        return f"'{cell}"

    for rows in chain([[header]], blocks):
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(map(as_text, row) for row in rows)
        yield text.getvalue()
    if guarded:
        warn(f"A spreadsheet would run {examples(guarded)}, so the CSV has a ' in front.")
