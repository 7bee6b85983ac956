"""How far a regression's out-of-fold predictions are from the truth."""

from typing import Any

import numpy as np

from kernelsearch._report import drawing
from kernelsearch._report.drawing import BLUE, INK, Canvas, Picture, key
from kernelsearch._report.tables import Table
from kernelsearch._scorers.lookup import SCORERS
from kernelsearch._selection.verdict import Verdict
from kernelsearch._transforms.relevance import some_of

_ROWS_DRAWN, _COVERED = 1200, 0.9
_DOT: dict[str, Any] = {"marker": "o", "ls": "", "color": BLUE, "ms": 4, "mew": 0, "alpha": 0.5}
_EXACT: dict[str, Any] = {"color": INK, "lw": 1}
_BOUND: dict[str, Any] = _EXACT | {"ls": "--"}


def error_table(verdict: Verdict) -> Table:
    truth, outputs = verdict.task.truth, verdict.choice.outputs
    titles = {"mae": "Mean absolute error", "rmse": "Root mean squared error"}
    rows = [
        [title, SCORERS[name].format(SCORERS[name].score(truth, outputs))]
        for name, title in titles.items()
    ]
    rows.append([f"{_COVERED:.0%} of the errors are within", f"±{_amount(_bound(verdict))}"])
    rows.append(["For scale: the target's standard deviation", _amount(_spread(verdict))])
    return Table(["In the target's units", "Value"], rows)


def residual_pictures(verdict: Verdict) -> list[Picture]:
    """Return predicted against actual values, and the residuals against the predictions."""
    task, truth = verdict.task, verdict.task.truth
    counted = np.arange(len(truth)) if truth.weights is None else np.flatnonzero(truth.weights)
    rows = some_of(counted, _ROWS_DRAWN)
    actual, predicted = truth.values[rows], verdict.choice.outputs.predictions[rows]
    name = drawing.shortened(truth.name, 180)
    subtitle = f"{task.dataset.name}: out of fold"
    if len(rows) < len(counted):
        subtitle += f", {len(rows):,} of {len(counted):,} predictions"
    keys = [key("row", **_DOT), key("no error", **_EXACT)]

    canvas = _scatter(actual, predicted, f"actual {name}", f"predicted {name}")
    ends = drawing.padded(min(actual.min(), predicted.min()), max(actual.max(), predicted.max()))
    canvas.axes.plot(ends, ends, **_EXACT)
    canvas.axes.set(xlim=ends, ylim=ends)
    against_actual = canvas.picture("Predicted against actual values", subtitle, keys)

    canvas = _scatter(predicted, actual - predicted, f"predicted {name}", "actual minus predicted")
    canvas.axes.axhline(0, **_EXACT)
    for side in (-1, 1):
        canvas.axes.axhline(side * _bound(verdict), **_BOUND)
    keys.append(key(f"{_COVERED:.0%} of errors", **_BOUND))
    return [against_actual, canvas.picture("Residuals", subtitle, keys)]


def _scatter(x: Any, y: Any, across: str, up: str) -> Canvas:
    canvas = Canvas((310,), left=84, right=28, below=54)
    canvas.axes.plot(x, y, **_DOT)
    canvas.axes.set(xlabel=across, ylabel=up)
    drawing.few_ticks(canvas.axes.xaxis)
    drawing.few_ticks(canvas.axes.yaxis)
    return canvas


def _bound(verdict: Verdict) -> float:
    truth = verdict.task.truth
    errors = np.abs(verdict.choice.outputs.predictions - truth.values)
    return float(np.quantile(errors, _COVERED, weights=truth.weights, method="inverted_cdf"))


def _spread(verdict: Verdict) -> float:
    truth = verdict.task.truth
    return float(np.sqrt(np.cov(truth.values, aweights=truth.weights, ddof=0)))


def _amount(value: float) -> str:
    return SCORERS["mae"].format_loss(value)
