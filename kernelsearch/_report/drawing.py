"""What all figures share: colours, markers, axes and the way into a page.

No text of the user's is ever given to matplotlib, which would read ``$`` as mathematics and lacks
most scripts. Titles, legends and column names are HTML, beside or over the picture.
"""

import base64
import io
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from kernelsearch._kernels.builtin import FAMILIES

INK, GREY = "#1c2430", "#8a94a0"
# The colours of Okabe and Ito, which the colour-blind can tell apart. Shapes back them up.
_COLOURS = ("#555555", "#E69F00", "#0072B2", "#009E73", "#CC79A7", "#D55E00", "#56B4E9")
_SHAPES = (("s", "■"), ("^", "▲"), ("o", "●"), ("v", "▼"), ("D", "◆"), ("P", "✚"), ("X", "✖"))
N_STYLES = len(_COLOURS)

# A figure's point is a pixel of the page, so that text has the same size in all of them.
_POINTS_PER_INCH = 72
_RC: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "kernelsearch",
    "font.size": 12,
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e9ecf0",
    **{f"{axis}tick.labelsize": 11 for axis in "xy"},
    **{f"{axis}tick.major.size": 0 for axis in "xy"},
}


@dataclass(frozen=True)
class Style:
    """How a family or a class is drawn. ``glyph`` is its marker as a character."""

    colour: str
    marker: str
    glyph: str


def style(index: int) -> Style:
    # The shapes shift with each round of the colours, so that the pairs do not repeat.
    return Style(_COLOURS[index % N_STYLES], *_SHAPES[(index + index // N_STYLES) % N_STYLES])


def family_styles(used: Collection[str]) -> dict[str, Style]:
    """A built-in family looks the same on every page."""
    names = dict.fromkeys([*(family.name for family in FAMILIES), *sorted(used)])
    return {name: style(index) for index, name in enumerate(names) if name in used}


@contextmanager
def house_style() -> Iterator[None]:
    """Set a user's matplotlibrc aside while drawing. The SVG options have no other way in."""
    with matplotlib.style.context(["default", _RC]):
        yield


def new_axes(width: int, height: int, margins: Sequence[int] = (58, 42, 12, 10)) -> Axes:
    """Sizes are in pixels: left, bottom, right, top. Fixed margins spare a layout pass."""
    left, bottom, right, top = margins
    figure = Figure((width / _POINTS_PER_INCH, height / _POINTS_PER_INCH))
    inner = (width - left - right) / width, (height - bottom - top) / height
    axes = figure.add_axes((left / width, bottom / height, *inner))
    # Left to itself, matplotlib measures every tick label again to place these.
    axes.xaxis.set_label_coords(0.5, -22 / (inner[1] * height))
    axes.yaxis.set_label_coords((16 - left) / (inner[0] * width), 0.5)
    axes.set_title("", y=1)
    return axes


def few_ticks(axis: Axis, *, integer: bool = False) -> None:
    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=integer))


def score_ticks(axis: Axis, in_percent: bool) -> None:
    """No score is above 1, though a figure's margin may be."""
    few_ticks(axis)
    text = "{1:g}%" if in_percent else "{0:g}"
    axis.set_major_formatter(lambda x, _: text.format(x, 100 * x) if x < 1 + 1e-9 else "")


def log_ticks(axis: Axis, most: int) -> None:
    axis.set_major_locator(LogLocator(numticks=most))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(lambda x, _: f"{x:g}")


def as_uri(axes: Axes) -> str:
    """Return the figure of ``axes`` as the address of an image, which holds the image itself."""
    figure, svg = axes.get_figure(root=True), io.BytesIO()
    assert figure is not None
    figure.savefig(svg, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
