"""ROC, precision-recall and calibration curves, from the model's out-of-fold scores."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn import metrics

from kernelsearch._data.target import Classes
from kernelsearch._model.calibration import Calibration
from kernelsearch._report import drawing
from kernelsearch._report.confusion import hardest_classes
from kernelsearch._report.drawing import GREY, N_STYLES, Canvas, Key, Picture, key
from kernelsearch._report.marks import RING
from kernelsearch._selection.verdict import Verdict

Array = NDArray[np.float64]

_MOST_BINS, _ROWS_PER_BIN, _STEPS_DRAWN = 10, 20, 400
_REFERENCE: dict[str, Any] = {"color": GREY, "ls": "--", "lw": 1}
_OWN_LABELS: dict[str, Any] = RING | {"ms": 10, "mew": 1.5}


class Ranking(NamedTuple):
    """One class against the rest. ``chances`` are None where the model's own are not known."""

    code: int
    is_member: NDArray[np.bool_]
    is_predicted: NDArray[np.bool_]
    scores: Array
    chances: Array | None
    weights: Array

    def share(self, of: NDArray[np.bool_], among: NDArray[np.bool_]) -> float:
        total = self.weights[among].sum()
        return self.weights[of & among].sum() / total if total else np.nan


class Curve(NamedTuple):
    """``point`` is where the model's own labels lie, and ``area`` sums the curve up."""

    x: Array
    y: Array
    point: tuple[float, float] | None = None
    area: float | None = None


def rankings_of(verdict: Verdict, truth: Classes) -> list[Ranking]:
    """Return the positive class of two, or else as many as there are colours."""
    outputs = verdict.choice.outputs
    if outputs.scores is None:  # Version 1.0 kept only the labels.
        return []
    is_binary = len(truth.classes) == 2
    is_calibrated = verdict.rule.needs_scores or verdict.task.scorer.needs == "probabilities"
    calibrated = outputs if is_calibrated else Calibration.fit(truth, outputs).apply(outputs)
    chances = calibrated.probabilities().T
    # A calibration would flatten scores that point the wrong way.
    scores = outputs.by_class() if is_binary else chances
    # A lone machine of more classes gets its probabilities from pairs, which trials do not keep.
    are_the_models = is_binary or is_calibrated
    weights = np.ones(len(truth)) if truth.weights is None else truth.weights
    counted = weights > 0
    rankings = (
        Ranking(
            index,
            truth.values[counted] == index,
            outputs.predictions[counted] == index,
            scores[index][counted],
            chances[index][counted] if are_the_models else None,
            weights[counted],
        )
        for index in ([truth.positive] if is_binary else hardest_classes(verdict, N_STYLES))
    )
    return [one for one in rankings if one.is_member.any() and not one.is_member.all()]


def roc(one: Ranking) -> Curve:
    x, y, _ = metrics.roc_curve(one.is_member, one.scores, sample_weight=one.weights)
    point = one.share(one.is_predicted, ~one.is_member), one.share(one.is_predicted, one.is_member)
    return Curve(x, y, point, metrics.auc(x, y))


def precision_recall(one: Ranking) -> Curve:
    y, x, _ = metrics.precision_recall_curve(one.is_member, one.scores, sample_weight=one.weights)
    point = one.share(one.is_predicted, one.is_member), one.share(one.is_member, one.is_predicted)
    return Curve(x, y, point, float(-np.diff(x) @ y[:-1]))


def calibration(one: Ranking) -> Curve:
    """As scikit-learn's ``calibration_curve`` with bins by quantile, which takes no weights."""
    assert one.chances is not None
    n_bins = int(np.clip(len(one.chances) // _ROWS_PER_BIN, 2, _MOST_BINS))
    edges = np.quantile(one.chances, np.linspace(0, 1, n_bins + 1)[1:-1])
    bins = np.unique(np.searchsorted(edges, one.chances), return_inverse=True)[1]
    totals = np.bincount(bins, one.weights)
    x, y = (np.bincount(bins, one.weights * of) / totals for of in (one.chances, one.is_member))
    return Curve(x, y)


def curve_pictures(verdict: Verdict, truth: Classes) -> dict[str, Picture]:
    """Return the curves that can be drawn: ``roc``, ``precision_recall`` and ``calibration``."""
    if not (rankings := rankings_of(verdict, truth)):
        return {}
    canvas, pictures = Canvas(), {}
    axes, subtitle = canvas.axes, f"{verdict.task.dataset.name}: out of fold"
    if len(truth.classes) > N_STYLES:
        subtitle += ", the hardest classes, each against the rest"
    elif len(truth.classes) > 2:
        subtitle += ", each class against the rest"
    threshold = verdict.choice.threshold
    own = "the model's labels" if threshold is None else f"threshold {threshold:.3g}"
    axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    for axis in (axes.xaxis, axes.yaxis):
        drawing.percent_ticks(axis, most=6)
    names = drawing.distinct_names([truth.classes[one.code] for one in rankings], 280)

    def picture(title: str, curves: list[Curve], area: str, reference: str, **look: Any) -> Picture:
        keys: list[Key] = []
        for place, (name, curve) in enumerate(zip(names, curves, strict=True)):
            colour = drawing.class_style(place if names[1:] else 1).colour
            (line,) = axes.plot(*_thinned(curve), color=colour, lw=1.6, **look)
            keys.append((line, f"{name} ({area} {curve.area:.3f})" if area else name))
        if points := [curve.point for curve in curves if curve.point]:
            axes.plot(*zip(*points, strict=True), **_OWN_LABELS)
            keys.append(key(own, **_OWN_LABELS))
        return canvas.picture(title, subtitle, [*keys, key(reference, **_REFERENCE)])

    with canvas.layer():
        axes.plot([0, 1], [0, 1], **_REFERENCE)
        axes.set(xlabel="false positive rate", ylabel="recall")
        pictures["roc"] = picture("ROC curve", list(map(roc, rankings)), "AUC", "guessing")
    with canvas.layer():
        for one in rankings:
            axes.plot([0, 1], [np.average(one.is_member, weights=one.weights)] * 2, **_REFERENCE)
        axes.set(xlabel="recall", ylabel="precision")
        curves = list(map(precision_recall, rankings))
        pictures["precision_recall"] = picture(
            "Precision against recall", curves, "AP", "guessing", drawstyle="steps-post"
        )
    if rankings[0].chances is not None:
        axes.plot([0, 1], [0, 1], **_REFERENCE)
        axes.set(xlabel="predicted probability", ylabel="share of rows in the class")
        curves = list(map(calibration, rankings))
        pictures["calibration"] = picture("Calibration", curves, "", "perfect", marker="o")
    return pictures


def _thinned(curve: Curve) -> tuple[Array, Array]:
    """Leave out the points that lie within about a pixel of both their neighbours."""
    points = np.column_stack([curve.x, curve.y])
    moves = np.diff(np.round(points * _STEPS_DRAWN), axis=0).any(axis=1)
    x, y = points[np.r_[True, moves] | np.r_[moves, True]].T
    return x, y
