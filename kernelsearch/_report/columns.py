"""The columns that the model reads, and how much each matters."""

from typing import NamedTuple

import numpy as np

from kernelsearch._data.dataset import Dataset
from kernelsearch._report import drawing
from kernelsearch._report.drawing import BLUE, GREY, Canvas, Picture
from kernelsearch._report.tables import Table, without_blanks
from kernelsearch._selection.verdict import Verdict

_IN_TABLE, _IN_PICTURE = 25, 15
_NAME_ROOM, _BAR = 190, 22


class Columns(NamedTuple):
    """``table`` has those that matter most, and ``others`` the names of the rest."""

    table: Table
    others: list[str]


def is_precomputed(dataset: Dataset) -> bool:
    """The rows of a precomputed kernel end with their own number, which the schema lacks."""
    return not dataset.is_raw and dataset.X.shape[1] != len(dataset.schema.columns)


def columns_of(verdict: Verdict) -> Columns:
    dataset, losses = verdict.task.dataset, verdict.importance
    columns = sorted(dataset.schema.columns, key=lambda column: -losses.get(column.name, -np.inf))
    rows = []
    for column in columns[:_IN_TABLE]:
        kind = "number" if column.categories is None else f"{len(column.categories):,} categories"
        loss = verdict.task.scorer.format_loss(losses[column.name]) if column.name in losses else ""
        rows.append([column.name, "as given" if dataset.is_raw else kind, loss.replace("-", "−")])
    table = without_blanks(Table(["Column", "Read as", "Loss"], rows, 2))
    return Columns(table, [column.name for column in columns[_IN_TABLE:]])


def importance_picture(verdict: Verdict) -> Picture | None:
    losses, scorer = dict(list(verdict.importance.items())[:_IN_PICTURE]), verdict.task.scorer
    if len(losses) < 2:
        return None
    names = drawing.distinct_names(list(losses), _NAME_ROOM)
    canvas = Canvas((max(_BAR * len(names), 66),), left=max(map(drawing.text_width, names)) + 36)
    axes, factor = canvas.axes, 100 if scorer.is_percent else 1
    axes.barh(range(len(names)), [factor * loss for loss in losses.values()], 0.7, color=BLUE)
    axes.axvline(0, color=GREY, lw=1)
    axes.set_yticks(range(len(names)), names)
    axes.grid(visible=False, axis="y")
    change = f"{'fall' if scorer.sign > 0 else 'rise'} in {drawing.shortened(scorer.name, 140)}"
    axes.set_xlabel(f"{change}, in points" if scorer.is_percent else change)
    axes.set(ylim=(len(names) - 0.4, -0.6), ylabel="column")
    drawing.few_ticks(axes.xaxis, most=4)
    subtitle = f"{verdict.task.dataset.name}: the loss when a column is shuffled"
    n_columns = len(verdict.task.dataset.schema.columns)
    which = f": the first {len(names)} of {n_columns:,}" if len(names) < n_columns else ""
    return canvas.picture(f"Which columns matter{which}", subtitle)
