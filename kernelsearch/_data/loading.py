"""The ways in: a named set or a file, a user's arrays, and new rows for a fitted model."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelsearch._data import pitfalls
from kernelsearch._data.cells import examples, factorize, label_of, number_of, text_of
from kernelsearch._data.dataset import Dataset
from kernelsearch._data.labels import array_labels, check_classes, read_labels
from kernelsearch._data.limits import check_shape
from kernelsearch._data.named import NAMED_SETS, load_dataset
from kernelsearch._data.readers import read_file
from kernelsearch._data.roles import assign_roles, choose_columns
from kernelsearch._data.schema import Schema
from kernelsearch._data.table import Table, name_key
from kernelsearch._data.target import Classes
from kernelsearch._errors import KernelSearchError, warn

_POSITION = re.compile(r"column_(\d+)(?:_of_(\d+))?")


def load_table(
    source: str,
    *,
    target: str | None = None,
    drop: Sequence[str] = (),
    categorical: Sequence[str] = (),
    numeric: Sequence[str] = (),
    groups: str | None = None,
    header: bool | None = None,
) -> Dataset:
    """Return a named set or a file. Columns are given by name, or by position counted from 1."""
    is_named = source.lower() in NAMED_SETS
    name, table = _open(source, header)
    roles = assign_roles(
        table,
        target=[] if target is None else [target],
        groups=[] if groups is None else [groups],
        drop=drop,
        categorical=categorical,
        numeric=numeric,
    )
    column_with = {role: column for column, role in roles.items()}
    target = column_with["target"]
    y, classes = read_labels(target, table.columns[target])
    labelled = y >= 0
    if not labelled.all():
        warn(f"Rows without a label in {target!r} are left out: {(~labelled).sum():,}.")
    kept = replace(table, columns={n: cells[labelled] for n, cells in table.columns.items()})
    schema, ignored = choose_columns(kept, roles, keep_numbers=is_named)
    group_codes = None
    if groups is not None:
        group_codes = _group_codes(kept.columns[column_with["groups"]], column_with["groups"])
    if table.headerless and list(table.columns)[-1] in ignored:
        # Only the width tells read_rows whether a later file has the target.
        target = f"{target}_of_{len(table.columns)}"
    # All rows are coded, so that a message counts rows as the file does.
    X = schema.encode(replace(table, headerless=False))[labelled]
    data = Dataset(
        name,
        schema,
        X,
        Classes(target, y[labelled], classes),
        groups=group_codes,
        ignored=ignored,
        unlabelled=len(y) - len(X),
    )
    if not is_named:
        pitfalls.warn_of_repeated_ids(data, kept)
        pitfalls.warn_of_giveaways(data)
        pitfalls.warn_of_duplicates(data)
        pitfalls.warn_of_imbalance(data, ratio=5)
    return data


def dataset_from_arrays(
    X: Any, y: Any, groups: Any = None, *, name: str = "data"
) -> tuple[Dataset, NDArray[Any]]:
    """Return the data set of an array or a frame, and the original labels in class order."""
    table = replace(Table.from_rows(X), headerless=False)
    if not len(table):
        raise KernelSearchError("X is empty: it needs at least one row and one column.")
    check_shape(len(table), len(table.columns))
    codes, labels = array_labels(y, len(table))
    classes = [str(label) for label in labels]
    target = y.name if isinstance(y, pd.Series) and isinstance(y.name, str) else "class"
    check_classes(target, classes)
    if groups is not None:
        if np.shape(groups) != (len(table),):
            raise KernelSearchError(
                f"groups needs a value for each of the {len(table)} rows, "
                f"got shape {np.shape(groups)}."
            )
        groups = _group_codes(np.asarray(groups), "groups")
    schema, ignored = choose_columns(table, {}, keep_numbers=True)
    if ignored:
        warn(f"Columns left out: {', '.join(f'{n!r} ({why})' for n, why in ignored.items())}.")
    data = Dataset(
        name,
        schema,
        schema.encode(table),
        Classes(target, codes, tuple(classes)),
        groups=groups,
        ignored=ignored,
    )
    pitfalls.warn_of_imbalance(data, ratio=20)
    return data, labels


def read_rows(
    path: str | Path, schema: Schema, target: str
) -> tuple[NDArray[np.float64], list[str | None] | None]:
    """Return a file's coded matrix, and its labels as typed if it has the target column."""
    names = [column.name for column in schema.columns]
    positional = all(map(_POSITION.fullmatch, [*names, target]))
    expected = {name_key(name) for name in [*names, target]}
    table = read_file(Path(path).expanduser(), False if positional else None, expected)
    if table.sparse:
        absent = [name for name in names if name.startswith("feature_")]
        table = replace(table, columns=dict.fromkeys(absent, np.zeros(len(table))) | table.columns)
    elif table.headerless and positional:
        table = _by_position(table, schema, target)
    elif table.headerless:
        raise KernelSearchError(
            f"{str(path)!r} has no header that names the model's columns: {examples(names)}. "
            "Add one as its first row."
        )
    check_shape(len(table), schema.width, "encoded features")
    found = table.match(target)
    labels = None if found is None or found in names else list(map(label_of, table.columns[found]))
    X = schema.encode(table)
    pitfalls.warn_of_unseen_categories(X, schema, table)
    return X, labels


def _open(source: str, header: bool | None) -> tuple[str, Table]:
    path = Path(source).expanduser()
    is_bare_word = re.fullmatch(r"[\w -]*", source) and not (source and path.exists())
    if source.lower() in NAMED_SETS or is_bare_word:
        return source.lower(), Table.from_rows(pd.concat(load_dataset(source), axis=1))
    table = read_file(path, header)
    if len(table) == 1:
        raise KernelSearchError(f"{source!r} has only one row. A search needs rows of each class.")
    if table.headerless:
        table = _without_empty_end(table, keep=1)
    return re.sub(r"(?<=.)(\.[A-Za-z]\w*)+$", "", path.name), table


def _without_empty_end(table: Table, keep: int) -> Table:
    """Remove the columns that separators at the ends of the lines leave."""
    columns = list(table.columns.items())
    while len(columns) > keep and not "".join(columns[-1][1]).strip():
        columns.pop()
    return replace(table, columns=dict(columns))


def _group_codes(cells: NDArray[Any], name: str) -> NDArray[np.intp]:
    codes = factorize(cells, label_of)[0]
    if (gaps := int((codes < 0).sum())) > 0:
        raise KernelSearchError(
            f"The group is missing in {gaps:,} of the rows of {name!r}. Give every row a group."
        )
    # Numbered by first appearance, so that the folds do not depend on how groups are spelt.
    return pd.factorize(codes)[0]


def _by_position(table: Table, schema: Schema, target: str) -> Table:
    """Name the columns of a headerless file as those of the headerless training file."""
    features = [column.name for column in schema.columns]
    width = max(int(n) for name in [*features, target] for n in re.findall(r"\d+", name))
    full = [f"column_{position}" for position in range(1, width + 1)]
    full[full.index(target.partition("_of_")[0])] = target
    layouts = {len(features): features, width - 1: [n for n in full if n != target], width: full}
    cells = list(_without_empty_end(table, keep=width).columns.values())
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
