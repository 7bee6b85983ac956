"""Named columns of raw cells, whatever they were read from."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelsearch._data.cells import text_of
from kernelsearch._errors import KernelSearchError, unknown_name

TARGET_NAMES = ("class", "label", "target")


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length, each an array of numbers or of objects.

    ``nominal`` names the columns that the source declares as categories. ``decimal`` is the mark
    to assume where a column leaves it open. A ``headerless`` table's columns are named after
    their positions, and a column that a ``sparse`` table lacks is zero.
    """

    columns: dict[str, NDArray[Any]]
    nominal: frozenset[str] = frozenset()
    decimal: str = "."
    headerless: bool = False
    sparse: bool = False

    @classmethod
    def from_rows(cls, rows: Any) -> Self:
        """Return the table of a frame, or of a 2-D array, whose columns become x0, x1, ..."""
        if not isinstance(rows, pd.DataFrame):
            array = _as_array(rows)
            return cls({f"x{j}": cells for j, cells in enumerate(array.T)}, headerless=True)
        columns, nominal = {}, set()
        for name, (_, series) in zip(unique_names(rows.columns), rows.items(), strict=True):
            kind = series.dtype.kind
            if kind == "c":
                raise KernelSearchError(f"Complex data not supported, as in column {name!r}.")
            if isinstance(series.dtype, pd.CategoricalDtype):
                nominal.add(name)
            columns[name] = series.to_numpy(dtype=None if kind in "iuf" else object)
        is_unnamed = rows.columns.equals(pd.RangeIndex(rows.shape[1]))
        return cls(columns, frozenset(nominal), headerless=is_unnamed)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def match(self, name: str) -> str | None:
        """Return the column of that name, else the only one that differs by case or spacing."""
        if name in self.columns:
            return name
        near = self._names_by_key.get(name_key(name), [])
        return near[0] if len(near) == 1 else None

    @cached_property
    def _names_by_key(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.columns:
            names.setdefault(name_key(name), []).append(name)
        return names

    def resolve(self, reference: str) -> str:
        """Return the column that a user gave by name, or by position counted from 1."""
        reference = text_of(reference)
        if name := self.match(reference):
            return name
        if not reference.isdecimal():
            error = unknown_name("column", reference, self.columns)
            if any(name.startswith(f"{reference},") for name in self.columns):
                error = KernelSearchError(f"{error} Give a name with a comma by its position.")
            raise error
        if not 1 <= int(reference) <= len(self.columns):
            raise KernelSearchError(
                f"There is no column {reference}: positions run from 1 to {len(self.columns)}."
            )
        return list(self.columns)[int(reference) - 1]


def name_key(name: str) -> str:
    return re.sub(r"[\s_]+", "", name).casefold()


def unique_names(header: Iterable[Any]) -> list[str]:
    """Name a blank after its position, and number repeats as pandas does: a, a.1, a.2."""
    names: dict[str, int] = {}
    for position, cell in enumerate(header, start=1):
        name = base = " ".join(text_of(cell).split()) or f"column_{position}"
        while name in names:
            names[base] += 1
            name = f"{base}.{names[base]}"
        names[name] = 0
    return list(names)


def _as_array(rows: Any) -> NDArray[Any]:
    if hasattr(rows, "toarray"):
        raise KernelSearchError("A sparse matrix is not supported. Pass X.toarray().")
    try:
        array = np.asarray(rows)
    except ValueError as error:
        raise KernelSearchError("The rows differ in length. Give each one every cell.") from error
    if array.ndim != 2:
        raise KernelSearchError(
            f"Expected a 2D array of rows and columns, got {array.ndim}D. Reshape your data."
        )
    if array.dtype.kind == "c":
        raise KernelSearchError("Complex data not supported.")
    return array if array.dtype.kind in "biuf" else array.astype(object)
