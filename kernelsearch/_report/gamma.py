"""Score and bend against gamma: whether a small gamma gives a smooth function, and at what cost."""

from math import ceil, log10
from typing import Any

from matplotlib.patches import Patch

from kernelsearch._evaluation.smoothness import LOW_BEND
from kernelsearch._evaluation.trial import Trial
from kernelsearch._learners.config import SMALL_RELATIVE_GAMMA
from kernelsearch._report import drawing
from kernelsearch._report.drawing import Canvas, Key, Picture, key
from kernelsearch._report.marks import FRAME, RING, Marks, bend_of, gamma_of, plot, pruned_key

RELATIVE_GAMMA = "relative γ (γ × typical distance)"
_SMALL: dict[str, Any] = {"color": "#f5cd47", "alpha": 0.22}
_SMOOTH: dict[str, Any] = {"color": "#009E73", "alpha": 0.13}
_STEPS_PER_DECADE = 2


def gamma_pictures(marks: Marks) -> list[Picture]:
    """Return a figure of all families, then of each with several trials."""
    trials = [trial for trial in marks.scored if trial.relative_gamma and trial.bend is not None]
    if len({trial.config["gamma"] for trial in trials}) < 2:
        return []
    by_family = {name: [t for t in trials if t.family == name] for name in marks.styles}
    by_family = {name: own for name, own in by_family.items() if own}
    canvas, common = _canvas(marks, trials)
    name, pictures = marks.verdict.task.dataset.name, []
    if len(by_family) > 1:
        with canvas.layer():
            for own in by_family.values():
                _join_leaders(canvas, marks, own, has_marks=True)
            subtitle = f"{name}: each family's best trial at each γ"
            keys = [*marks.family_keys(trials, "-"), *common]
            pictures.append(canvas.picture("Score and bend against γ", subtitle, keys))
    for family, own in by_family.items():
        if len(own) == 1:
            continue
        with canvas.layer():
            keys = [*_draw_family(canvas, marks, own), *common]
            title = f"Score and bend against γ: {family}"
            pictures.append(canvas.picture(title, f"{name}: the family's trials", keys))
    return pictures


def _canvas(marks: Marks, trials: list[Trial]) -> tuple[Canvas, list[Key]]:
    canvas = Canvas((190, 130))
    scores, bends = canvas.panels
    low, high = drawing.log_padded([SMALL_RELATIVE_GAMMA, *map(gamma_of, trials)])
    for axes in canvas.panels:
        axes.set(xscale="log", xlim=(low, high))
        drawing.log_ticks(axes.xaxis, 6)
        axes.axvspan(low, SMALL_RELATIVE_GAMMA, lw=0, zorder=0, **_SMALL)
    limits = drawing.padded(0, max(1.2 * LOW_BEND, *map(bend_of, trials)))
    bends.set(xlabel=RELATIVE_GAMMA, ylabel="bend", ylim=limits)
    bends.axhspan(limits[0], LOW_BEND, lw=0, zorder=0, **_SMOOTH)
    drawing.few_ticks(bends.yaxis, most=4)
    return canvas, [
        (Patch(lw=0, **_SMALL), f"small γ: ≤ {SMALL_RELATIVE_GAMMA}"),
        (Patch(lw=0, **_SMOOTH), f"smooth: ≤ {LOW_BEND}"),
        *marks.score_axis(scores, trials),
    ]


def _draw_family(canvas: Canvas, marks: Marks, trials: list[Trial]) -> list[Key]:
    family = trials[0].family
    style = marks.styles[family]
    _join_leaders(canvas, marks, trials, has_marks=False)
    result = next((found for found in marks.verdict.families if found.name == family), None)
    best = [result.best] if result else []
    small = [result.small_gamma.trial] if result and result.small_gamma else []
    for axes, y in zip(canvas.panels, (marks.height, bend_of), strict=True):
        marks.draw(axes, trials, gamma_of, y)
        plot(axes, best, gamma_of, y, **RING, clip_on=False)
        plot(axes, small, gamma_of, y, **FRAME, clip_on=False)
    return [
        style.key("trial"),
        *pruned_key(trials, style.marker, style.colour),
        key("best at each γ", color=style.colour, lw=1.3),
        *(key("best", **RING | {"ms": 11}) for _ in best),
        *(key("best at small γ", **FRAME | {"ms": 11}) for _ in small),
    ]


def _join_leaders(canvas: Canvas, marks: Marks, trials: list[Trial], *, has_marks: bool) -> None:
    """Draw a line through one family's best complete trial at each step of gamma."""
    own, leaders = set(trials), dict[float, Trial]()
    for trial in marks.verdict.ranked:
        if trial in own:
            step = ceil(_STEPS_PER_DECADE * log10(gamma_of(trial)))
            leaders.setdefault(trial.config["gamma"] if marks.is_grid else step, trial)
    colour, marker = marks.styles[trials[0].family]
    look = {"color": colour, "marker": marker if has_marks else "", "ms": 7, "mew": 0, "lw": 1.3}
    for axes, y in zip(canvas.panels, (marks.height, bend_of), strict=True):
        plot(axes, sorted(leaders.values(), key=gamma_of), gamma_of, y, **look)
