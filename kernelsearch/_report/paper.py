"""The page of a paper's reproduction, and the figures that only it has."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from kernelsearch._files import write_text
from kernelsearch._report import drawing
from kernelsearch._report.html import render

# Accuracies by panel, and then by kernel.
Panels = Mapping[str, Mapping[str, NDArray[np.float64]]]
_PAGE_WIDTH = 1080


class Table(NamedTuple):
    """The first ``n_labels`` columns hold text, and the others numbers."""

    columns: list[str]
    rows: list[list[str]]
    n_labels: int = 1


@dataclass(frozen=True)
class Section:
    """``findings`` are computed from ``table``. ``pictures`` are images by their titles."""

    title: str
    note: str
    table: Table | None = None
    findings: list[str] = field(default_factory=list)
    pictures: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Reproduction:
    title: str
    source: str
    kernels: Sequence[str]
    sections: list[Section]


def write_page(path: Path, reproduction: Reproduction) -> None:
    styles = drawing.family_styles(reproduction.kernels)
    write_text(path, render("paper.html", paper=reproduction, styles=styles))


@drawing.house_style()
def curves(label: str, x: Sequence[float], panels: Panels) -> dict[str, str]:
    """Draw accuracy against the values of ``x``, evenly spaced, and a line through the means."""
    levels, level_of = np.unique(x, return_inverse=True)
    lowest = np.nanmin([list(kernels.values()) for kernels in panels.values()])
    highest = np.nanmax([list(kernels.values()) for kernels in panels.values()])
    pictures = {}
    for title, kernels in panels.items():
        axes = drawing.new_axes(_PAGE_WIDTH // len(panels), 250)
        for name, style in drawing.family_styles(kernels).items():
            means = np.bincount(level_of, kernels[name]) / np.bincount(level_of)
            axes.plot(means, color=style.colour, lw=1.2)
            axes.plot(level_of, kernels[name], style.marker, color=style.colour, ms=7, mew=0)
        axes.set(xlabel=label, ylabel="accuracy")
        axes.set_ylim(lowest - 0.03, highest + 0.03)
        axes.set_xticks(range(len(levels)), [f"{level:g}" for level in levels])
        drawing.score_ticks(axes.yaxis, in_percent=True)
        pictures[title] = drawing.as_uri(axes)
    return pictures


@drawing.house_style()
def means(panels: Panels) -> dict[str, str]:
    pictures = {}
    for title, kernels in panels.items():
        axes = drawing.new_axes(_PAGE_WIDTH // len(panels), 200, (44, 22, 6, 6))
        for name, style in drawing.family_styles(kernels).items():
            bar = axes.bar(name, np.mean(kernels[name]), color=style.colour)
            axes.bar_label(bar, fmt="{:.1%}")
        axes.set_ylim(0, 1.12)
        axes.grid(visible=False, axis="x")
        drawing.score_ticks(axes.yaxis, in_percent=True)
        pictures[title] = drawing.as_uri(axes)
    return pictures


@drawing.house_style()
def surface(function: Callable[[NDArray[np.float64]], Any]) -> str:
    """Draw ``function``, which takes points of shape (n, 2), over the square from -1 to 1."""
    x, y = np.meshgrid(*[np.linspace(-1, 1, 25)] * 2)
    heights = function(np.column_stack([x.ravel(), y.ravel()])).reshape(x.shape)
    axes: Any = Figure((5, 4.2)).add_axes((0, 0.05, 0.92, 0.95), projection="3d")
    axes.plot_surface(x, y, heights, cmap="viridis")
    axes.set(xticks=[-1, 0, 1], yticks=[-1, 0, 1], xlabel="x₁", ylabel="x₂")
    return drawing.as_uri(axes)
