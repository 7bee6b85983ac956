"""What the loop asks of whatever chooses the trials, and the simplest such thing: a grid."""

from collections.abc import Sequence
from typing import Protocol

from kernelsearch._evaluation.aggregate import Candidate
from kernelsearch._evaluation.evaluator import FoldResult
from kernelsearch._evaluation.trial import Config, Trial
from kernelsearch._search.space import Space


class Strategy(Protocol):
    """Trials are asked for in order, and told in order."""

    def ask(self, number: int, recorded: Trial | None) -> Candidate:
        """Return a trial to run. When a study resumes, ``recorded`` is what that trial was."""

    def may_prune(self, number: int) -> bool: ...

    def should_prune(self, number: int, results: Sequence[FoldResult]) -> bool: ...

    def tell(self, trial: Trial) -> None: ...


class Grid:
    """Runs each of ``configs`` on every fold."""

    def __init__(self, space: Space, configs: Sequence[Config]) -> None:
        self._space = space
        self._configs = configs

    def ask(self, number: int, recorded: Trial | None) -> Candidate:
        config = self._configs[number]
        coordinates = {key: value for key, value in vars(config).items() if value is not None}
        return Candidate(number, config, self._space.kernel(config), coordinates)

    def may_prune(self, number: int) -> bool:
        return False

    def should_prune(self, number: int, results: Sequence[FoldResult]) -> bool:
        return False

    def tell(self, trial: Trial) -> None:
        pass
