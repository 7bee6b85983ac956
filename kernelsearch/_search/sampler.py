"""Optuna's tree-structured Parzen estimator, over ranges that may grow.

Its study lives in memory and is rebuilt from the recorded trials on resuming, so no stored format
belongs to Optuna and no trial can be left running.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np
import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import TrialState

from kernelsearch._evaluation.trial import Trial
from kernelsearch._learners.config import Axis, Options, Point, Span

# A best trial within this share of its range's end presses on it, and the end moves by the factor.
_PRESSING_SHARE, _GROWTH = 0.08, 10.0
# A neighbour's numbers move by about this share of their range, and its choices with this chance.
_STRIDE, _CHANCE_OF_CHANGE = 0.1, 0.3


class Sampler:
    """``axes`` are the ranges as they are now."""

    def __init__(self, axes: Mapping[str, Axis], seed: int) -> None:
        self.axes, self._seed = dict(axes), seed
        self._widest = {name: distribution(_at_full_reach(axis)) for name, axis in axes.items()}
        with quiet_optuna():
            self._study = optuna.create_study(
                direction="maximize", sampler=optuna.samplers.RandomSampler()
            )

    def propose(self, number: int) -> Point:
        """Return a promising point. It depends on ``number`` and the trials told, nothing else."""
        seed = self._seed_of(number)
        tpe = optuna.samplers.TPESampler(seed=seed, constant_liar=False)
        # Asked through the study, TPE would stop modelling a parameter whose range has grown.
        placeholder = self._study.tell(self._study.ask(), state=TrialState.FAIL)
        ranges = {name: distribution(axis) for name, axis in self.axes.items()}
        free = {name: values for name, values in ranges.items() if not values.single()}
        point = tpe.sample_relative(self._study, placeholder, free)
        # Those with one value, and all of them until TPE has trials enough, are drawn at random.
        if left := sorted(ranges.keys() - point.keys()):
            draw = optuna.samplers.RandomSampler(seed).sample_independent
            point |= {name: draw(self._study, placeholder, name, ranges[name]) for name in left}
        return {name: self.within_reach(name, point[name]) for name in ranges}

    def neighbour(self, number: int, point: Point) -> Point:
        """Return a random point near ``point``. Unlike a proposal, it fits no model."""
        rng = np.random.default_rng(self._seed_of(number))
        return {name: _moved(axis, point[name], rng) for name, axis in self.axes.items()}

    def tell(self, trial: Trial, value: float | None) -> None:
        """``value`` is None unless the trial is complete."""
        # TPE cannot see failed trials and would keep returning to them. It avoids pruned ones.
        scores = trial.fold_scores if value is None else ()
        self._study.add_trial(
            optuna.trial.create_trial(
                state=TrialState.PRUNED if value is None else TrialState.COMPLETE,
                value=value,
                params={
                    name: self.within_reach(name, trial.coordinates[name]) for name in self.axes
                },
                distributions=self._widest,
                intermediate_values={len(scores): fmean(scores)} if scores else None,
            )
        )

    def make_room_around(self, best: Trial) -> None:
        """Extend each default range on whose end the best trial presses."""
        for name, axis in self.axes.items():
            if isinstance(axis, Span) and axis.reach and best.config.get(axis.parameter):
                value = best.coordinates[name]
                if axis.share_of(value) >= 1 - _PRESSING_SHARE:
                    self.axes[name] = replace(axis, high=axis.within_reach(value * _GROWTH))
                elif axis.share_of(value) <= _PRESSING_SHARE:
                    self.axes[name] = replace(axis, low=axis.within_reach(value / _GROWTH))

    def within_reach(self, name: str, value: object) -> object:
        axis = self.axes[name]
        if isinstance(axis, Options):
            return value
        assert isinstance(value, int | float)
        return int(axis.within_reach(value)) if axis.is_whole else float(axis.within_reach(value))

    def _seed_of(self, number: int) -> int:
        """A sampler's state is not recorded, so each trial has a seed of its own."""
        return int(np.random.SeedSequence([self._seed, number]).generate_state(1)[0])


def _moved(axis: Axis, value: Any, rng: np.random.Generator) -> Any:
    is_changed = rng.random() < _CHANCE_OF_CHANGE
    if isinstance(axis, Options):
        return axis.options[rng.integers(len(axis.options))] if is_changed else value
    if axis.is_whole:
        return int(axis.within_reach(value + is_changed * rng.choice([-1, 1])))
    moved = value * (axis.high / axis.low) ** rng.normal(0, _STRIDE)
    return float(np.clip(moved, min(axis.low, value), max(axis.high, value)))


def distribution(axis: Axis) -> BaseDistribution:
    if isinstance(axis, Options):
        return CategoricalDistribution(axis.options)
    if axis.is_whole:
        return IntDistribution(int(axis.low), int(axis.high))
    return FloatDistribution(axis.low, axis.high, log=True)


def _at_full_reach(axis: Axis) -> Axis:
    if isinstance(axis, Span) and axis.reach:
        return replace(axis, low=axis.reach[0], high=axis.reach[1])
    return axis


@contextmanager
def quiet_optuna() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)
