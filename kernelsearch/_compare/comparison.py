"""What a comparison is made from, and what it yields."""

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
    """

    title: str
    columns: list[str]
    rows: list[list[str]]
    n_labels: int
    records: list[dict[str, str | float | None]]
    notes: list[str]
