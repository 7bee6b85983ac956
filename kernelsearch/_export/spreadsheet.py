"""CSV in which a user's text cannot become a spreadsheet's formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

from kernelsearch._data.cells import examples
from kernelsearch._errors import warn

# Labels such as "+" and "-1" compute nothing, and stay as they are.
_FORMULA = re.compile(r"(?![+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\Z)\s*[=+\-@].*\w.*", re.DOTALL)


def as_csv(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    guarded: list[str] = []

    def as_text(cell: Any) -> Any:
        if not (isinstance(cell, str) and _FORMULA.fullmatch(cell)):
            return cell
        guarded.append(cell)
        return f"'{cell}"

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(as_text, row) for row in (header, *rows))
    if guarded:
        warn(f"A spreadsheet would run {examples(guarded)}, so the CSV has a ' in front.")
    return text.getvalue()
