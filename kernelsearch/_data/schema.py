"""The feature columns that a model expects, and raw rows as one matrix of numbers."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelsearch._data.cells import examples, factorize, loose_key, to_numbers
from kernelsearch._data.limits import check_values
from kernelsearch._data.table import Table
from kernelsearch._errors import KernelSearchError, warn


@dataclass(frozen=True)
class Column:
    """One source column: numeric if ``categories`` is None."""

    name: str
    categories: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Schema:
    """The source columns, in the order of the coded matrix.

    In a coded matrix a numeric cell is its value, a category is its index in
    ``Column.categories`` (-1 if it is not there), and a gap is NaN.
    """

    columns: tuple[Column, ...]

    @property
    def width(self) -> int:
        """The number of features, with one for each category."""
        return sum(len(column.categories) if column.categories else 1 for column in self.columns)

    def encode(self, rows: Any) -> NDArray[np.float64]:
        """Return the coded matrix of a frame (columns by name) or an array (by position)."""
        table = rows if isinstance(rows, Table) else Table.from_rows(rows)
        X = np.empty((len(table), len(self.columns)))
        for j, (column, source) in enumerate(zip(self.columns, self._sources(table), strict=True)):
            cells = table.columns[source]
            if column.categories is not None:
                X[:, j] = _category_codes(cells, column.categories)
                continue
            X[:, j], words = to_numbers(cells, table.decimal)
            if len(set(words)) > 3 and np.isnan(X[:, j]).all():
                raise KernelSearchError(
                    f"Column {column.name!r} should hold numbers, not {examples(words)}."
                )
            if words:
                warn(
                    f"Column {column.name!r} is numeric, so its words are read as gaps: "
                    f"{examples(words)} ({len(words)} of {len(cells)} rows)."
                )
        check_values(X, [column.name for column in self.columns])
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
        names = [column.name for column in self.columns]
        if table.headerless and len(table.columns) == len(names):
            return list(table.columns)
        # An array of objects may still hold the text columns that training left out.
        extra = table.columns.keys() - names
        only_text = all(table.columns[name].dtype == object for name in extra)
        if table.headerless and not (only_text and table.columns.keys() >= set(names)):
            raise KernelSearchError(
                f"X has {len(table.columns)} features, but the model is expecting {len(names)} "
                f"features as input: {examples(names)}."
            )
        sources = {name: table.match(name) for name in names}
        missing = [name for name, source in sources.items() if source is None]
        if missing:
            raise KernelSearchError(
                f"The model needs columns that are missing: {', '.join(map(repr, missing[:50]))}"
                f"{', ...' if missing[50:] else '.'} The rows have {examples(table.columns)}."
            )
        return [source for source in sources.values() if source is not None]


def _category_codes(cells: NDArray[Any], categories: tuple[str, ...]) -> NDArray[np.float64]:
    """Match each cell exactly, or else to the only category that it is another spelling of."""
    codes, texts = factorize(cells)
    exact = {category: code for code, category in enumerate(categories)}
    # Spellings take long to work out, and most rows need none.
    keys = [] if exact.keys() >= set(texts) else [loose_key(category) for category in categories]
    spellings = Counter(keys)
    loose = {key: code for code, key in enumerate(keys) if spellings[key] == 1}
    found = [exact[text] if text in exact else loose.get(loose_key(text), -1) for text in texts]
    return np.array([*found, np.nan])[codes]
