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
from kernelsearch._data.columns import categorical_column, guess_column, numeric_column
from kernelsearch._data.dataset import Dataset
from kernelsearch._data.labels import array_labels, check_classes, read_labels
from kernelsearch._data.limits import check_shape
from kernelsearch._data.named import NAMED_SETS, load_dataset
from kernelsearch._data.readers import read_file
from kernelsearch._data.schema import Column, Schema
from kernelsearch._data.table import TARGET_NAMES, Table, name_key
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
    roles = _roles(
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
    schema, ignored = _choose_columns(kept, roles, keep_numbers=is_named)
    group_codes = None
    if groups is not None:
        group_codes = _group_codes(kept.columns[column_with["groups"]], column_with["groups"])
    if table.headerless and list(table.columns)[-1] in ignored:
        # Only the width tells read_rows whether a later file has the target.
        target = f"{target}_of_{len(table.columns)}"
    # All rows are coded, so that a message counts rows as the file does.
    X = schema.encode(replace(table, headerless=False))[labelled]
    data = Dataset(
        name, schema, X, y[labelled], classes, target, group_codes, ignored, len(y) - len(X)
    )
    if not is_named:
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
    schema, ignored = _choose_columns(table, {}, keep_numbers=True)
    if ignored:
        warn(f"Columns left out: {', '.join(f'{n!r} ({why})' for n, why in ignored.items())}.")
    data = Dataset(
        name, schema, schema.encode(table), codes, tuple(classes), target, groups, ignored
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
    check_shape(len(table), _encoded_width(schema), "encoded features")
    found = table.match(target)
    labels = None if found is None or found in names else list(map(label_of, table.columns[found]))
    return schema.encode(table), labels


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


def _roles(table: Table, **options: Sequence[str]) -> dict[str, str]:
    """Return the option that each column was given to, with the default target if need be."""
    roles: dict[str, str] = {}
    for role, references in options.items():
        for name in map(table.resolve, references):
            earlier = roles.setdefault(name, role)
            harmless = (earlier, role) in {("target", "categorical"), ("groups", "drop")}
            if earlier != role and not harmless:
                raise KernelSearchError(
                    f"Column {name!r} is given to both --{earlier} and --{role}. Choose one."
                )
    if "target" not in roles.values():
        free = [name for name in table.columns if roles.get(name) not in ("drop", "groups")]
        if not free:
            raise KernelSearchError("No column is left for the target. Drop fewer columns.")
        named = [name for word in TARGET_NAMES for name in free if name.lower() == word]
        if len(named) > 1:
            warn(f"Of {examples(named)}, the first is the target. For another, pass --target.")
        roles[named[0] if named else free[-1]] = "target"
    return roles


def _choose_columns(
    table: Table, roles: dict[str, str], *, keep_numbers: bool
) -> tuple[Schema, dict[str, str]]:
    """Return the schema of the features, and why each other column is left out."""
    verdicts: dict[str, Column | str] = {}
    for name, cells in table.columns.items():
        match roles.get(name):
            case "drop":
                verdicts[name] = "dropped"
            case "groups":
                verdicts[name] = "groups"
            case "categorical":
                verdicts[name] = categorical_column(name, cells)
            case "numeric":
                verdicts[name] = numeric_column(name, cells, table.decimal)
            case None:
                nominal = name in table.nominal
                verdicts[name] = guess_column(
                    name, cells, table.decimal, nominal=nominal, keep_numbers=keep_numbers
                )
    schema = Schema(tuple(v for v in verdicts.values() if isinstance(v, Column)))
    ignored = {name: v for name, v in verdicts.items() if isinstance(v, str)}
    if not schema.columns:
        reasons = ", ".join(f"{name!r} ({why})" for name, why in list(ignored.items())[:10])
        raise KernelSearchError(
            f"No feature is left: {reasons}. To keep a column, pass it to --numeric or "
            "--categorical."
            if ignored
            else "The table has only one column. It needs features beside the target."
        )
    check_shape(len(table), _encoded_width(schema), "encoded features")
    for name in (name for name, why in ignored.items() if why == "ID"):
        if "groups" not in roles.values() and not keep_numbers:
            codes, ids = factorize(table.columns[name])
            if len(ids) < 0.9 * (codes >= 0).sum():
                warn(
                    f"The ID column {name!r} repeats values. If rows that share one come from "
                    "the same specimen, pass it to --groups, or the score will be too high."
                )
    return schema, ignored


def _encoded_width(schema: Schema) -> int:
    return sum(len(column.categories or "1") for column in schema.columns)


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
