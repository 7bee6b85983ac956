"""The feature columns that a model expects, and raw rows as one matrix of numbers."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelsearch._data.cells import Cells, examples, factorize, holds_numbers, loose_key, text_of
from kernelsearch._data.limits import check_values
from kernelsearch._data.numerals import mark_for_new_cells, to_numbers
from kernelsearch._data.table import Table, as_array, as_csr, is_frame, is_sparse
from kernelsearch._errors import KernelSearchError, warn, warning_of_few_columns


@dataclass(frozen=True)
class Column:
    """One source column: numeric if ``categories`` is None.

    ``decimal`` and ``symbol`` are how training wrote its numbers (see ``settle_notation``), so
    that a cell such as 1,109 is read alike whatever rows come with it.
    """

    name: str
    categories: tuple[str, ...] | None = None
    decimal: str | None = None
    symbol: str | None = None


@dataclass(frozen=True)
class Schema:
    """The source columns, in the order of the coded matrix.

    In a coded matrix a numeric cell is its value, a category is its index in
    ``Column.categories`` (-1 if it is not there), and a gap is NaN.
    """

    columns: tuple[Column, ...]

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        columns = []
        for entry in stored["columns"]:
            listed = entry.get("categories")
            categories = None if listed is None else tuple(listed)
            columns.append(
                Column(entry["name"], categories, entry.get("decimal"), entry.get("symbol"))
            )
        return cls(tuple(columns))

    def to_dict(self) -> dict[str, Any]:
        """Return the schema as JSON holds it."""
        entries = []
        for column in self.columns:
            categories = None if column.categories is None else list(column.categories)
            notation = {"decimal": column.decimal, "symbol": column.symbol}
            settled = {key: value for key, value in notation.items() if value is not None}
            entries.append({"name": column.name, "categories": categories, **settled})
        return {"columns": entries}

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def width(self) -> int:
        """The number of features, with one for each category."""
        return sum(len(column.categories) if column.categories else 1 for column in self.columns)

    @cached_property
    def is_numeric(self) -> bool:
        return all(column.categories is None for column in self.columns)

    def encode(self, rows: Any) -> Any:
        """Return the coded matrix of a frame (columns by name) or an array (by position).

        Sparse rows give a CSR array, unless the schema has categories.
        """
        X = self._encode_unchecked(rows)
        if X.shape[1] != len(self.columns):
            raise self._wrong_width(X.shape[1])
        check_values(X, self.names)
        return X

    @warning_of_few_columns()
    def _encode_unchecked(self, rows: Any) -> Any:
        if isinstance(rows, Table) and rows.sparse is not None:
            rows = rows.sparse.select(self.names)
        if is_sparse(rows):
            if self.is_numeric:
                return as_csr(rows)
            rows = rows.toarray()
        if not (isinstance(rows, Table) or is_frame(rows)):
            rows = as_array(rows)
            if self.is_numeric and holds_numbers(rows):
                return rows.astype(np.float64, order="C")
        table = rows if isinstance(rows, Table) else Table.from_rows(rows)
        X = np.empty((len(table), len(self.columns)))
        for j, (column, source) in enumerate(zip(self.columns, self._sources(table), strict=True)):
            if column.categories is None:
                X[:, j] = _numbers(column, table.columns[source], table.decimal)
            else:
                X[:, j] = _category_codes(column.name, table.columns[source], column.categories)
        return X

    def decode(self, X: NDArray[np.float64]) -> pd.DataFrame:
        """Return raw rows that encode to ``X``."""
        raw: dict[str, Any] = {}
        for column, values in zip(self.columns, X.T, strict=True):
            if column.categories is None:
                raw[column.name] = values
                continue
            # Longer than every category, so it is none of them.
            unseen = max(column.categories, key=len, default="") + " (unseen)"
            texts = np.array([*column.categories, None, unseen], dtype=object)
            codes = np.nan_to_num(values, nan=-2).astype(np.intp)
            raw[column.name] = pd.array(texts[codes], dtype="str")
        return pd.DataFrame(raw)

    def _sources(self, table: Table) -> list[str]:
        """Return the table's name for each of the columns."""
        names = self.names
        if table.headerless and len(table.columns) == len(names):
            return list(table.columns)
        # An array of objects may still hold the text columns that training left out.
        extra = table.columns.keys() - names
        only_text = not any(holds_numbers(table.columns[name]) for name in extra)
        if table.headerless and not (only_text and table.columns.keys() >= set(names)):
            raise self._wrong_width(len(table.columns))
        sources = {name: table.match(name) for name in names}
        missing = [name for name, source in sources.items() if source is None]
        if missing:
            raise KernelSearchError(
                f"The model needs columns that are missing: {', '.join(map(repr, missing[:50]))}"
                f"{', ...' if missing[50:] else '.'} The rows have {examples(table.columns)}."
            )
        return [source for source in sources.values() if source is not None]

    def _wrong_width(self, width: int) -> KernelSearchError:
        return KernelSearchError(
            f"X has {width} features, but the model is expecting {len(self.columns)} "
            f"features as input: {examples(self.names)}."
        )


def _numbers(column: Column, cells: Cells, likely_mark: str) -> NDArray[np.float64]:
    mark = mark_for_new_cells(column.name, cells, column.decimal, likely_mark)
    values, words = to_numbers(cells, mark, column.symbol)
    if len(set(words)) > 3 and np.isnan(values).all():
        raise KernelSearchError(
            f"Column {column.name!r} should hold numbers, not {examples(words)}."
        )
    if words:
        warn(
            f"Column {column.name!r} is numeric, so its words are read as gaps: "
            f"{examples(words)} ({len(words)} of {len(cells)} rows)."
        )
    return values


def _category_codes(name: str, cells: Cells, categories: tuple[str, ...]) -> NDArray[np.float64]:
    """Match each cell exactly, or else to the only category that it is another spelling of."""
    codes, texts = factorize(cells)
    exact = {category: code for code, category in enumerate(categories)}
    # Spellings take long to work out, and most rows need none.
    keys = [] if exact.keys() >= set(texts) else [loose_key(category) for category in categories]
    spellings = Counter(keys)
    loose = {key: code for code, key in enumerate(keys) if spellings[key] == 1}
    found = [exact[text] if text in exact else loose.get(loose_key(text), -1) for text in texts]
    coded = np.array([*found, np.nan])[codes]
    if (unseen := coded == -1).any():
        warn(
            f"Column {name!r} has categories that training lacked: "
            f"{examples(map(text_of, cells[unseen][:1000]))} ({unseen.sum():,} of {len(cells):,} "
            "rows). They count as none of the known ones."
        )
    return coded
