"""Named columns of raw cells, whatever they were read from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from kernelsearch._data.cells import Cells, text_of
from kernelsearch._data.limits import MAX_FEATURES, check_shape, check_sparse_shape, fits_dense
from kernelsearch._errors import KernelSearchError, unknown_name

TARGET_NAMES = ("class", "label", "target")
ROW_NAMES = "row_name"
_BATCH_CELLS = 50_000
_SMALL_CELLS = 4_000_000


class SparseColumns(NamedTuple):
    """A CSR array, and a name for each of its columns."""

    X: Any
    names: list[str]

    def select(self, names: list[str]) -> Any:
        """Return the columns of these names. One that is absent is zero."""
        if names == self.names:
            return self.X
        rows, width = self.X.shape
        padded = type(self.X)((self.X.data, self.X.indices, self.X.indptr), (rows, width + 1))
        position = {name: j for j, name in enumerate(self.names)}
        return padded[:, [position.get(name, width) for name in names]]


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length.

    Attributes
    ----------
    columns : dict
        The cells of each column.
    nominal : frozenset
        The columns that the source declares as categories.
    outcomes : frozenset
        The columns that the source declares as targets.
    decimal : str
        The decimal mark that the source's format suggests, for a number such as 1,234.
    headerless : bool
        Whether the columns are named after their positions.
    sparse : SparseColumns or None
        Further columns, which come first. In such a table, a column that is absent is zero.
    margin : sequence of str or None
        The first cell of each row above the data. None if the format declares its columns.
    """

    columns: dict[str, Cells]
    nominal: frozenset[str] = frozenset()
    outcomes: frozenset[str] = frozenset()
    decimal: str = "."
    headerless: bool = False
    sparse: SparseColumns | None = None
    margin: Sequence[str] | None = None

    @classmethod
    def from_columns(cls, header: list[str], columns: list[Cells]) -> Self:
        """Return the table of columns of text, without those that are blank from the header on."""
        if not header:
            names = unique_names([""] * len(columns))
            return cls(dict(zip(names, columns, strict=True)), headerless=True)
        pairs = zip(header, columns, strict=False)
        kept = [(name, cells) for name, cells in pairs if name.strip() or not _is_blank(cells)]
        names = unique_names([kept[0][0].strip() or ROW_NAMES, *(name for name, _ in kept[1:])])
        return cls({name: cells for name, (_, cells) in zip(names, kept, strict=True)})

    @classmethod
    def from_rows(cls, rows: Any) -> Self:
        """Return the table of a frame, or of a 2-D array, whose columns become x0, x1, ..."""
        if not is_frame(rows):
            array = as_array(rows)
            return cls({f"x{j}": cells for j, cells in enumerate(array.T)}, headerless=True)
        if not isinstance(rows, pd.DataFrame):
            rows = pa.table(rows).to_pandas()
        columns, nominal = {}, set()
        for name, (_, series) in zip(unique_names(rows.columns), rows.items(), strict=True):
            kind = series.dtype.kind
            if kind == "c":
                raise KernelSearchError(f"Complex data not supported, as in column {name!r}.")
            if isinstance(series.dtype, pd.CategoricalDtype):
                nominal.add(name)
            if isinstance(series.dtype, pd.StringDtype) or kind == "M":
                columns[name] = series.array
            else:
                columns[name] = series.to_numpy(dtype=None if kind in "iuf" else object)
        is_unnamed = rows.columns.equals(pd.RangeIndex(rows.shape[1]))
        return cls(columns, frozenset(nominal), headerless=is_unnamed)

    def __len__(self) -> int:
        if self.sparse is not None:
            return self.sparse.X.shape[0]
        return len(next(iter(self.columns.values()), ()))

    def take(self, rows: NDArray[np.intp]) -> Self:
        """Return some of the rows, which are given in order."""
        if len(rows) == len(self):
            return self
        columns = {name: cells[rows] for name, cells in self.columns.items()}
        sparse = self.sparse and self.sparse._replace(X=self.sparse.X[rows])
        return replace(self, columns=columns, sparse=sparse)

    @property
    def stays_sparse(self) -> bool:
        """Whether the table is sparse, and too large and too empty to be worth spelling out."""
        if self.sparse is None:
            return False
        X = self.sparse.X
        cells = X.shape[0] * X.shape[1]
        return not fits_dense(*X.shape) or (cells > _SMALL_CELLS and X.nnz < cells / 5)

    def with_sparse_columns(self, names: list[str]) -> Self:
        """Return the table with exactly these sparse columns."""
        assert self.sparse is not None
        return replace(self, sparse=SparseColumns(self.sparse.select(names), names))

    def without_empty_end(self, keep: int) -> Self:
        """Remove the columns that separators at the ends of the lines leave."""
        columns = list(self.columns.items())
        while len(columns) > keep and _is_blank(columns[-1][1]):
            columns.pop()
        return replace(self, columns=dict(columns))

    def dense(self) -> Self:
        """Return the table with its sparse columns spelt out."""
        if self.sparse is None:
            return self
        check_shape(len(self), len(self.sparse.names), "features by its largest index")
        columns = dict(zip(self.sparse.names, self.sparse.X.toarray(order="F").T, strict=True))
        return replace(self, columns=columns | self.columns, sparse=None)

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
            first = chain(self.margin or (), *islice(self.columns.values(), 1))
            if name_key(reference) in (name_key(text_of(c)) for c in islice(first, MAX_FEATURES)):
                error = KernelSearchError(
                    f"{reference!r} names a row, not a column. If each column is one example, pass "
                    "--transpose; if that row is the header, pass --header-row."
                )
            raise error
        if not 1 <= int(reference) <= len(self.columns):
            raise KernelSearchError(
                f"There is no column {reference}: positions run from 1 to {len(self.columns)}."
            )
        return list(self.columns)[int(reference) - 1]


def columns_of(rows: Iterable[Sequence[str | None]]) -> list[Cells]:
    """Return rows of equal length as columns, in Arrow's strings: a fifth the size of Python's."""
    rows, batches, count = iter(rows), [], 0
    for first in rows:
        batch = [first, *islice(rows, max(100, _BATCH_CELLS // len(first)))]
        check_shape(count := count + len(batch), len(first))
        by_row = pa.array(batch, pa.list_(pa.large_string())).values
        by_column = by_row.take(np.arange(len(by_row)).reshape(len(batch), -1).T.ravel())
        batches.append([by_column.slice(j * len(batch), len(batch)) for j in range(len(first))])
    dtype = pd.StringDtype(na_value=np.nan)
    columns = map(pa.chunked_array, zip(*batches, strict=True))
    return [pd.arrays.ArrowStringArray(cells, dtype=dtype) for cells in columns]


def _is_blank(cells: Cells) -> bool:
    return not any(map(text_of, cells[:10])) and not any(map(text_of, pd.unique(cells)))


def name_key(name: str) -> str:
    return "".join(name.replace("_", "").split()).casefold()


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


def is_frame(rows: Any) -> bool:
    """Tell whether the rows are a table of pandas, or of a library that speaks Arrow."""
    speaks_arrow = hasattr(rows, "__arrow_c_stream__") and hasattr(rows, "columns")
    return isinstance(rows, pd.DataFrame) or speaks_arrow


def is_sparse(rows: Any) -> bool:
    # Asking SciPy would make every search import it.
    return hasattr(type(rows), "tocsr")


def as_csr(rows: Any) -> Any:
    """Return a sparse matrix as a CSR array of doubles, with each value stored once, in order."""
    from scipy.sparse import csr_array

    _check_array(rows)
    check_sparse_shape(rows.shape[0], rows.shape[1], rows.nnz)
    X = csr_array(rows, dtype=np.float64)
    if not (X.has_canonical_format and X.data.all()):
        X = X.copy()  # It may share the user's arrays.
        X.sum_duplicates()
        X.eliminate_zeros()
    return X


def as_array(rows: Any) -> NDArray[Any]:
    try:
        array = np.asarray(rows)
    except ValueError as error:
        raise KernelSearchError("The rows differ in length. Give each one every cell.") from error
    _check_array(array)
    return array if array.dtype.kind in "biuf" else array.astype(object)


def _check_array(array: Any) -> None:
    if array.ndim != 2:
        raise KernelSearchError(
            f"Expected a 2D array of rows and columns, got {array.ndim}D. Reshape your data."
        )
    if array.dtype.kind == "c":
        raise KernelSearchError("Complex data not supported.")
