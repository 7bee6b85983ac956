"""What a comparison is made from, and what it yields."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kernelsearch._record.folder import StudyFolder
from kernelsearch._selection.verdict import Verdict


class Study(NamedTuple):
    """``name`` tells it from the others in a comparison."""

    name: str
    folder: StudyFolder
    verdict: Verdict


@dataclass(frozen=True)
class Comparison:
    """Errors are positive numbers in it, as people see them.

    Attributes
    ----------
    title : str
    columns, rows
        The table for people. A column's name may have a line break.
    n_labels : int
        How many of the first columns hold text. The others hold numbers.
    records : list of dict
        The table for programs, with unrounded numbers and None for a gap.
    notes : list of str
        What follows from the table, and then how to read it.
    n_joined : int
        How many columns of numbers belong together, as a score and its interval do.
    """

    title: str
    columns: list[str]
    rows: list[list[str]]
    n_labels: int
    records: list[dict[str, str | float | None]]
    notes: list[str]
    n_joined: int = 1

    def parts(self, width: int, gap: int) -> list[list[list[str]]]:
        """Cut the table, header first, into tables of at most ``width`` characters if it can be.

        Each starts with the labels, and has only the rows with a number in it. ``gap`` is the
        space between two columns.
        """

        def width_of(columns: Sequence[Sequence[str]]) -> int:
            lines = ("\n".join(column).split("\n") for column in columns)
            return sum(max(map(len, column)) + gap for column in lines) - gap

        columns = list(zip(self.columns, *self.rows, strict=True))
        labels, numbers = columns[: self.n_labels], columns[self.n_labels :]
        groups = [
            numbers[start : start + self.n_joined]
            for start in range(0, len(numbers), self.n_joined)
        ]
        parts = [labels + groups[0]]
        for group in groups[1:]:
            if width_of(parts[-1] + group) > width:
                parts.append(list(labels))
            parts[-1] += group
        return [
            [list(row) for row in zip(*part, strict=True) if any(row[self.n_labels :])]
            for part in parts
        ]
