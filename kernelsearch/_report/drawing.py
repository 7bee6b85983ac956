"""What all figures share: colours, markers, axes, and a canvas that becomes one complete SVG."""

import base64
import io
import textwrap
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from math import ceil
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator
from matplotlib.transforms import Bbox

from kernelsearch._console import printable
from kernelsearch._kernels.builtin import FAMILIES
from kernelsearch._scorers.contract import Scorer

INK, GREY, BLUE, ORANGE = "#1c2430", "#77828f", "#0072B2", "#D55E00"
# The colours of Okabe and Ito, which the colour-blind can tell apart. Shapes back them up.
_COLOURS = ("#555555", "#E69F00", BLUE, "#009E73", "#CC79A7", ORANGE, "#56B4E9")
_MARKERS = "s^ovDPX"
N_STYLES = len(_COLOURS)

# A figure's point is a pixel of the page. At this width two fit a page, and one a phone.
WIDTH, _POINTS_PER_INCH = 480, 72
_TEXT, _TITLE, _LINE, _EDGE = 13, 14, 19, 8
_GAP_BETWEEN_PANELS, _LEGEND_KEY, _LINES_FOR_CLASSES = 16, 42, 10
_RC: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "kernelsearch",
    # A label may hold dollar signs.
    "text.parse_math": False,
    "text.color": INK,
    "font.size": _TEXT,
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.formatter.limits": (-3, 5),
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e3e7ec",
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0,
    "legend.labelspacing": 0.35,
    "legend.columnspacing": 1.0,
    "legend.handlelength": 1.7,
    "legend.handletextpad": 0.4,
    **{f"{axis}tick.labelsize": _TEXT - 1 for axis in "xy"},
    **{f"{axis}tick.major.size": 0 for axis in "xy"},
}

# What a legend shows, and its name.
Key = tuple[Artist, str]


class Picture(NamedTuple):
    """``uri`` is the address of an SVG image, and holds the image itself."""

    title: str
    uri: str


class Style(NamedTuple):
    """How a family or a class is drawn."""

    colour: str
    marker: str

    def key(self, name: str, line: str = "") -> Key:
        return key(name, color=self.colour, marker=self.marker, ls=line, mew=0, ms=8)


class Canvas:
    """Panels above each other, which share their horizontal axis. Sizes are in pixels.

    Fixed margins spare matplotlib a layout pass, which would double the time.
    """

    def __init__(
        self,
        heights: Sequence[float] = (270,),
        width: float = WIDTH,
        *,
        left: float = 72,
        right: float = 18,
        below: float = 46,
    ) -> None:
        self._width = width
        self._height = sum(heights) + _GAP_BETWEEN_PANELS * (len(heights) - 1) + below
        self.figure = Figure((width / _POINTS_PER_INCH, self._height / _POINTS_PER_INCH))
        self.panels: list[Axes] = []
        inner, top = width - left - right, self._height
        for height in heights:
            axes = self.figure.add_axes(self._box(left, top - height, inner, height))
            # Left to itself, matplotlib measures every tick label again to place these.
            axes.xaxis.set_label_coords(0.5, (_LINE + 3 - below) / height)
            axes.yaxis.set_label_coords((_LINE - left) / inner, 0.5)
            axes.set_title("", y=1)
            self.panels.append(axes)
            top -= height + _GAP_BETWEEN_PANELS
        for axes in self.panels[:-1]:
            axes.tick_params(labelbottom=False)
        self._beside = self._box(width - right + 10, below, 12, self._height - below)

    @property
    def axes(self) -> Axes:
        return self.panels[-1]

    def colour_bar(self, colours: ScalarMappable, label: str) -> Axis:
        """It needs a ``right`` margin of about 100."""
        bar = self.figure.colorbar(colours, self.figure.add_axes(self._beside), label=label)
        assert bar.solids is not None
        bar.solids.set(rasterized=False, edgecolor="face")
        return bar.ax.yaxis

    def picture(self, title: str, subtitle: str, keys: Sequence[Key] = ()) -> Picture:
        """Return what is drawn so far, with a heading above and a legend below."""
        room = self._width - 2 * _EDGE
        top = self._height + 2 * _LINE + 2 * _EDGE + 6
        bold = {"size": _TITLE, "weight": "bold"}
        added: list[Artist] = [
            self._text(shortened(title, room, **bold), top - _LINE, **bold),
            self._text(shortened(subtitle, room), top - 2 * _LINE, color="#566170"),
        ]
        bottom = 0
        if keys:
            names = distinct_names([name for _, name in keys], room - _LEGEND_KEY)
            n_columns = int(max(room // (max(map(text_width, names)) + _LEGEND_KEY), 1))
            bottom = -_LINE * ceil(len(keys) / n_columns) - _EDGE
            corner = self._box(_EDGE, -4, 0, 0)[:2]
            handles = [handle for handle, _ in keys]
            added.append(
                self.figure.legend(
                    handles, names, loc="upper left", bbox_to_anchor=corner, ncols=n_columns
                )
            )
        extent = Bbox(np.array([[0, bottom], [self._width, top]]) / _POINTS_PER_INCH)
        svg, metadata = io.BytesIO(), {"Date": None, "Title": printable(title)}
        self.figure.savefig(svg, format="svg", bbox_inches=extent, metadata=metadata)
        for artist in added:
            artist.remove()
        return Picture(
            title, f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
        )

    @contextmanager
    def layer(self) -> Iterator[None]:
        """Rub out afterwards what is plotted meanwhile. Axes cost more than what is on them."""
        before = {line for axes in self.panels for line in axes.lines}
        yield
        for line in {line for axes in self.panels for line in axes.lines} - before:
            line.remove()

    def _box(self, x: float, y: float, width: float, height: float) -> Any:
        return x / self._width, y / self._height, width / self._width, height / self._height

    def _text(self, text: str, y: float, **look: Any) -> Artist:
        return self.figure.text(_EDGE / self._width, y / self._height, text, **look)


@contextmanager
def house_style() -> Iterator[None]:
    """Set a user's matplotlibrc aside while drawing. The SVG options have no other way in."""
    with matplotlib.style.context(["default", _RC]), warnings.catch_warnings():
        # Text stays text in the SVG, so the viewer's fonts draw it.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def style(index: int) -> Style:
    # The shapes shift with each round of the colours, so that the pairs do not repeat.
    return Style(_COLOURS[index % N_STYLES], _MARKERS[(index + index // N_STYLES) % N_STYLES])


def class_style(index: int) -> Style:
    """The first style is grey, which makes a dull region."""
    return style((index + 1) % N_STYLES)


def family_styles(used: Collection[str]) -> Mapping[str, Style]:
    """A built-in family looks the same on every page."""
    names = dict.fromkeys([*(family.name for family in FAMILIES), *sorted(used)])
    return {name: style(index) for index, name in enumerate(names) if name in used}


def key(name: str, **look: Any) -> Key:
    return Line2D([], [], **look), name


def text_width(text: str, **font: Any) -> float:
    measure, properties = text_to_path.get_text_width_height_descent, FontProperties(**font)
    return max(measure(line, properties, ismath=False)[0] for line in text.split("\n"))


def shortened(text: str, room: float, **font: Any) -> str:
    """Return text that fits ``room`` pixels. Its middle goes, since names differ at their ends."""
    shown = text = printable(text)
    half = min(len(text) // 2, int(room / 6))
    while half and text_width(shown, **font) > room:
        shown, half = f"{text[:half]}…{text[-half:]}", half - 1
    return shown


def distinct_names(names: Sequence[str], room: float) -> list[str]:
    """Shorten each name, and number them if that makes two alike."""
    short = [shortened(name, room) for name in names]
    if len(set(short)) == len(set(names)):
        return short
    return [shortened(f"{place}: {name}", room) for place, name in enumerate(names, 1)]


def class_names(names: Sequence[str], room: float) -> list[str]:
    """Return distinct names about ``room`` wide. The fewer they are, the more lines each gets."""
    n_lines = int(np.clip(_LINES_FOR_CLASSES // len(names), 1, 3))
    return [
        textwrap.fill(name, int(len(name) * room / width))
        if n_lines > 1 and (width := text_width(name)) > room
        else name
        for name in distinct_names(names, n_lines * room)
    ]


def score_name(scorer: Scorer) -> str:
    return shortened(scorer.name, 150) + (" (lower is better)" if scorer.sign < 0 else "")


def few_ticks(axis: Axis, *, integer: bool = False, most: int = 5) -> None:
    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10], integer=integer))


def percent_ticks(axis: Axis, most: int = 5) -> None:
    """No share is above 1, though a figure's margin may be."""
    few_ticks(axis, most=most)
    axis.set_major_formatter(lambda x, _: f"{100 * x:zg}%" if x < 1 + 1e-9 else "")


def score_ticks(axis: Axis, scorer: Scorer) -> None:
    (percent_ticks if scorer.is_percent else few_ticks)(axis)


def log_ticks(axis: Axis, most: int) -> None:
    axis.set_major_locator(LogLocator(numticks=most))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(lambda x, _: f"{x:g}")


def padded(low: float, high: float) -> tuple[float, float]:
    margin = 0.06 * (high - low or abs(high) or 1)
    return low - margin, high + margin


def log_padded(values: Iterable[float]) -> tuple[float, float]:
    """Span at least a factor of ten, so that there is a tick."""
    exponents = np.log10(list(values))
    margin = max(0.25, (1.1 - np.ptp(exponents)) / 2)
    return 10 ** (exponents.min() - margin), 10 ** (exponents.max() + margin)
