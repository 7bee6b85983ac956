"""The figures that show trials."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, groupby
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, to_hex

from kernelsearch._evaluation.metrics import format_score
from kernelsearch._evaluation.trial import SMALL_RELATIVE_GAMMA, Trial
from kernelsearch._report import drawing
from kernelsearch._report.drawing import GREY, INK, Style, as_uri, log_ticks, new_axes
from kernelsearch._selection.ranking import front, standard_error
from kernelsearch._selection.verdict import Verdict

_PAGE_WIDTH, _NARROWEST, _WIDEST = 1080, 180, 530
_BAND = "#fdf6dd"
_SCORE_COLOURS = colormaps["viridis_r"]

Getter = Callable[[Trial], float]


@dataclass(frozen=True)
class Charts:
    """Complete trials are filled marks, and pruned ones hollow. ``is_grid`` joins them by lines."""

    verdict: Verdict
    is_grid: bool

    @cached_property
    def styles(self) -> dict[str, Style]:
        return drawing.family_styles({trial.config.kernel for trial in self.verdict.trials})

    @cached_property
    def by_family(self) -> dict[str, list[Trial]]:
        """The trials of each family that has a gamma, and a score to show."""
        trials = [t for t in self.verdict.trials if t.config.gamma is not None and t.fold_scores]
        found = {name: [t for t in trials if t.config.kernel == name] for name in self.styles}
        return {name: members for name, members in found.items() if members}

    @cached_property
    def score_range(self) -> tuple[float, float]:
        """A few hopeless trials must not squeeze the others into a line."""
        best, scores = self.verdict.best, [t.cv_score for t in self.verdict.trials if t.fold_scores]
        reach = max(3 * (best.cv_score - np.quantile(scores, 0.35)), 4 * standard_error(best), 0.01)
        low = min(scores) if self.is_grid else max(min(scores), best.cv_score - reach)
        return min(low, max(scores) - 0.01), max(scores)

    @property
    def hides_low_scores(self) -> bool:
        return any(t.cv_score < self.score_range[0] for t in self.verdict.trials if t.fold_scores)

    @property
    def panel_width(self) -> int:
        return min(max(_PAGE_WIDTH // len(self.by_family), _NARROWEST), _WIDEST)

    def is_relative(self, parameter: str) -> bool:
        return f"relative_{parameter}" in self.verdict.best.coordinates

    def varies(self, parameter: str) -> bool:
        return len(set(map(_coordinate(parameter), self._with_gamma))) > 1

    def score_panels(self) -> Iterator[tuple[str, str]]:
        axes = self._gamma_axes()
        self._score_axis(axes)
        return self._panels(axes, lambda trials: self._against_gamma(axes, trials, self._score))

    def bend_panels(self) -> Iterator[tuple[str, str]]:
        axes = self._gamma_axes()
        axes.set_ylim(_padded(0, max(0.1, *(trial.bend for trial in self._with_gamma))))
        drawing.few_ticks(axes.yaxis)
        return self._panels(axes, lambda trials: self._against_gamma(axes, trials, _bend))

    def landscape_panels(self) -> Iterator[tuple[str, str]]:
        axes, gamma, C = self._gamma_axes(), _coordinate("gamma"), _coordinate("C")
        axes.set(yscale="log", ylim=_log_padded(map(C, self._with_gamma)))
        log_ticks(axes.yaxis, 6)
        shade = Normalize(*self.colour_range, clip=True)

        def draw(trials: list[Trial]) -> None:
            _marks(axes, _in_state(trials, "pruned"), gamma, C, "o", GREY, mfc="none")
            if done := sorted(_in_state(trials, "complete"), key=self._score):
                colours = _SCORE_COLOURS(shade([trial.cv_score for trial in done]))
                x, y = list(map(gamma, done)), list(map(C, done))
                axes.scatter(x, y, 70, colours, edgecolors=INK, linewidths=0.4, zorder=3)

        return self._panels(axes, draw)

    @property
    def colour_range(self) -> tuple[float, float]:
        best, worst = self.verdict.best.cv_score, self.verdict.ranked[-1].cv_score
        return min(max(self.score_range[0], worst), best - 0.001), best

    @property
    def colour_scale(self) -> list[str]:
        return [to_hex(_SCORE_COLOURS(share)) for share in np.linspace(0, 1, 9)]

    def front(self) -> str:
        verdict, axes = self.verdict, new_axes(530, 340)
        best, frontier = verdict.best, front(verdict.ranked)
        error = standard_error(best)
        axes.axhspan(best.cv_score - error, best.cv_score, color=_BAND, lw=0, zorder=0)
        _marks(axes, frontier, _bend, self._score, "", INK, ls="-", lw=1, drawstyle="steps-pre")
        self._by_style(axes, verdict.ranked, _bend, self._score)
        _point_at(axes, verdict.smoothest, "smoothest", 0.95)
        _point_at(axes, best, "best", 0.89)
        # The names need room to the right of the best trial, and above it.
        right = max(0.1, 1.2 * best.bend, *map(_bend, verdict.ranked))
        low = max(self.score_range[0], min(verdict.ranked[-1].cv_score, best.cv_score - 0.01))
        self._score_axis(axes)
        axes.set_ylim(low - 0.05 * (best.cv_score - low), low + 1.22 * (best.cv_score - low))
        axes.set(xlim=_padded(0, right), xlabel="bend", ylabel=verdict.task.metric.name)
        return as_uri(axes)

    def history(self) -> str:
        trials, axes = self.verdict.trials, new_axes(530, 340)
        complete = _in_state(trials, "complete")
        levels = list(accumulate(map(self._score, complete), max))
        numbers = [*map(_number, complete), trials[-1].number]
        axes.step(numbers, [*levels, levels[-1]], where="post", color=INK, lw=1)
        self._by_style(axes, trials, _number, self._score)
        _marks(axes, _in_state(trials, "failed"), _number, lambda _: self.score_range[0], "x", INK)
        self._score_axis(axes)
        drawing.few_ticks(axes.xaxis, integer=True)
        axes.set(xlabel="trial", ylabel=self.verdict.task.metric.name)
        return as_uri(axes)

    @property
    def _with_gamma(self) -> list[Trial]:
        return [trial for trials in self.by_family.values() for trial in trials]

    def _score(self, trial: Trial) -> float:
        return max(trial.cv_score, self.score_range[0])

    def _score_axis(self, axes: Axes) -> None:
        axes.set_ylim(_padded(*self.score_range))
        drawing.score_ticks(axes.yaxis, "%" in format_score(self.verdict.task.metric, 0))
        axes.axhline(self.verdict.majority_score, color=GREY, ls="--", lw=1)

    def _gamma_axes(self) -> Axes:
        axes = new_axes(self.panel_width, 170, (42, 20, 8, 6))
        low, high = _log_padded(map(_coordinate("gamma"), self._with_gamma))
        axes.set(xscale="log", xlim=(low, high))
        log_ticks(axes.xaxis, self.panel_width // (45 if low > 0.002 else 60))
        if self.is_relative("gamma") and low < SMALL_RELATIVE_GAMMA:
            axes.axvspan(low, SMALL_RELATIVE_GAMMA, color=_BAND, lw=0, zorder=0)
        return axes

    def _panels(self, axes: Axes, draw: Callable[[list[Trial]], None]) -> Iterator[tuple[str, str]]:
        """Draw each family in turn on the same axes, which cost more than what is on them."""
        shared = {*axes.lines}
        for name, trials in self.by_family.items():
            draw(trials)
            yield name, as_uri(axes)
            for artist in {*axes.lines, *axes.collections} - shared:
                artist.remove()

    def _against_gamma(self, axes: Axes, trials: list[Trial], y: Getter) -> None:
        def others(trial: Trial) -> Any:
            return trial.config.C, trial.config.degree, trial.config.scaling

        gamma, colour = _coordinate("gamma"), self.styles[trials[0].config.kernel].colour
        if self.is_grid:
            for _, line in groupby(sorted(trials, key=lambda t: (others(t), gamma(t))), others):
                _marks(axes, list(line), gamma, y, "", colour, ls="-", lw=1)
        self._by_style(axes, trials, gamma, y)

    def _by_style(self, axes: Axes, trials: Sequence[Trial], x: Getter, y: Getter) -> None:
        for name, style in self.styles.items():
            members = [trial for trial in trials if trial.config.kernel == name]
            look = x, y, style.marker, style.colour
            _marks(axes, _in_state(members, "pruned"), *look, mfc="none", alpha=0.8, ms=5.5)
            _marks(axes, _in_state(members, "complete"), *look, mec="white", mew=0.4, ms=7.5)


def _marks(
    axes: Axes, trials: Sequence[Trial], x: Getter, y: Getter, marker: str, colour: str, **look: Any
) -> None:
    if trials:
        points = list(map(x, trials)), list(map(y, trials))
        axes.plot(*points, marker=marker, color=colour, **{"ls": "", **look})


def _point_at(axes: Axes, trial: Trial, name: str, height: float) -> None:
    point = trial.bend, trial.cv_score
    axes.plot(*point, "o", color=INK, mfc="none", ms=14)
    line = {"arrowstyle": "-", "color": GREY, "shrinkB": 7, "relpos": (0, 0)}
    axes.annotate(
        name, point, (trial.bend, height), textcoords=("data", "axes fraction"), arrowprops=line
    )


def _in_state(trials: Iterable[Trial], state: str) -> list[Trial]:
    return [trial for trial in trials if trial.state == state]


def _coordinate(parameter: str) -> Getter:
    return lambda t: t.coordinates.get(f"relative_{parameter}") or getattr(t.config, parameter)


def _bend(trial: Trial) -> float:
    return trial.bend


def _number(trial: Trial) -> float:
    return trial.number


def _padded(low: float, high: float) -> tuple[float, float]:
    return low - 0.05 * (high - low), high + 0.05 * (high - low)


def _log_padded(values: Iterable[float]) -> tuple[float, float]:
    """Span at least a factor of ten, so that there is a tick."""
    exponents = np.log10(list(values))
    margin = max(0.2, (1.1 - np.ptp(exponents)) / 2)
    return 10 ** (exponents.min() - margin), 10 ** (exponents.max() + margin)
