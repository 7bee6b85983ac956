"""Which column is the target and which are features, by the user's options or else by guess."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from kernelsearch._data.cells import examples
from kernelsearch._data.columns import (
    categorical_column,
    guess_column,
    numeric_column,
    reason_against_numbers,
)
from kernelsearch._data.limits import check_shape
from kernelsearch._data.schema import Column, Schema
from kernelsearch._data.table import TARGET_NAMES, SparseColumns, Table
from kernelsearch._errors import KernelSearchError, option, phrase, warn, warning_of_few_columns

# The roles that keep a column from being a feature, and the reason that is shown for each.
_REASONS = {
    "drop": "dropped",
    "groups": "groups",
    "weights": "weights",
    "time": "time",
    "fold_column": "folds",
}


def assign_roles(table: Table, options: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """Return the option that each column was given to."""
    roles: dict[str, str] = {}
    for role, references in options.items():
        for name in map(table.resolve, references):
            earlier = roles.setdefault(name, role)
            is_left_out_anyway = role == "drop" and earlier in _REASONS
            if earlier != role and not is_left_out_anyway:
                if (earlier, role) == ("target", "categorical"):
                    continue
                raise KernelSearchError(
                    f"Column {name!r} is given to both {option(earlier)} and {option(role)}. "
                    "Choose one."
                )
    return roles


def default_target(table: Table, roles: dict[str, str]) -> tuple[str, bool]:
    """Return the target where the user named none, and whether it is merely the last column."""
    free = [name for name in table.columns if roles.get(name) not in _REASONS]
    if not free:
        raise KernelSearchError("No column is left for the target. Drop fewer columns.")
    named = [name for name in free if name in table.outcomes] or [
        name for word in TARGET_NAMES for name in free if name.lower() == word
    ]
    if len(named) > 1:
        warn(f"Of {examples(named)}, the first is the target. For another, pass --target.")
    return (named[0], False) if named else (free[-1], True)


def hint_at_transposing(table: Table, target: str, ignored: Mapping[str, str]) -> None:
    """Warn if the rows have names, and a guessed target is one of a series, as s1, s2, ... are."""
    stems = [re.sub(r"[\W\d_]", "", name) for name in table.columns]
    has_row_names = ignored.get(next(iter(table.columns))) in ("ID", "free text")
    is_in_series = stems.count(re.sub(r"[\W\d_]", "", target)) > 2
    if has_row_names and is_in_series and not table.headerless:
        warn(
            f"The target {target!r} is a guess: it is the last of many columns that are named "
            "alike. If each column is one example, pass --transpose; else confirm it with --target."
        )


@warning_of_few_columns()
def choose_columns(
    table: Table, roles: dict[str, str], *, keep_numbers: bool
) -> tuple[Schema, dict[str, str]]:
    """Return the schema of the features, and why each other column is left out."""
    verdicts: dict[str, Column | str] = {}
    predicts_an_outcome = any(roles.get(name) == "target" for name in table.outcomes)
    for name, cells in table.columns.items():
        role = roles.get(name)
        if role in _REASONS:
            verdicts[name] = _REASONS[role]
        elif role == "categorical":
            verdicts[name] = categorical_column(name, cells)
        elif role == "numeric":
            verdicts[name] = numeric_column(name, cells, table.decimal)
        elif role is None and name in table.outcomes and predicts_an_outcome:
            verdicts[name] = "another target"
        elif role is None:
            nominal = name in table.nominal
            verdicts[name] = guess_column(
                name, cells, table.decimal, nominal=nominal, keep_numbers=keep_numbers
            )
    schema = Schema(tuple(v for v in verdicts.values() if isinstance(v, Column)))
    ignored = {name: v for name, v in verdicts.items() if isinstance(v, str)}
    if not schema.columns:
        reasons = ", ".join(f"{name!r} ({why})" for name, why in list(ignored.items())[:10])
        remedy = phrase(
            command="pass it to --numeric or --categorical",
            python="give it a numeric or category dtype",
        )
        raise KernelSearchError(
            f"No feature is left: {reasons}. To keep a column, {remedy}."
            if ignored
            else "The table has only one column. It needs features beside the target."
        )
    check_shape(len(table), schema.width, "encoded features")
    return schema, ignored


def choose_sparse_columns(sparse: SparseColumns) -> tuple[Schema, dict[str, str]]:
    """Choose as ``choose_columns`` would, without spelling out the zeros."""
    X, names = sparse
    filled = np.bincount(X.indices, minlength=len(names))
    reasons: list[str | None] = [None if count else "constant" for count in filled]
    # A column that holds zero twice counts no rows, and is no date.
    for j in np.flatnonzero(filled >= X.shape[0] - 1):
        reasons[j] = reason_against_numbers(names[j], X[:, [j]].toarray()[:, 0])
    verdicts = dict(zip(names, reasons, strict=True))
    schema = Schema(tuple(Column(name) for name, reason in verdicts.items() if reason is None))
    return schema, {name: reason for name, reason in verdicts.items() if reason is not None}
