"""Which classes the model finds, and what it takes them for."""

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import PowerNorm
from numpy.typing import NDArray

from kernelsearch._data.target import Classes
from kernelsearch._report import drawing
from kernelsearch._report.drawing import INK, WIDTH, Canvas, Picture
from kernelsearch._report.tables import Table
from kernelsearch._selection.verdict import Verdict

MOST_CLASSES = 26
_NAME_ROOM, _LEAST_CELL, _RIGHT = 130, 22, 92
# On a darker cell than this share, a number is white.
_DARK = 0.4


def hardest_classes(verdict: Verdict, most: int) -> NDArray[np.intp]:
    """Return up to ``most`` classes, in their order: those with the lowest recall."""
    was_scored = verdict.confusion.sum(axis=1) > 0
    recall = np.where(was_scored, list(verdict.recall.values()), np.inf)
    return np.sort(np.argsort(recall, kind="stable")[:most])


def class_tables(verdict: Verdict, target: Classes) -> tuple[Table, Table]:
    """Return the classes that the confusion matrix shows, and the others."""
    confusion, recall, precision, rows = verdict.confusion, verdict.recall, verdict.precision, []
    for index, (label, count) in enumerate(target.counts.items()):
        total, mistakes = confusion[index].sum(), confusion[index].copy()
        mistakes[index] = 0
        rival = f"{target.classes[mistakes.argmax()]} ({mistakes.max() / (total or 1):.1%})"
        rows.append(
            [
                label,
                rival if mistakes.any() else "",
                f"{count:,}",
                f"{recall[label]:.1%}" if total else "not scored",
                f"{precision[label]:.1%}" if confusion[:, index].any() else "never predicted",
            ]
        )
    shown = set(hardest_classes(verdict, MOST_CLASSES).tolist())
    table = Table(["Class", "Most often mistaken for", "Rows", "Recall", "Precision"], [], 2)
    return (
        table._replace(rows=[row for index, row in enumerate(rows) if index in shown]),
        table._replace(rows=[row for index, row in enumerate(rows) if index not in shown]),
    )


def confusion_picture(verdict: Verdict, target: Classes) -> Picture:
    shown = hardest_classes(verdict, MOST_CLASSES)
    counts, totals = verdict.confusion[np.ix_(shown, shown)], verdict.confusion[shown].sum(axis=1)
    shares = counts / np.where(totals > 0, totals, 1)[:, None]
    names = drawing.class_names([target.classes[index] for index in shown], _NAME_ROOM)
    longest, places = max(map(drawing.text_width, names)), np.arange(len(names))
    left = longest + 36
    cell = max((WIDTH - left - _RIGHT) / len(names), _LEAST_CELL)
    is_upright = longest > cell - 2
    canvas = Canvas(
        (min(cell, 80) * len(names),),
        left + cell * len(names) + _RIGHT,
        left=left,
        right=_RIGHT,
        below=left if is_upright else 46,
    )
    axes, colours = canvas.axes, ScalarMappable(PowerNorm(0.5, 0, 1), "Blues")
    rows, columns = np.nonzero(counts)
    fills = colours.to_rgba(shares[rows, columns])
    axes.bar(columns, 1, 1, rows - 0.5, color=fills, ec="white", lw=0.5)
    drawing.percent_ticks(canvas.colour_bar(colours, "share of the true class"))
    texts = [f"{n:.0f}" if n >= 100 else f"{n:.3g}" for n in counts[rows, columns]]
    size = min(13, (cell - 2) / (0.64 * max(map(len, texts), default=1)))
    for row, column, text in zip(rows.tolist(), columns.tolist(), texts, strict=True):
        colour = "white" if shares[row, column] > _DARK else INK
        axes.text(column, row, text, color=colour, size=size, ha="center", va="center")
    axes.set_xticks(places, names, rotation=90 if is_upright else 0)
    axes.set_yticks(places, names)
    axes.set(xlim=(-0.5, len(names) - 0.5), ylim=(len(names) - 0.5, -0.5))
    axes.set(xlabel="predicted class", ylabel="true class")
    axes.grid(visible=False)
    counted = "out-of-fold predictions" if target.weights is None else "weights, out of fold"
    which = f" of the {len(shown)} hardest classes" if len(shown) < len(target.classes) else ""
    return canvas.picture(f"Confusion matrix{which}", f"{verdict.task.dataset.name}: {counted}")
