"""Which column is the target and which are features, by the user's options or else by guess."""

from collections.abc import Sequence

from kernelsearch._data.cells import examples
from kernelsearch._data.columns import categorical_column, guess_column, numeric_column
from kernelsearch._data.limits import check_shape
from kernelsearch._data.schema import Column, Schema
from kernelsearch._data.table import TARGET_NAMES, Table
from kernelsearch._errors import KernelSearchError, warn


def assign_roles(table: Table, **options: Sequence[str]) -> dict[str, str]:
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


def choose_columns(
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
    check_shape(len(table), schema.width, "encoded features")
    return schema, ignored
