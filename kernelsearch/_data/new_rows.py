"""A file of new rows, read for a fitted model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from kernelsearch._data.cells import Cells, examples, factorize, label_of, number_of, text_of
from kernelsearch._data.columns import looks_like_id
from kernelsearch._data.layout import Place
from kernelsearch._data.limits import check_shape
from kernelsearch._data.readers import read_file
from kernelsearch._data.schema import Schema
from kernelsearch._data.table import Table, name_key
from kernelsearch._errors import KernelSearchError
from kernelsearch._files import user_path

_POSITION = re.compile(r"column_(\d+)(?:_of_(\d+))?")
_ID_SAMPLE_ROWS = 2000


@dataclass(frozen=True, eq=False)
class NewRows:
    """What a file holds for a fitted model.

    Attributes
    ----------
    X : ndarray or sparse CSR array
        The coded matrix.
    labels : list or None
        The target's cells as typed, with None for a gap. None if the file lacks the column.
    kept : dict
        The cells of each column that was asked for, as typed.
    ids : list of str
        The columns that the model does not read, and that look like IDs.
    """

    X: Any
    labels: list[str | None] | None
    kept: dict[str, list[str]]
    ids: list[str]


def read_rows(
    path: str | Path,
    schema: Schema,
    target_name: str,
    *,
    sheet: str | None = None,
    header_row: int | None = None,
    transpose: bool = False,
    keep: Sequence[str] = (),
) -> NewRows:
    """Return a file's rows. ``keep`` gives columns by name, or by position counted from 1."""
    names = [*schema.names, target_name]
    is_positional = all(map(_POSITION.fullmatch, names))
    header = False if is_positional and header_row is None else None
    keys = set(map(name_key, names))
    place = Place(header, sheet, header_row, transpose, keys, is_for_model=True)
    table = read_file(user_path(path), place)
    if table.sparse is not None:
        features = [name for name in schema.names if name.startswith("feature_")]
        is_for_sparse = features == schema.names and schema.is_numeric
        wanted = dict.fromkeys([*features, *(n for n in keep if n.startswith("feature_"))])
        table = table.with_sparse_columns(list(wanted))
        if not (table.stays_sparse and is_for_sparse and all(map(table.match, keep))):
            table = table.dense()
    elif table.headerless and is_positional:
        table = _by_position(table, schema, target_name)
    elif table.headerless:
        raise KernelSearchError(
            f"{str(path)!r} has no header that names the model's columns: "
            f"{examples(schema.names)}. Add one as its first row."
        )
    if table.sparse is None:
        check_shape(len(table), schema.width, "encoded features")
    X = schema.encode(table)

    target = table.match(target_name)
    has_target = target is not None and target not in schema.names
    read = {target} if table.sparse else set(map(table.match, names))
    unread = {name: cells for name, cells in table.columns.items() if name not in read}
    return NewRows(
        X,
        labels=_labels(table.columns[target]) if target and has_target else None,
        kept={name: _as_typed(table.columns[name]) for name in map(table.resolve, keep)},
        ids=[n for n, cells in unread.items() if looks_like_id(n, cells[:_ID_SAMPLE_ROWS])],
    )


def _labels(cells: Cells) -> list[str | None]:
    codes, labels = factorize(cells, label_of)
    return np.array([*labels, None], dtype=object)[codes].tolist()


def _as_typed(cells: Cells) -> list[str]:
    listed = cells if isinstance(cells, np.ndarray) else np.asarray(cells, dtype=object)
    return [cell if isinstance(cell, str) else text_of(cell) for cell in listed]


def _by_position(table: Table, schema: Schema, target: str) -> Table:
    """Name the columns of a headerless file as those of the headerless training file."""
    features = schema.names
    width = max(int(n) for name in [*features, target] for n in re.findall(r"\d+", name))
    full = [f"column_{position}" for position in range(1, width + 1)]
    full[full.index(target.partition("_of_")[0])] = target
    layouts = {len(features): features, width - 1: [n for n in full if n != target], width: full}
    cells = list(table.without_empty_end(keep=width).columns.values())
    if len(cells) not in layouts:
        raise KernelSearchError(
            f"The file has {len(cells)} columns and no header. It needs the {width} of the "
            f"training file, or {width - 1} without the target."
        )
    columns = dict(zip(layouts[len(cells)], cells, strict=True))
    first = [(column, text_of(columns[column.name][0])) for column in schema.columns]
    if len(table) > 1 and all(
        text and number_of(text) is None and text not in (column.categories or ("?",))
        for column, text in first
    ):
        raise KernelSearchError(
            "The file seems to have a header, but the training file had none. Remove it, or "
            f"name the columns {examples(features)}."
        )
    return replace(table, columns=columns, headerless=False)
