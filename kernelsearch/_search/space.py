"""What is searched: the axes of a toolkit, and how a point on them becomes a configuration."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.dataset import take_rows
from kernelsearch._data.wild import wild_rows
from kernelsearch._evaluation.candidate import Candidate
from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.toolkit import Route, Toolkit
from kernelsearch._evaluation.trial import Origin
from kernelsearch._kernels.distances import sample_rows
from kernelsearch._learners.config import Axis, Config, Options, Point, Span
from kernelsearch._learners.contract import Learner
from kernelsearch._learners.lookup import IMPLIED_LEARNER
from kernelsearch._memo import Memo
from kernelsearch._transforms.contract import Rows, Step, apply_steps, coded_rows
from kernelsearch._transforms.relevance import some_of

_OPENINGS_PER_FAMILY = 3
_MOST_WILD_ROWS = 10
# Enough rows to scale by, and few enough to copy.
_MOST_SCALING_ROWS = 50_000


class Space:
    """Every point has a value on every axis, used or not, so that TPE models them all jointly."""

    def __init__(self, task: Task, toolkit: Toolkit) -> None:
        self.task, self.toolkit = task, toolkit
        self._samples, self._steps = Memo(), Memo()

    @cached_property
    def axes(self) -> dict[str, Axis]:
        learners, stages = self.toolkit.learners, self.toolkit.stages
        axes: list[Axis] = [Options(s.parameter, tuple(s.options)) for s in stages if s.parameter]
        if [learner.name for learner in learners] != [IMPLIED_LEARNER]:
            axes.append(Options("learner", tuple(learner.name for learner in learners)))
        axes += [axis for learner in learners for axis in learner.axes]
        return {axis.name: axis for axis in axes}

    @cached_property
    def families(self) -> dict[str, Point]:
        """The coordinates that select each family, with its learner if not all of them have it."""
        families: dict[str, Point] = {}
        for learner in self.toolkit.learners:
            for name, point in learner.families.items():
                is_shared = all(name in other.families for other in self.toolkit.learners)
                families.setdefault(name, point if is_shared else point | {"learner": learner.name})
        return families

    def openings(self) -> list[Point]:
        """Return the first points, which go round the families and are the same for any data."""
        return [
            {name: _opening(axis, lap, place) for name, axis in self.axes.items()} | family
            for lap in range(_OPENINGS_PER_FAMILY)
            for place, family in enumerate(self.families.values())
        ]

    def learner(self, point: Point) -> Learner:
        return self.toolkit.learner(Config(**point))

    def candidate(self, number: int, point: Point, origin: Origin) -> Candidate:
        learner, stages = self.learner(point), self.toolkit.stages
        named = {} if learner.name == IMPLIED_LEARNER else {"learner": learner.name}
        transforms = {
            stage.parameter: point[stage.parameter] for stage in stages if stage.parameter
        }
        config = Config(**named, **learner.parameters(point, self.sample(point)), **transforms)
        return Candidate(number, config, point, origin, learner.width(config, self.sample(point)))

    def listed(self, number: int, config: Config) -> Candidate:
        """Return the candidate of a configuration that was given as it is."""
        point = {name: value for name, value in config.items() if value is not None}
        width = self.toolkit.learner(config).width(config, self.sample(point))
        return Candidate(number, config, point, "grid", width)

    def check(self) -> None:
        """Raise or warn about whatever would otherwise spoil the trials one by one."""
        for point in self.openings():
            self.learner(point).check(point, self.sample(point))

    def sample(self, point: Point) -> Rows:
        """Return a few hundred rows as the point's transforms leave them, with a blank target.

        They set the scales of gamma and C, and no model is fitted on them. Labels have no say in
        them, except through a step of the user's own, which cannot be fitted without.
        """
        route = self.toolkit.route(Config(**point))
        return self._samples.get(route, lambda: self._sample(route))

    def _sample(self, route: Route) -> Rows:
        dataset = self.task.dataset
        rows = some_of(np.arange(len(dataset)), _MOST_SCALING_ROWS)
        # A transform that needs real labels is fitted on the first fold's training rows.
        if dataset.is_raw:
            rows = self.task.folds[0].train
        target = dataset.target.take(rows) if dataset.is_raw else dataset.target.blank(len(rows))
        fitting = coded_rows(dataset.schema, take_rows(dataset.X, rows), target)
        X = take_rows(dataset.X, self._sampled_rows)
        for depth, stage in enumerate(self.toolkit.stages):
            transform = stage.options[route[depth]]
            steps: tuple[Step, ...] = self._steps.get(
                route[: depth + 1],
                lambda: transform.fit(fitting),  # noqa: B023
            )
            X = apply_steps(steps, X)
            # Only the scaling needs all rows, for their extremes.
            is_before_scaling = stage.parameter is None
            later = apply_steps(steps, fitting.X) if is_before_scaling else X
            fitting = Rows(later, dataset.target.blank(later.shape[0]))
        return Rows(X, dataset.target.blank(X.shape[0]))

    @cached_property
    def _sampled_rows(self) -> NDArray[np.intp]:
        """Wild rows are among them, since they set the scale of a dot product in every fold."""
        dataset = self.task.dataset
        rows = sample_rows(np.arange(len(dataset)))
        if self.toolkit.is_precomputed:
            return rows
        return np.r_[rows, np.setdiff1d(wild_rows(dataset), rows)[:_MOST_WILD_ROWS]]


def _opening(axis: Axis, lap: int, place: int) -> Any:
    """Numbers and the scaling change with each lap, and other choices with each family too."""
    if isinstance(axis, Span):
        return axis.openings[lap % len(axis.openings)]
    turn = lap if axis.name == "scaling" else lap + place
    return axis.options[turn % len(axis.options)]
