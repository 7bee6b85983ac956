"""A named set or a file as a data set, and beside it the other ways in."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from kernelsearch._data.arrays import dataset_from_arrays
from kernelsearch._data.dataset import Dataset
from kernelsearch._data.labels import hint_at_regression, new_target, read_target
from kernelsearch._data.layout import Place
from kernelsearch._data.named import NAMED_SETS, load_dataset
from kernelsearch._data.new_rows import NewRows, read_rows
from kernelsearch._data.numerals import table_decimal_mark
from kernelsearch._data.pitfalls import warn_of_pitfalls
from kernelsearch._data.readers import read_file
from kernelsearch._data.roles import (
    assign_roles,
    choose_columns,
    choose_sparse_columns,
    default_target,
    hint_at_transposing,
)
from kernelsearch._data.row_facts import fold_codes, group_codes, with_weights
from kernelsearch._data.table import Table, name_key
from kernelsearch._data.times import time_ranks
from kernelsearch._errors import KernelSearchError, warn
from kernelsearch._files import user_path

__all__ = ["NewRows", "dataset_from_arrays", "load_table", "new_target", "read_rows"]


def load_table(
    source: str,
    *,
    target: str | None = None,
    drop: Sequence[str] = (),
    categorical: Sequence[str] = (),
    numeric: Sequence[str] = (),
    groups: str | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    transpose: bool = False,
    task: str | None = None,
    weights: str | None = None,
    time: str | None = None,
    fold_column: str | None = None,
    is_balanced: bool = False,
) -> Dataset:
    """Return a named set or a file. Columns are given by name, or by position counted from 1.

    ``is_balanced`` says that the user has seen to rare classes, and needs no warning of them.
    """
    single = {
        "target": target,
        "groups": groups,
        "weights": weights,
        "time": time,
        "fold_column": fold_column,
    }
    options: dict[str, Sequence[str]] = {
        role: [column] for role, column in single.items() if column is not None
    }
    options |= {"drop": drop, "categorical": categorical, "numeric": numeric}
    references = [column for columns in options.values() for column in columns]

    is_named = source.lower() in NAMED_SETS
    keys = {name_key(column) for column in map(str, references) if not column.isdecimal()}
    name, table = _open(source, Place(header, sheet, header_row, transpose, keys))
    if not (table.stays_sparse and all(map(table.match, references))):
        table = table.dense()
    roles = assign_roles(table, options)
    is_guessed = False
    if target is None:
        target, is_guessed = default_target(table, roles)
        roles[target] = "target"

    dataset, labelled = _dataset(name, table, roles, task, keep_numbers=is_named)
    if is_guessed and not transpose:
        hint_at_transposing(table, target, dataset.ignored)
    if task is None and not is_named:
        hint_at_regression(dataset.target)
    warn_of_pitfalls(dataset, labelled.columns, is_balanced=is_balanced)
    del table, labelled
    pa.default_memory_pool().release_unused()  # Or Arrow keeps the texts' memory for itself.
    return replace(dataset, target_is_guessed=is_guessed and not is_named)


def _open(source: str, place: Place) -> tuple[str, Table]:
    path = user_path(source)
    is_bare_word = re.fullmatch(r"[\w -]*", source) and not (source and path.exists())
    if source.lower() in NAMED_SETS or is_bare_word:
        return source.lower(), Table.from_rows(pd.concat(load_dataset(source), axis=1))
    table = read_file(path, place)
    if (place.transpose or place.header_row) and table.margin is None:
        flag = "--transpose" if place.transpose else "--header-row"
        raise KernelSearchError(f"{flag} is for text and workbooks. Save {source!r} as CSV.")
    if len(table) == 1:
        raise KernelSearchError(f"{source!r} has only one row, and a search needs many.")
    if table.headerless:
        table = table.without_empty_end(keep=1)
    table = replace(table, decimal=table_decimal_mark(table.columns.values(), table.decimal))
    return re.sub(r"(?<=.)(\.[A-Za-z]\w*)+$", "", path.name), table


def _dataset(
    name: str, table: Table, roles: dict[str, str], task: str | None, *, keep_numbers: bool
) -> tuple[Dataset, Table]:
    """Return the data set, and the rows of the table that are in it."""
    column_for = {role: column for column, role in roles.items()}
    target_name = column_for["target"]
    rows, target = read_target(target_name, table.columns[target_name], task, table.decimal)
    if unlabelled := len(table) - len(rows):
        warn(f"Rows without a label in {target_name!r} are left out: {unlabelled:,}.")
    labelled = table.take(rows)

    facts: dict[str, Any] = {}
    if column := column_for.get("groups"):
        facts["groups"] = group_codes(column, labelled.columns[column])
    if column := column_for.get("time"):
        facts["times"] = time_ranks(column, labelled.columns[column], table.decimal)
    if column := column_for.get("fold_column"):
        facts["given_folds"] = fold_codes(column, labelled.columns[column])
    if column := column_for.get("weights"):
        target = with_weights(target, column, labelled.columns[column], table.decimal)

    if labelled.sparse is None:
        schema, ignored = choose_columns(labelled, roles, keep_numbers=keep_numbers)
    else:
        schema, ignored = choose_sparse_columns(labelled.sparse)
    if table.headerless and list(table.columns)[-1] in ignored:
        # Only the width tells read_rows whether a later file has the target.
        target = replace(target, name=f"{target_name}_of_{len(table.columns)}")
    # All rows are coded, so that a message counts rows as the file does.
    X = schema.encode(replace(table, headerless=False))
    if unlabelled:
        X, facts["row_numbers"] = X[rows], np.add(rows, 1)
    dataset = Dataset(name, schema, X, target, ignored=ignored, unlabelled=unlabelled, **facts)
    return dataset, labelled
