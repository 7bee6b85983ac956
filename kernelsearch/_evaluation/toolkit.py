"""What a search can choose among."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from kernelsearch._learners.config import Config
from kernelsearch._learners.contract import Learner
from kernelsearch._learners.lookup import IMPLIED_LEARNER
from kernelsearch._transforms.contract import Stage, Transform
from kernelsearch._transforms.precomputed import Precomputed

# The name of one option of each stage, in their order.
Route = tuple[str, ...]


@dataclass(frozen=True)
class Toolkit:
    """Rows pass through one option of each of the ``stages``, and then to one of the ``learners``.

    Without ``is_diagnosed``, fits are scored and nothing else is measured.
    """

    stages: tuple[Stage, ...]
    learners: tuple[Learner, ...]
    is_diagnosed: bool = True

    @property
    def is_precomputed(self) -> bool:
        """Whether the data's columns are kernel values, and not features."""
        return any(isinstance(first, Precomputed) for first in self.stages[0].options.values())

    def learner(self, config: Config) -> Learner:
        name = config.get("learner", IMPLIED_LEARNER)
        return next(learner for learner in self.learners if learner.name == name)

    def route(self, config: Config) -> Route:
        return tuple(stage.choice(config) for stage in self.stages)

    def with_stand_ins(self, transforms: Mapping[str, Transform]) -> Self:
        """Return a toolkit in which ``transforms`` replace the options of the same names."""
        stages = (
            Stage(stage.parameter, {k: transforms.get(k, own) for k, own in stage.options.items()})
            for stage in self.stages
        )
        return replace(self, stages=tuple(stages))
