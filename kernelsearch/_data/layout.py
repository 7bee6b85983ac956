"""Finding the table in rows of text: titles above it, its header, a total below it."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import takewhile, zip_longest
from typing import Self

import numpy as np

from kernelsearch._data.cells import GAPS, examples, number_of
from kernelsearch._data.limits import MAX_ROWS, check_shape
from kernelsearch._data.table import TARGET_NAMES, Table, name_key, unique_names
from kernelsearch._errors import KernelSearchError, warn

Row = list[str]

ROW_NAMES = "row_name"
_TOP_ROWS = 30
_TOTALS = {"total", "totals", "grand total", "sum", "average", "mean"}


@dataclass(frozen=True)
class Place:
    """What is known of where a file's table is."""

    header: bool | None = None
    sheet: str | None = None
    header_row: int | None = None
    transpose: bool = False
    expected: Collection[str] = ()


def find_table(
    numbered_rows: Iterable[tuple[int, Row]], header: bool | None, expected: Collection[str]
) -> Table:
    """Return the table in rows that come with their line numbers.

    A row that has ``expected`` name keys is the header. Otherwise ``header`` says whether there
    is one, and None asks for a guess.
    """
    lines, rows = [], []
    empty: list[int] = []
    for line, row in numbered_rows:
        if "".join(row).strip():
            lines.append(line)
            rows.append(row)
            check_shape(len(rows) - 1, len(row))  # One of them may be the header.
        elif expected and rows and len(empty) < MAX_ROWS:
            empty.append(line)
    if not rows:
        raise KernelSearchError("It is empty.")
    width = Counter(len(row) for row in reversed(rows)).most_common(1)[0][0]
    names, start = _find_header(rows, width, header, expected)
    # Files that were joined end to end repeat their header.
    numbered = [pair for pair in zip(lines[start:], rows[start:], strict=True) if pair[1] != names]
    body = [row for _, row in numbered]
    if not body:
        raise KernelSearchError("It has no rows of data below its header.")
    if names and len(names) == width - 1 and _has_row_names(body, width):
        names = ["", *names]
    needed = max(min(width, len(names)), _extent(names)) if names else width
    allowed = len(names) if names else width
    for line, row in numbered:
        if len(row) < needed or "".join(row[allowed:]).strip():
            raise KernelSearchError(
                f"Line {line} has {len(row)} fields, but the table has {needed}: {examples(row)}. "
                "Mend or remove the line; a value that holds the separator needs quotes."
            )
    if skipped := [str(line) for line in empty if lines[start] < line < lines[-1]]:
        warn(f"Empty lines get no prediction, so later rows move up: {examples(skipped)}.")
    if _is_total(body):
        warn(f"Line {lines[-1]} is left out, as a summary of the rows above it.")
        body.pop()
    columns = [np.array(cells, dtype=object) for cells in zip_longest(*body, fillvalue="")]
    if names is None:
        names = unique_names([""] * len(columns))
        return Table(dict(zip(names, columns, strict=True)), headerless=True)
    names = (names + [""] * len(columns))[: len(columns)]
    kept = [(n, c) for n, c in zip(names, columns, strict=True) if (n + "".join(c)).strip()]
    names = unique_names([kept[0][0].strip() or ROW_NAMES, *(name for name, _ in kept[1:])])
    return Table({name: cells for name, (_, cells) in zip(names, kept, strict=True)})


@dataclass(frozen=True)
class _Profile:
    """How often each value occurs in each column of a sample of the rows."""

    counts: list[Counter[str]]
    numeric: list[bool]

    @classmethod
    def of(cls, rows: list[Row], width: int) -> Self:
        sample = rows[:100] + rows[100 :: max(1, len(rows) * width // 50_000)]
        if any(map(_numbers, sample)):  # A repeated header must not look like common values.
            sample = [list(row) for row in dict.fromkeys(map(tuple, sample))]
        counts = [
            Counter(cell for cell in map(str.strip, cells) if cell.lower() not in GAPS)
            for cells in zip(*(row for row in sample if len(row) == width), strict=True)
        ]
        return cls(counts, [_mostly_numbers(column) for column in counts])

    def votes(self, row: Row) -> tuple[int, int]:
        """Count the words that are foreign to their column, and the cells that recur in it."""
        foreign = recurring = 0
        for cell, counts, numeric in zip(row, self.counts, self.numeric, strict=False):
            if counts[cell.strip()] > 1:
                recurring += 1
            elif _is_word(cell):
                foreign += numeric or 3 * len(counts) <= counts.total()
        return foreign, recurring

    def is_wordy(self, row: Row) -> bool:
        """Tell whether a row has no numbers, but words where the data has numbers."""
        words = any(_is_word(c) for c, numeric in zip(row, self.numeric, strict=False) if numeric)
        return words and not _numbers(row) and not self.votes(row)[1]

    def may_precede_header(self, row: Row) -> bool:
        is_partial = len(_filled(row)) < len(self.counts) and not self.votes(row)[1]
        return len(row) != len(self.counts) or is_partial or self.is_wordy(row)

    def is_title(self, row: Row) -> bool:
        filled = _filled(row)
        fits = len(row) == len(self.counts)
        if fits and (_numbers(row) or self.votes(row)[1]):
            return False
        is_comment = filled[0].startswith("#") and not fits
        return is_comment or 2 * len(filled) <= sum(map(bool, self.counts))

    def is_header(self, row: Row) -> bool:
        foreign, recurring = self.votes(row)
        filled = _filled(row)
        if foreign and any(cell.lower() in TARGET_NAMES for cell in filled):
            return True
        if not _numbers(row):
            return foreign >= recurring
        # pandas numbers the columns that have no names.
        numbered = filled[:-1] if foreign else filled
        counts_up = len(filled) > 2 and numbered == [str(j) for j in range(len(numbered))]
        if not counts_up and foreign <= recurring:
            return False
        if 2 * _numbers(row) >= len(filled):
            warn(
                f"The first row is read as the header, though it holds numbers: "
                f"{examples(filled)}. If it is data, pass --no-header."
            )
        return True


def _find_header(
    rows: list[Row], width: int, header: bool | None, expected: Collection[str]
) -> tuple[Row | None, int]:
    """Return the header, if there is one, and the index of the first row of data."""
    top, profile = rows[:_TOP_ROWS], _Profile.of(rows, width)
    hits = [len({name_key(cell) for cell in row}.intersection(expected)) for row in top]
    # Titles and units are words as well, but the header is the fullest such row, and the last.
    candidates = [
        (len(_filled(row)), index)
        for index, row in enumerate(takewhile(profile.may_precede_header, top))
        if len(row) == width and profile.is_wordy(row) and not profile.is_title(row)
    ]
    at = next((index for index, row in enumerate(top) if not profile.is_title(row)), 0)
    if 2 * max(hits) >= max(len(expected) - 1, 1):
        at = hits.index(max(hits))
    elif header is False or len(rows) == at + 1:
        return None, at
    elif candidates:
        at = max(candidates)[1]
    elif not (header or profile.is_header(rows[at])):
        return None, at
    names = [rows[at][0].removeprefix("# "), *rows[at][1:]]
    if len(rows) > at + 5 and profile.is_wordy(rows[at + 1]):
        warn(f"The row below the header is left out, as units: {examples(_filled(rows[at + 1]))}.")
        return names, at + 2
    return names, at + 1


def _has_row_names(body: list[Row], width: int) -> bool:
    """R writes a name before each row, and no field above them in the header."""
    distinct = len({row[0] for row in body}) == len(body)
    return distinct and any(_extent(row) == width for row in body)


def _is_total(body: list[Row]) -> bool:
    first, *rest = _filled(body[-1])
    return (
        len(body) > 5
        and first.lower().rstrip(":") in _TOTALS
        and all(number_of(cell) is not None for cell in rest)
        and not any(first in row for row in body[:-1])
    )


def _mostly_numbers(profile: Counter[str]) -> bool:
    common = profile.most_common(20)
    numbers = sum(count for cell, count in common if number_of(cell) is not None)
    return numbers > 0 and 2 * numbers >= sum(count for _, count in common)


def _is_word(cell: str) -> bool:
    return cell.strip().lower() not in GAPS and number_of(cell.strip()) is None


def _numbers(row: Row) -> int:
    return sum(number_of(cell) is not None for cell in _filled(row))


def _filled(row: Row) -> Row:
    return [cell for cell in map(str.strip, row) if cell]


def _extent(row: Row) -> int:
    return max((j + 1 for j, cell in enumerate(row) if cell.strip()), default=0)
