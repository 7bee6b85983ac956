"""A picture of a classifier's regions on a plane."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt

from kernelsearch._data.dataset import Dataset
from kernelsearch._data.target import Classes, Outputs
from kernelsearch._evaluation.trial import Trial
from kernelsearch._learners.contract import Predictor
from kernelsearch._model.chain import Chain
from kernelsearch._model.links import ClassLink
from kernelsearch._model.model import Model
from kernelsearch._report import drawing
from kernelsearch._report.columns import is_precomputed
from kernelsearch._report.drawing import INK, N_STYLES, Canvas, Key, Picture, key
from kernelsearch._report.plane import Plane, Trend, choose_plane
from kernelsearch._selection.verdict import Verdict
from kernelsearch._transforms.relevance import some_of

Array = NDArray[np.float64]
Predict = Callable[[Any], Outputs]

_GRID, _COARSE_GRID, _WIDE, _ROWS_DRAWN, _BLOCK_CELLS = 64, 28, 1000, 400, 2_000_000
# Only the largest regions have room for a name.
_REGIONS_NAMED, _LEAST_NAMED_SHARE = 30, 0.004
_NAME_TAG = {"boxstyle": "round,pad=0.15", "fc": "#ffffffcc", "lw": 0}


class Boundary(NamedTuple):
    """``agreement`` is the share of rows that get the same class on the plane as off it."""

    picture: Picture
    of: str
    agreement: float
    is_whole: bool


def has_plane(dataset: Dataset) -> bool:
    """Points between sparse rows, a user's own objects or a kernel's rows are not rows."""
    is_table = not dataset.is_raw and isinstance(dataset.X, np.ndarray)
    return is_table and isinstance(dataset.target, Classes) and not is_precomputed(dataset)


def rivals_of(verdict: Verdict) -> dict[str, Trial]:
    """Return the trial that is drawn beside the model, by its title, if there is one."""
    # Cells would all have to be fitted again, and a trial has no threshold to compare with.
    if not has_plane(verdict.task.dataset) or verdict.has_cells or verdict.rule.threshold:
        return {}
    trials = {"the smoothest trial": verdict.smoothest, "the best trial": verdict.best}
    others = [(title, trial) for title, trial in trials.items() if [trial] != verdict.members]
    return dict(others[:1])


def boundaries_of(verdict: Verdict, model: Model, fits: Mapping[int, Predictor]) -> list[Boundary]:
    dataset = verdict.task.dataset
    if not has_plane(dataset) or not (plane := choose_plane(dataset)):
        return []
    drawn: list[tuple[str, str, Predict]] = [("the model", str(model), partial(_outputs, model))]
    for title, trial in rivals_of(verdict).items():
        if trial.number in fits:
            drawn.append((title, str(trial.config), fits[trial.number].outputs))
    return [draw_boundary(dataset, plane, *one) for one in drawn]


def draw_boundary(
    dataset: Dataset, plane: Plane, title: str, of: str, predict: Predict
) -> Boundary:
    def on_plane(positions: Array) -> Outputs:
        n_blocks = len(positions) * len(plane.origin) // _BLOCK_CELLS + 1
        return Outputs.join([predict(plane.coded(b)) for b in np.array_split(positions, n_blocks)])

    target = dataset.target
    assert isinstance(target, Classes)
    low, high = np.quantile(plane.positions, [0, 1] if plane.is_whole else [0.005, 0.995], axis=0)
    margin = 0.07 * np.where(high > low, high - low, 1)
    size = _GRID if len(plane.origin) <= _WIDE else _COARSE_GRID
    xs, ys = np.linspace(low - margin, high + margin, size).T
    grid = on_plane(np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2))

    canvas = Canvas((350,), left=72 if plane.is_whole else 46, below=46)
    sample = some_of(np.arange(len(plane.rows)), _ROWS_DRAWN)
    rows, positions = plane.rows[sample], plane.positions[sample]
    _draw_regions(canvas.axes, xs, ys, grid, target)
    keys = _draw_rows(canvas.axes, positions, target.take(rows))
    canvas.axes.set(xlim=xs[[1, -2]], ylim=ys[[1, -2]])
    _name_axes(canvas.axes, plane)
    shown = f"{len(rows):,} of {len(dataset):,}" if len(rows) < len(dataset) else "all"
    subtitle = f"{dataset.name}: predicted regions, and {shown} rows"
    picture = canvas.picture(f"Decision boundaries of {title}", subtitle, keys)
    agreement = np.mean(on_plane(positions).predictions == predict(dataset.X[rows]).predictions)
    return Boundary(picture, of, float(agreement), plane.is_whole)


def _outputs(model: Model, X: Any) -> Outputs:
    """Return the model's predictions, with scores that cross where the predictions change."""
    if model.sole_machine:
        chain, coupled = model.sole_machine
        return Chain(chain.steps, coupled.voting).outputs(X)
    if isinstance(model.link, ClassLink) and model.link.preferences is not None:
        scores = model.decision_values(X)
        return Outputs((scores > 0) * 1 if scores.ndim == 1 else scores.argmax(axis=1), scores)
    return model.outputs(X)


def _draw_regions(axes: Axes, xs: Array, ys: Array, grid: Outputs, target: Classes) -> None:
    scores, shares = grid.by_class(), np.bincount(grid.predictions) / len(grid)
    names = drawing.class_names(target.classes, 130)
    for place, index in enumerate(np.argsort(-shares)[: np.count_nonzero(shares)]):
        is_inside = (grid.predictions == index).reshape(len(ys), len(xs))
        # Unlike the prediction, a class's lead is continuous, so a coarse grid gives true curves.
        lead = np.abs(scores[index] - np.delete(scores, index, axis=0).max(axis=0)) + 1e-12
        depth = np.where(is_inside, 1, -1) * lead.reshape(is_inside.shape)
        fill = to_rgba(drawing.class_style(index).colour, 0.2)
        region = axes.contourf(xs, ys, depth, (0, 2 * depth.max()), colors=[fill])
        region.set(edgecolor=INK, linewidth=0.6)
        if place < _REGIONS_NAMED and shares[index] >= _LEAST_NAMED_SHARE:
            room = distance_transform_edt(np.pad(is_inside[1:-1, 1:-1], 1))
            row, column = divmod(int(room.argmax()), len(xs))
            # A name near an edge leans away from it, and so stays in the picture.
            side = ("left", "center", "center", "center", "right")[5 * column // len(xs)]
            axes.text(xs[column], ys[row], names[index], ha=side, va="center", bbox=_NAME_TAG)


def _draw_rows(axes: Axes, positions: Array, truth: Classes) -> list[Key]:
    if len(truth.classes) > N_STYLES:
        axes.plot(*positions.T, "o", color=INK, ms=2.5, mew=0, alpha=0.35)
        return [key("row of any class", marker="o", color=INK, ms=4, mew=0, ls="")]
    styles = [drawing.class_style(index) for index in range(len(truth.classes))]
    # The rarest class is drawn last, on top.
    for index in np.argsort(-np.array(list(truth.counts.values()))):
        colour, marker = styles[index]
        x, y = positions[truth.values == index].T
        axes.plot(x, y, marker, color=colour, ms=6.5, mec="white", mew=0.3)
    return [style.key(label) for style, label in zip(styles, truth.classes, strict=True)]


def _name_axes(axes: Axes, plane: Plane) -> None:
    axes.grid(visible=False)
    axes.spines[:].set_visible(True)
    for axis, trends in zip((axes.xaxis, axes.yaxis), plane.axes, strict=True):
        axis.set_label_text("\n".join(map(_phrase, trends)) or "(rows spread at random)")
        if plane.is_whole and trends:
            drawing.few_ticks(axis)
        else:
            axis.set_ticks([])
    if not plane.is_whole:
        axes.xaxis.set_label_coords(0.5, -0.02)
        axes.yaxis.set_label_coords(-0.015, 0.5)


def _phrase(trend: Trend) -> str:
    name = drawing.shortened(trend.feature, 270)
    return f"{name} {trend.change} →" if trend.change else name
