"""The strategy of a search: openings, and then free turns and the families' turns.

Left alone, TPE settles on one or two families, and the rest look worse than they are. So after the
openings every other trial is a family's turn. In some laps a turn is a step towards that family's
best small gamma, which TPE would seldom try. Nothing here depends on the number of trials, so a
search that is extended is the same as a longer one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import log
from typing import NamedTuple

from kernelsearch._errors import option, phrase, warn
from kernelsearch._evaluation.candidate import Candidate
from kernelsearch._evaluation.evaluator import FoldResult
from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.toolkit import Route
from kernelsearch._evaluation.trial import Trial
from kernelsearch._learners.config import Options, Point, Span, is_small_gamma
from kernelsearch._model.residuals import smooth_score
from kernelsearch._search.pruning import is_hopeless
from kernelsearch._search.sampler import Sampler
from kernelsearch._search.space import Space

_SMALL_GAMMA_LAPS = (1, 2, 4, 5)
# A step is skipped if an earlier trial is within this factor of it, in every parameter.
_NEAR = 1.6
_EDGE_SHARE = 0.03


class _Niche(NamedTuple):
    """A trial competes only within its niche, so that pruning starves none of its best score."""

    family: str
    is_small_gamma_only: bool


class Adaptive:
    """With ``is_guided``, trials are compared by a smoother score than the study's metric."""

    def __init__(self, task: Task, space: Space, *, prune: bool, is_guided: bool) -> None:
        self._task, self._space, self._is_guided = task, space, is_guided
        self._prune = prune and not task.is_pooled
        self._openings = space.openings()
        self._sampler = Sampler(space.axes, task.seed)
        self._asked: list[Candidate] = []
        self._best: Trial | None = None
        self._best_by_route: dict[Route, Trial] = {}
        self._leaders: dict[_Niche, Trial] = {}
        self._to_beat: dict[int, Trial] = {}

    def ask(self, number: int, recorded: Trial | None) -> Candidate:
        """Return the next trial, and note which earlier one it has to keep up with."""
        if recorded:
            candidate = Candidate(number, recorded.config, recorded.coordinates, recorded.origin)
        elif number < len(self._openings):
            candidate = self._space.candidate(number, self._openings[number], "opening")
        else:
            candidate = self._family_turn(number) or self._free_turn(number)
            niche = _Niche(candidate.config.family, is_small_gamma(candidate.width.relative_gamma))
            if self._prune and niche in self._leaders:
                self._to_beat[number] = self._leaders[niche]
        self._asked.append(candidate)
        return candidate

    def may_prune(self, number: int) -> bool:
        return number in self._to_beat

    def should_prune(self, number: int, results: Sequence[FoldResult]) -> bool:
        return is_hopeless(self._task, results, self._to_beat[number])

    def annotated(self, trial: Trial) -> Trial:
        if not (self._is_guided and trial.outputs):
            return trial
        return replace(trial, guide_score=smooth_score(self._task.truth, trial.outputs))

    def tell(self, trial: Trial) -> None:
        self._to_beat.pop(trial.number, None)
        self._sampler.tell(trial, _value(trial) if trial.state == "complete" else None)
        if trial.state != "complete":
            return
        for niche in {_Niche(trial.family, False), _Niche(trial.family, trial.has_small_gamma)}:
            if niche not in self._leaders or trial.cv_score > self._leaders[niche].cv_score:
                self._leaders[niche] = trial
        route = self._space.toolkit.route(trial.config)
        self._best_by_route[route] = max(self._best_by_route.get(route, trial), trial, key=_value)
        if self._best is None or _value(trial) > _value(self._best):
            self._best = trial
            self._sampler.make_room_around(trial)

    def _family_turn(self, number: int) -> Candidate | None:
        """Return None if it is a free turn, or that of a family that has only failed."""
        turn, is_family_turn = divmod(number - len(self._openings), 2)
        lap, place = divmod(turn, len(self._space.families))
        family, coordinates = list(self._space.families.items())[place]
        if not is_family_turn or _Niche(family, False) not in self._leaders:
            return None
        if lap in _SMALL_GAMMA_LAPS and (step := next(self._steps(number, family), None)):
            return step
        # What suits the best family is a fair first guess for the others.
        assert self._best is not None
        start = self._best if lap == 0 else self._leaders[_Niche(family, False)]
        point = self._sampler.neighbour(number, start.coordinates) | coordinates
        return self._space.candidate(number, point, "sampler")

    def _free_turn(self, number: int) -> Candidate:
        """TPE takes as long as a small trial, so every other turn tries a good one's neighbour.

        An ensemble gains most from members that see the rows differently, so a guided search goes
        round the best trials of all routes.
        """
        turn = (number - len(self._openings)) // 2
        if turn % 2 and self._best:
            starts = list(self._best_by_route.values()) if self._is_guided else [self._best]
            point = self._sampler.neighbour(number, starts[turn // 2 % len(starts)].coordinates)
        else:
            point = self._sampler.propose(number)
        return self._space.candidate(number, point, "sampler")

    def _steps(self, number: int, family: str) -> Iterator[Candidate]:
        """Yield the family's untried points with a small gamma, the most promising first."""
        best, small = self._leaders[_Niche(family, False)], self._leaders.get(_Niche(family, True))
        learner = self._space.learner(best.coordinates)
        sample = self._space.sample(best.coordinates)
        best_small = small.coordinates if small else None
        points = list(learner.toward_small_gamma(best.coordinates, best_small, sample))
        if small and points:
            # After the step along the ridge and one along C, another scaling is the best bet.
            points[2:2] = self._with_other_scalings(small.coordinates)[:1]
        for point in points:
            point = {name: self._sampler.within_reach(name, value) for name, value in point.items()}
            step = self._space.candidate(number, point, "step")
            is_new = not any(_are_near(step, earlier) for earlier in self._asked)
            if is_new and is_small_gamma(step.width.relative_gamma):
                yield step

    def _with_other_scalings(self, point: Point) -> list[Point]:
        axis = self._space.axes["scaling"]
        assert isinstance(axis, Options)
        return [point | {"scaling": name} for name in axis.options if name != point["scaling"]]


def warn_if_on_edge(space: Space, best: Trial) -> None:
    """Warn if the best trial lies at the end of a range that cannot grow."""
    for axis in space.axes.values():
        if not isinstance(axis, Span) or axis.parameter not in ("gamma", "C", "degree"):
            continue
        low, high = axis.reach or (axis.low, axis.high)
        if (value := best.config.get(axis.parameter)) is None or low == high:
            continue
        share = replace(axis, low=low, high=high).share_of(best.coordinates[axis.name])
        is_lowest_possible = axis.is_whole and low == 1
        is_low = share <= _EDGE_SHARE and not is_lowest_possible
        if is_low or share >= 1 - _EDGE_SHARE:
            wider = option(axis.parameter) + phrase(command=" LOW:HIGH", python="=(low, high)")
            warn(
                f"The best {axis.parameter}, {value:.4g}, is at the {'low' if is_low else 'high'} "
                f"end of its range. A wider range ({wider}) may do better."
            )


def _value(trial: Trial) -> float:
    return trial.cv_score if trial.guide_score is None else trial.guide_score


def _are_near(one: Candidate, other: Candidate) -> bool:
    for name, value in one.config.items():
        theirs = other.config.get(name)
        are_numbers = isinstance(value, float) and isinstance(theirs, float)
        if value != theirs and not (are_numbers and abs(log(value / theirs)) < log(_NEAR)):
            return False
    return True
