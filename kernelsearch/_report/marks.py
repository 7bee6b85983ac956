"""How trials are drawn: complete ones as filled marks, and pruned ones as hollow marks."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isnan
from operator import attrgetter
from statistics import fmean
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from kernelsearch._evaluation.trial import Trial
from kernelsearch._report import drawing
from kernelsearch._report.drawing import GREY, INK, Key, Style, key
from kernelsearch._selection.ranking import standard_error
from kernelsearch._selection.verdict import Verdict

Getter = Callable[[Trial], Any]
gamma_of: Getter = attrgetter("relative_gamma")
bend_of: Getter = attrgetter("bend")
number_of: Getter = attrgetter("number")

RING: dict[str, Any] = {"marker": "o", "color": INK, "mfc": "none", "ms": 15, "ls": ""}
FRAME: dict[str, Any] = RING | {"marker": "s", "ms": 18}
_TRIVIAL: dict[str, Any] = {"color": GREY, "ls": "--", "lw": 1}
_FLOOR: dict[str, Any] = _TRIVIAL | {"ls": ":"}
_HOLLOW: dict[str, Any] = {"mfc": "none", "ms": 6, "ls": ""}


@dataclass(frozen=True)
class Marks:
    """The scale and the styles that all figures of trials share. ``is_grid`` means a sweep."""

    verdict: Verdict
    is_grid: bool

    @cached_property
    def styles(self) -> Mapping[str, Style]:
        return drawing.family_styles({trial.family for trial in self.verdict.trials})

    @cached_property
    def scored(self) -> list[Trial]:
        return [trial for trial in self.verdict.trials if not isnan(_score(trial))]

    @cached_property
    def floor(self) -> float:
        """Worse scores are drawn at this one, or a few would squeeze the rest into a line."""
        best, scores = self.verdict.best, list(map(_score, self.scored))
        if self.is_grid:
            return min(scores)
        small = [f.small_gamma.trial.cv_score for f in self.verdict.families if f.small_gamma]
        reach = max(
            3 * (best.cv_score - float(np.quantile(scores, 0.35))),
            4 * standard_error(best),
            1.1 * (best.cv_score - min(small, default=best.cv_score)),
            0.01 * abs(best.cv_score),
        )
        return max(min(scores), best.cv_score - reach)

    def height(self, trial: Trial) -> float:
        return self.verdict.task.scorer.shown(max(_score(trial), self.floor))

    def score_axis(self, axes: Axes, trials: Sequence[Trial]) -> list[Key]:
        """Make room for ``trials``. Draw the floor and the trivial score, if they are in view."""
        task, heights = self.verdict.tuning, list(map(self.height, trials))
        low, high = drawing.padded(min(heights), max(heights))
        axes.set(ylim=(low, high), ylabel=drawing.score_name(task.scorer))
        drawing.score_ticks(axes.yaxis, task.scorer)
        keys = []
        if any(_score(trial) < self.floor for trial in trials):
            axes.axhline(task.scorer.shown(self.floor), **_FLOOR)
            keys.append(key("this or worse", **_FLOOR))
        if low < task.scorer.shown(task.trivial_score) < high:
            axes.axhline(task.scorer.shown(task.trivial_score), **_TRIVIAL)
            keys.append(key(task.dataset.target.trivial_name, **_TRIVIAL))
        return keys

    def draw(self, axes: Axes, trials: Sequence[Trial], x: Getter, y: Getter) -> None:
        for name, (colour, marker) in self.styles.items():
            own = [trial for trial in trials if trial.family == name]
            look = {"marker": marker, "color": colour}
            plot(axes, in_state(own, "pruned"), x, y, **look, **_HOLLOW, alpha=0.8)
            plot(axes, in_state(own, "complete"), x, y, **look, ls="", mec="w", mew=0.4, ms=8)

    def family_keys(self, trials: Sequence[Trial], line: str = "") -> list[Key]:
        drawn = {trial.family for trial in trials}
        return [style.key(name, line) for name, style in self.styles.items() if name in drawn]


def pruned_key(trials: Sequence[Trial], marker: str = "o", colour: str = GREY) -> list[Key]:
    is_needed = bool(in_state(trials, "pruned"))
    return [key("stopped early", marker=marker, color=colour, **_HOLLOW)] if is_needed else []


def plot(axes: Axes, trials: Sequence[Trial], x: Getter, y: Getter, **look: Any) -> None:
    if trials:
        axes.plot(list(map(x, trials)), list(map(y, trials)), **look)


def in_state(trials: Iterable[Trial], state: str) -> list[Trial]:
    return [trial for trial in trials if trial.state == state]


def _score(trial: Trial) -> float:
    """A pruned trial has only the scores of its first folds."""
    if trial.state == "pruned" and trial.fold_scores:
        return fmean(trial.fold_scores)
    return trial.cv_score
