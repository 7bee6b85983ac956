"""The page of a paper's reproduction, and the figures that only it has."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsearch._files import write_text
from kernelsearch._report import drawing
from kernelsearch._report.drawing import Canvas
from kernelsearch._report.html import render
from kernelsearch._report.tables import Table

__all__ = ["Reproduction", "Section", "Table", "curves", "means", "surface", "write_page"]

# Accuracies by panel, and then by kernel.
Panels = Mapping[str, Mapping[str, NDArray[np.float64]]]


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
    """``summary`` says in a few sentences how much of the paper holds."""

    title: str
    source: str
    summary: list[str]
    sections: list[Section]


def write_page(path: Path, reproduction: Reproduction) -> None:
    write_text(path, render("paper.html", paper=reproduction))


@drawing.house_style()
def curves(label: str, x: Sequence[float], panels: Panels, subject: str) -> dict[str, str]:
    """Draw accuracy against the values of ``x``, evenly spaced, and a line through the means."""
    levels, level_of = np.unique(x, return_inverse=True)
    everything = [list(kernels.values()) for kernels in panels.values()]
    canvas, pictures = Canvas((230,)), {}
    axes = canvas.axes
    axes.set(xlabel=label, ylabel="accuracy")
    axes.set_ylim(np.nanmin(everything) - 0.03, np.nanmax(everything) + 0.03)
    axes.set_xticks(range(len(levels)), [f"{level:g}" for level in levels])
    drawing.percent_ticks(axes.yaxis)
    title = f"Accuracy against {label} on {subject}"
    for panel, kernels in panels.items():
        styles = drawing.family_styles(kernels)
        # Some families have similar colours, and these lines often cross.
        dashes = dict(zip(styles, cycle((":", "--", "-"))))
        with canvas.layer():
            for name, style in styles.items():
                means = np.bincount(level_of, kernels[name]) / np.bincount(level_of)
                axes.plot(means, color=style.colour, lw=1.4, ls=dashes[name])
                axes.plot(level_of, kernels[name], style.marker, color=style.colour, ms=7, mew=0)
            keys = [style.key(name, dashes[name]) for name, style in styles.items()]
            pictures[panel] = canvas.picture(title, panel, keys).uri
    return pictures


@drawing.house_style()
def means(panels: Panels, subject: str) -> dict[str, str]:
    pictures = {}
    for panel, kernels in panels.items():
        canvas = Canvas((170,))
        axes = canvas.axes
        for name, style in drawing.family_styles(kernels).items():
            bar = axes.bar(name, np.mean(kernels[name]), color=style.colour)
            axes.bar_label(bar, fmt="{:.1%}")
        axes.set(xlabel="kernel", ylabel="mean accuracy", ylim=(0, 1.12))
        axes.grid(visible=False)
        drawing.percent_ticks(axes.yaxis)
        pictures[panel] = canvas.picture(f"Mean accuracy on {subject}", panel).uri
    return pictures


@drawing.house_style()
def surface(function: Callable[[NDArray[np.float64]], Any], name: str) -> str:
    """Draw ``function``, which takes points of shape (n, 2), over the square from -1 to 1."""
    x, y = np.meshgrid(*[np.linspace(-1, 1, 25)] * 2)
    heights = function(np.column_stack([x.ravel(), y.ravel()])).reshape(x.shape)
    canvas = Canvas((300,))
    canvas.axes.remove()
    axes: Any = canvas.figure.add_axes((0, 0.08, 0.94, 0.96), projection="3d")
    axes.plot_surface(x, y, heights, cmap="viridis")
    axes.set(xticks=[-1, 0, 1], yticks=[-1, 0, 1], xlabel="x₁", ylabel="x₂")
    axes.set_zlabel("k(x, z)", labelpad=10)
    title = f"The shape of the {name} kernel"
    return canvas.picture(title, "Its value at each point x, for one fixed z").uri
