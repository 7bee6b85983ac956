"""Finding the table in rows of text: titles above its header, notes below it, a total last."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice, takewhile

from kernelsearch._data.cells import GAPS, Cells, examples, number_of
from kernelsearch._data.limits import MAX_ROWS
from kernelsearch._data.table import ROW_NAMES, TARGET_NAMES, Table, columns_of, name_key
from kernelsearch._errors import KernelSearchError, warn

Row = list[str]
NumberedRows = Iterator[tuple[int, Row]]

_TOP_ROWS = 30
_SAMPLE_CELLS = 50_000
_TOTALS = {"total", "totals", "grand total", "sum", "average", "mean"}


@dataclass(frozen=True)
class Place:
    """Where a table is. ``names`` are the keys of the columns that the user or a model needs."""

    header: bool | None = None
    sheet: str | None = None
    header_row: int | None = None
    transpose: bool = False
    names: Collection[str] = ()
    is_for_model: bool = False

    def __post_init__(self) -> None:
        if self.header_row is not None and self.header_row < 1:
            raise KernelSearchError(f"--header-row counts from 1, not from {self.header_row}.")

    def hits(self, row: Row) -> int:
        return len(set(map(name_key, row)).intersection(self.names)) if self.names else 0


def find_table(numbered: NumberedRows, place: Place, *, is_spaced: bool = False) -> Table:
    """Return the table in rows that come with their line numbers, from ``header_row`` on."""
    sample = _sample(numbered)
    filled = [i for i, (_, row) in enumerate(sample) if any(map(str.strip, row))]
    if not (rows := [sample[i][1] for i in filled]):
        raise KernelSearchError(f"It is empty from line {place.header_row or 1} on.")
    profile = _Profile(rows)
    # Notes lie right below their header. Split at spaces, a title may look like one.
    blocks = filled if is_spaced else [position - i for i, position in enumerate(filled)]
    at, has_header = _find_header(rows, blocks, profile, place)
    names = [rows[at][0].removeprefix("# "), *rows[at][1:]] if has_header else []
    start = at + has_header
    if has_header and not place.transpose and (notes := profile.notes(rows[start:_TOP_ROWS])):
        warn(f"Left out below the header, as units or notes: {examples(_filled(chain(*notes)))}.")
        start += len(notes)
    if has_header and all(row == rows[at] for row in rows[start:]):
        raise KernelSearchError("It has no rows of data below its header.")
    # R writes a name before each row, and no field above them in the header.
    is_short = len(names) == profile.width - 1 > 0 and profile.width in map(_extent, rows[start:])
    header = rows[at] if has_header else None  # Files that were joined end to end repeat it.
    body = (pair for pair in chain(sample[filled[start] :], numbered) if pair[1] != header)
    names = ["", *names] if is_short else names
    columns = columns_of(_even_rows(body, names, profile.width, place))
    if place.transpose:
        turned = ([*names[j : j + 1], *cells.tolist()] for j, cells in enumerate(columns))
        return find_table(enumerate(turned, 1), replace(place, transpose=False, header_row=None))
    if is_short and len(columns[0].unique()) < len(columns[0]):
        warn(f"The header is one name short. The first column is read as unnamed: {ROW_NAMES!r}.")
    table = Table.from_columns(names, _without_total(columns))
    # Orange flags the target in the last row of notes.
    flags = zip(names, rows[start - 1] if start > at + 1 else [], strict=False)
    outcomes = frozenset(name.strip() for name, flag in flags if flag == "class")
    return replace(table, outcomes=outcomes, margin=[row[0] for row in rows[:start]])


def _sample(numbered: NumberedRows) -> list[tuple[int, Row]]:
    """Take enough of the first rows to judge the table by."""
    sample = list(islice(numbered, 100))
    width = max((len(row) for _, row in sample), default=0) + 1
    return [*sample, *islice(numbered, _SAMPLE_CELLS // width)]


class _Profile:
    """What the data looks like: its width, and how often each value occurs in each column."""

    def __init__(self, rows: list[Row]) -> None:
        self.width = Counter(map(len, reversed(rows))).most_common(1)[0][0]
        rows = [row for row in rows if len(row) == self.width]
        # What a header and its notes have in common must not look like a value.
        numbered = [row for row in rows if any(map(_is_number, row))]
        if numbered and len(rows) - len(numbered) < max(5, len(numbered)):
            rows = [list(row) for row in dict.fromkeys(map(tuple, numbered))]
        self.rows = rows
        self.counts = [
            Counter(cell for cell in map(str.strip, cells) if cell.lower() not in GAPS)
            for cells in zip(*rows, strict=True)
        ]
        self.numeric = [_mostly_numbers(column) for column in self.counts]

    def votes(self, row: Row) -> tuple[int, int]:
        """Count the words that are foreign to their column, and the cells that recur in it."""
        foreign = recurring = 0
        own = min(self.rows.count(row), len(self.rows) // 10 + 1)  # Joined files repeat a header.
        for cell, counts, numeric in zip(row, self.counts, self.numeric, strict=False):
            if counts[cell.strip()] > own:
                recurring += 1
            elif cell.strip().lower() not in GAPS and not _is_number(cell):
                foreign += numeric or 3 * len(counts) <= counts.total()
        return foreign, recurring

    def is_unlike_data(self, row: Row) -> bool:
        return not (any(map(_is_number, row)) or self.votes(row)[1])

    def is_title(self, row: Row) -> bool:
        is_sparse = 2 * len(_filled(row)) <= sum(map(bool, self.counts))
        if len(row) != self.width:
            return is_sparse or row[0].startswith("#")
        foreign, recurring = self.votes(row)
        return is_sparse and not recurring and (foreign > 0 or self.is_unlike_data(row))

    def may_precede_header(self, row: Row) -> bool:
        is_partial = len(_filled(row)) < self.width and not self.votes(row)[1]
        return len(row) != self.width or is_partial or self.is_unlike_data(row)

    def notes(self, rows: list[Row]) -> list[Row]:
        """Return the first rows, if they hold units, types or questions and no data."""
        notes = list(takewhile(self.is_unlike_data, rows))
        # A type such as 'd' may be a value too, but no note follows data.
        if not notes and rows[1:] and not any(map(_is_number, rows[0])):
            notes = rows[:2] if self.is_unlike_data(rows[1]) else []
        # One odd word proves little among few rows, or among other words.
        fewest = 1 if any(self.numeric) and len(rows) > 4 else 2
        is_foreign = sum(self.votes(row)[0] for row in notes) >= fewest
        return notes if is_foreign and len(notes) < len(rows) else []

    def is_header(self, row: Row) -> bool:
        foreign, recurring = self.votes(row)
        filled = _filled(row)
        if foreign and any(cell.lower() in TARGET_NAMES for cell in filled):
            return True
        if not any(map(_is_number, row)):
            return foreign >= recurring
        # pandas numbers the columns that have no names.
        numbered = filled[:-1] if foreign else filled
        counts_up = len(filled) > 2 and numbered == [str(j) for j in range(len(numbered))]
        if not counts_up and foreign <= recurring:
            return False
        if 2 * sum(map(_is_number, row)) >= len(filled):
            warn(
                f"The first row is read as the header, though it holds numbers: "
                f"{examples(filled)}. If it is data, pass --no-header."
            )
        return True


def _find_header(
    rows: list[Row], blocks: list[int], profile: _Profile, place: Place
) -> tuple[int, bool]:
    """Return the index of the table's first row, and whether that is a header."""
    top = rows[:_TOP_ROWS]
    hits = list(map(place.hits, top))
    first = next((i for i, row in enumerate(top) if not profile.is_title(row)), 0)
    if place.transpose:  # The first row only has to be carried over.
        return 0 if place.header_row else first, True
    if place.header_row:
        return 0, place.header is not False
    if place.is_for_model and 2 * max(hits) >= max(len(place.names) - 1, 1):
        return hits.index(max(hits)), True
    if place.header is False or len(rows) == first + 1:
        return first, False
    # Titles and notes are words as well. The header has the most names, and opens the last block.
    candidates = {
        i: (len(set(_filled(row))), hits[i], not row[0].startswith("#"), blocks[i], -i)
        for i, row in enumerate(takewhile(profile.may_precede_header, top))
        if len(row) == profile.width and profile.is_unlike_data(row) and profile.votes(row)[0]
        if not profile.is_title(row)
    }
    if candidates:
        return max(candidates, key=candidates.__getitem__), True
    return first, place.header or profile.is_header(rows[first])


def _even_rows(numbered: NumberedRows, names: Row, width: int, place: Place) -> Iterator[Row]:
    """Yield the rows of data, all of one length."""
    needed, allowed = max(min(width, len(names) or width), _extent(names)), len(names) or width
    empty, last = list[int](), 0
    for line, row in numbered:
        if not any(map(str.strip, row)):
            if place.is_for_model and not place.transpose and len(empty) < MAX_ROWS:
                empty.append(line)
        elif len(row) < needed or (len(row) > allowed and _extent(row) > allowed):
            raise KernelSearchError(
                f"Line {line} has {len(row)} fields, but the table has {needed}: {examples(row)}. "
                "Mend or remove the line; a value that holds the separator needs quotes."
            )
        else:
            last = line
            yield row if len(row) == allowed else (row + [""] * allowed)[:allowed]
    if skipped := [str(line) for line in empty if line < last]:
        warn(f"Empty lines get no prediction, so later rows move up: {examples(skipped)}.")


def _without_total(columns: list[Cells]) -> list[Cells]:
    if len(columns[0]) <= 5:
        return columns
    first, *rest = _filled(cells[-1] for cells in columns)
    is_total = first.lower().rstrip(":") in _TOTALS and all(map(_is_number, rest))
    if not is_total or any((cells[:-1] == first).any() for cells in columns):
        return columns
    warn(f"The last row, {first!r}, is left out as a summary of the rows above it.")
    return [cells[:-1] for cells in columns]


def _mostly_numbers(counts: Counter[str]) -> bool:
    common = counts.most_common(20)
    numbers = sum(count for cell, count in common if _is_number(cell))
    return numbers > 0 and 2 * numbers >= sum(count for _, count in common)


def _is_number(cell: str) -> bool:
    return number_of(cell.strip()) is not None


def _filled(row: Iterable[str]) -> Row:
    return [cell for cell in map(str.strip, row) if cell]


def _extent(row: Row) -> int:
    return max((j + 1 for j, cell in enumerate(row) if cell.strip()), default=0)
