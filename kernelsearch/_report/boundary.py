"""A picture of a classifier's regions on a plane."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from matplotlib.colors import to_rgba
from numpy.typing import NDArray

from kernelsearch._data.dataset import Dataset
from kernelsearch._model.model import Classifier
from kernelsearch._report.drawing import INK, N_STYLES, Style, as_uri, new_axes, style
from kernelsearch._report.plane import Plane
from kernelsearch._svm.machine import Machine

_GRID, ROWS_DRAWN = 64, 400
# Only the largest regions have room for a name.
_REGIONS_NAMED, _LEAST_NAMED_SHARE = 30, 0.003


class RegionName(NamedTuple):
    """``left`` and ``bottom`` are percentages of the picture."""

    text: str
    left: float
    bottom: float


@dataclass(frozen=True)
class Boundary:
    """``agreement`` is the share of rows that get the same class on the plane as off it."""

    uri: str
    names: list[RegionName]
    agreement: float


def class_styles(dataset: Dataset) -> dict[str, Style]:
    """Return nothing if there are more classes than colours."""
    if len(dataset.target.classes) > N_STYLES:
        return {}
    # The first style is grey, which makes a dull region.
    return {
        label: style((index + 1) % N_STYLES) for index, label in enumerate(dataset.target.classes)
    }


def draw_boundary(dataset: Dataset, plane: Plane, classifier: Classifier) -> Boundary:
    low, high = np.quantile(plane.positions, [0, 1] if plane.is_whole else [0.005, 0.995], axis=0)
    margin = 0.06 * np.maximum(high - low, 1)
    xs, ys = np.linspace(low - margin, high + margin, _GRID).T
    grid = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
    machine, preprocessor = classifier.machine, classifier.preprocessor
    leads = _leads(machine, plane.features(grid, preprocessor)).reshape(-1, _GRID, _GRID)

    axes = new_axes(500, 400, (0, 0, 0, 0))
    axes.set_axis_off()
    styles = list(class_styles(dataset).values())
    shares = (leads > 0).mean(axis=(1, 2))
    for index in np.flatnonzero(shares).tolist():
        colour = (styles[index] if styles else style(index)).colour
        levels = 0, 2 * leads[index].max()
        region = axes.contourf(xs, ys, leads[index], levels, colors=[to_rgba(colour, 0.2)])
        region.set(edgecolor=INK, linewidth=0.8)
    rows, positions = plane.rows[:ROWS_DRAWN], plane.positions[:ROWS_DRAWN]
    for index, look in enumerate(styles):
        x, y = positions[dataset.target.values[rows] == index].T
        axes.plot(x, y, look.marker, color=look.colour, ms=6.5, mec="white", mew=0.3)
    if not styles:
        axes.plot(*positions.T, "o", color=INK, ms=2, mew=0, alpha=0.35)
    axes.set(xlim=xs[[1, -2]], ylim=ys[[1, -2]])

    largest = np.argsort(-shares)[: min(_REGIONS_NAMED, (shares >= _LEAST_NAMED_SHARE).sum())]
    names = [
        RegionName(dataset.target.classes[index], *_middle(leads[index] > 0)) for index in largest
    ]
    on_plane = machine.predict(plane.features(positions, preprocessor))
    agreement = np.mean(on_plane == classifier.predict(dataset.X[rows]))
    return Boundary(as_uri(axes), names, float(agreement))


def _leads(machine: Machine, X: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return each class's decision against its closest rival: (classes, rows).

    It is positive where the class wins all of its pairs. Unlike votes it is continuous, so a
    coarse grid gives true curves.
    """
    first, second = machine.pairs
    signs = [1.0 * (first == index) - (second == index) for index in range(machine.n_classes)]
    return np.hstack(
        [
            [(block[:, sign != 0] * sign[sign != 0]).min(axis=1) for sign in signs]
            for block in machine.decision_blocks(X)
        ]
    )


def _middle(region: NDArray[np.bool_]) -> tuple[float, float]:
    """Return the point that is furthest inside ``region``, in percent of the picture."""
    from scipy.ndimage import distance_transform_edt

    depth = distance_transform_edt(np.pad(region[1:-1, 1:-1], 1))
    row, column = np.unravel_index(depth.argmax(), depth.shape)
    return 100 * float(column - 1) / (_GRID - 3), 100 * float(row - 1) / (_GRID - 3)
