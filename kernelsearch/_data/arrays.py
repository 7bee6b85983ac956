"""A user's arrays or frames as a data set."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelsearch._data.cells import Cells, factorize, holds_numbers
from kernelsearch._data.dataset import Dataset
from kernelsearch._data.labels import array_target
from kernelsearch._data.limits import check_shape
from kernelsearch._data.numerals import table_decimal_mark
from kernelsearch._data.pitfalls import warn_of_pitfalls
from kernelsearch._data.roles import choose_columns
from kernelsearch._data.row_facts import group_codes, with_weights
from kernelsearch._data.schema import Column, Schema
from kernelsearch._data.table import Table, as_array, as_csr, is_frame, is_sparse
from kernelsearch._data.times import time_ranks
from kernelsearch._errors import KernelSearchError, option, warn


def dataset_from_arrays(
    X: Any,
    y: Any,
    groups: Any = None,
    *,
    name: str = "data",
    task: str = "classification",
    weights: Any = None,
    time: Any = None,
    raw: bool = False,
    is_balanced: bool = False,
) -> tuple[Dataset, NDArray[Any] | None]:
    """Return the data set, and the original labels in class order, or None for a regression.

    Parameters
    ----------
    X : array, sparse matrix, or table of pandas, polars or pyarrow
    time : str or array
        A column of ``X``, which is then no feature, or a value for each row.
    raw : bool
        Keep ``X`` as it is, for the user's own transformer. It may then be any sequence of rows.
    is_balanced : bool
        The user has seen to rare classes, and needs no warning of them.
    """
    if not (raw or is_sparse(X) or is_frame(X)):
        X = as_array(X)
    shape = _shape(X)
    n_rows = shape[0]
    table = Table({}) if is_sparse(X) else _table(X, shape, raw=raw)
    target, labels = array_target(y, n_rows, task)

    facts: dict[str, Any] = {}
    roles: dict[str, str] = {}
    if groups is not None:
        facts["groups"] = group_codes("groups", _per_row("groups", groups, n_rows))
    if weights is not None:
        weights = np.full(n_rows, weights) if np.isscalar(weights) else weights
        target = with_weights(target, option("weights"), _per_row("weights", weights, n_rows))
    if isinstance(time, str):
        column = table.resolve(time)
        facts["times"], roles[column] = time_ranks(column, table.columns[column]), "time"
    elif time is not None:
        facts["times"] = time_ranks("time", _per_row("time", time, n_rows))

    if is_sparse(X):
        schema = Schema(tuple(Column(f"x{j}") for j in range(shape[1])))
        coded = as_csr(X) if raw else schema.encode(X)
    elif raw:
        schema, coded = _plainly_coded(table)
    else:
        schema, facts["ignored"] = _chosen_columns(table, roles)
        is_whole = isinstance(X, np.ndarray) and not facts["ignored"]
        coded = schema.encode(X if is_whole else table)
    dataset = Dataset(name, schema, coded, target, **facts)
    index = getattr(X, "index", None)
    dates = {index.name or "index": index.array} if isinstance(index, pd.DatetimeIndex) else {}
    warn_of_pitfalls(dataset, dates | table.columns, is_balanced=is_balanced)
    if raw:
        names = Schema(tuple(map(Column, schema.names)))
        dataset = replace(dataset, schema=names, X=X, is_raw=True)
    return dataset, labels


def _shape(X: Any) -> tuple[int, ...]:
    if isinstance(X, str) or not (hasattr(X, "shape") or hasattr(X, "__len__")):
        raise KernelSearchError(f"X must be a sequence of rows, not a {type(X).__name__}.")
    shape = tuple(X.shape) if hasattr(X, "shape") else (len(X),)
    if is_sparse(X) and len(shape) != 2:
        raise KernelSearchError(
            f"Expected a 2D sparse array, got {len(shape)}D. Reshape your data."
        )
    for size, noun in zip(shape, ("sample", "feature"), strict=False):
        if not size:
            raise KernelSearchError(
                f"X is empty: 0 {noun}(s) (shape={shape}) while a minimum of 1 is required."
            )
    return shape


def _table(X: Any, shape: tuple[int, ...], *, raw: bool) -> Table:
    if len(shape) == 2:
        check_shape(shape[0], 1 if raw else shape[1])
        return replace(Table.from_rows(X), headerless=False)
    check_shape(shape[0], 1)
    if isinstance(X, list | tuple) and isinstance(X[0], list | tuple | np.ndarray):
        with suppress(KernelSearchError):  # Rows of differing lengths are no table.
            return replace(Table.from_rows(X), headerless=False)
    cells = np.empty(shape[0], dtype=object)
    # Texts are compared for duplicates. Of other objects, nothing is known.
    cells[:] = [row if isinstance(row, str) else f"row {i}" for i, row in enumerate(X)]
    return Table({"x0": cells})


def _per_row(setting: str, values: Any, n_rows: int) -> Cells:
    cells = np.asarray(values)
    if cells.shape != (n_rows,):
        raise KernelSearchError(
            f"{option(setting)} needs a value for each of the {n_rows} rows: its shape is "
            f"{cells.shape}, expected {(n_rows,)}."
        )
    return cells


def _chosen_columns(table: Table, roles: dict[str, str]) -> tuple[Schema, dict[str, str]]:
    table = replace(table, decimal=table_decimal_mark(table.columns.values(), "."))
    schema, ignored = choose_columns(table, roles, keep_numbers=True)
    if guessed := [f"{name!r} ({why})" for name, why in ignored.items() if name not in roles]:
        warn(f"Columns left out: {', '.join(guessed)}.")
    return schema, ignored


def _plainly_coded(table: Table) -> tuple[Schema, NDArray[np.float64]]:
    """Code every column with no guess and no limit, only so that it can be checked for pitfalls."""
    columns, X = [], np.empty((len(table), len(table.columns)))
    for j, (name, cells) in enumerate(table.columns.items()):
        if holds_numbers(cells):
            columns.append(Column(name))
            X[:, j] = np.where(np.isfinite(cells), cells, np.nan)
        else:
            X[:, j], categories = factorize(cells)
            columns.append(Column(name, tuple(categories)))
    return Schema(tuple(columns)), X
