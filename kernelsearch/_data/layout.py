"""Finding the table in rows of text: titles above it, its header, a total below it."""

from collections import Counter
from collections.abc import Collection, Iterable
from itertools import zip_longest

import numpy as np

from kernelsearch._data.cells import GAPS, examples, number_of
from kernelsearch._data.limits import check_shape
from kernelsearch._data.table import TARGET_NAMES, Table, name_key, unique_names
from kernelsearch._errors import KernelSearchError, warn

Row = list[str]

ROW_NAMES = "row_name"
_TOP_ROWS = 30
_TOTALS = {"total", "totals", "grand total", "sum", "average", "mean"}


def find_table(
    numbered_rows: Iterable[tuple[int, Row]], header: bool | None, expected: Collection[str]
) -> Table:
    """Return the table in rows that come with their line numbers.

    A row that has ``expected`` name keys is the header. Otherwise ``header`` says whether there
    is one, and None asks for a guess.
    """
    lines, rows = [], []
    for line, row in numbered_rows:
        if "".join(row).strip():
            lines.append(line)
            rows.append(row)
            check_shape(len(rows) - 1, len(row))  # One of them may be the header.
    if not rows:
        raise KernelSearchError("It is empty.")
    width = Counter(len(row) for row in reversed(rows)).most_common(1)[0][0]
    names, start = _find_header(rows, width, header, expected)
    body = rows[start:]
    if not body:
        raise KernelSearchError("It has no rows of data below its header.")
    if names and len(names) == width - 1 and _has_row_names(body, width):
        names = ["", *names]
    needed = max(min(width, len(names)), _extent(names)) if names else width
    allowed = len(names) if names else width
    for line, row in zip(lines[start:], body, strict=True):
        if len(row) < needed or "".join(row[allowed:]).strip():
            raise KernelSearchError(
                f"Line {line} has {len(row)} fields, but the table has {needed}: {examples(row)}. "
                "Mend or remove the line; a value that holds the separator needs quotes."
            )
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


def _find_header(
    rows: list[Row], width: int, header: bool | None, expected: Collection[str]
) -> tuple[Row | None, int]:
    """Return the header, if there is one, and the index of the first row of data."""
    top = rows[:_TOP_ROWS]
    sample = rows[1:100] + rows[100 :: max(1, len(rows) * width // 50_000)]
    profiles = [
        Counter(cell for cell in map(str.strip, cells) if cell.lower() not in GAPS)
        for cells in zip(*(row for row in sample if len(row) == width), strict=True)
    ]
    numeric = [_mostly_numbers(profile) for profile in profiles]
    used = sum(map(bool, profiles)) or width

    def is_title(row: Row) -> bool:
        filled = _filled(row)
        if len(row) != width and filled[0].startswith("#"):
            return True
        if len(row) == width and _votes(row, profiles, numeric, row is not rows[0])[1]:
            return False
        has_numbers = any(number_of(cell) is not None for cell in filled)
        return 2 * len(filled) <= used and not (has_numbers and len(row) == width)

    hits = [len({name_key(cell) for cell in row}.intersection(expected)) for row in top]
    if 2 * max(hits) >= max(len(expected) - 1, 1):
        at = hits.index(max(hits))
    else:
        at = next((i for i, row in enumerate(top) if not is_title(row)), 0)
        if header is None:
            header = len(rows) > at + 1 and _is_header(rows[at], profiles, numeric, at > 0)
        if not header:
            return None, at
    start = at + 1
    # More rows of words may follow, where the data has numbers: the true header, or units.
    while start < len(top) - 1 and _is_wordy(rows[start], profiles, numeric):
        if not any(hits) and len(_filled(rows[start])) > len(_filled(rows[at])):
            at = start
        else:
            warn(f"The row below the header is left out, as units: {examples(rows[start])}.")
        start += 1
    return [rows[at][0].removeprefix("# "), *rows[at][1:]], start


def _votes(
    row: Row, profiles: list[Counter[str]], numeric: list[bool], in_sample: bool
) -> tuple[int, int]:
    """Count the cells that are foreign to their column, and those that recur in it."""
    foreign = recurring = 0
    for cell, profile, is_numeric in zip(map(str.strip, row), profiles, numeric, strict=False):
        if cell.lower() in GAPS:
            continue
        if profile[cell] > in_sample:
            recurring += 1
        elif number_of(cell) is None:
            foreign += is_numeric or 3 * len(profile) <= profile.total()
    return foreign, recurring


def _is_header(
    row: Row, profiles: list[Counter[str]], numeric: list[bool], in_sample: bool
) -> bool:
    foreign, recurring = _votes(row, profiles, numeric, in_sample)
    filled = _filled(row)
    numbers = sum(number_of(cell) is not None for cell in filled)
    if foreign and any(cell.lower() in TARGET_NAMES for cell in filled):
        return True
    if not numbers:
        return foreign >= recurring
    # pandas numbers the columns of a frame that has no names.
    counts_up = len(filled) > 3 and filled == [str(j) for j in range(len(filled))]
    if not counts_up and foreign <= recurring:
        return False
    if 2 * numbers >= len(filled):
        warn(
            f"The first row is read as the header, though it holds numbers: {examples(filled)}. "
            "If it is data, pass --no-header."
        )
    return True


def _is_wordy(row: Row, profiles: list[Counter[str]], numeric: list[bool]) -> bool:
    cells = [cell for cell, is_numeric in zip(row, numeric, strict=False) if is_numeric]
    has_words = any(cell.strip().lower() not in GAPS for cell in cells)
    has_numbers = any(number_of(cell) is not None for cell in _filled(row))
    plenty = any(profile.total() > 10 for profile in profiles)
    return plenty and has_words and not has_numbers and not _votes(row, profiles, numeric, True)[1]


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
    common = profile.most_common(50)
    numbers = sum(count for cell, count in common if number_of(cell) is not None)
    return numbers > 0 and 2 * numbers >= sum(count for _, count in common)


def _filled(row: Row) -> Row:
    return [cell for cell in map(str.strip, row) if cell]


def _extent(row: Row) -> int:
    return max((j + 1 for j, cell in enumerate(row) if cell.strip()), default=0)
