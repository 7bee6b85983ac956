"""What the loop asks of whatever chooses the trials, and the simplest such thing: a grid."""

from collections.abc import Sequence
from typing import Protocol

from kernelsearch._evaluation.candidate import Candidate
from kernelsearch._evaluation.evaluator import FoldResult
from kernelsearch._evaluation.trial import Trial


class Strategy(Protocol):
    """Trials are asked for in order, and told in order."""

    def ask(self, number: int, recorded: Trial | None) -> Candidate:
        """Return a trial to run. When a study resumes, ``recorded`` is what that trial was."""

    def may_prune(self, number: int) -> bool:
        """Tell whether the trial's first folds are worth running one by one."""

    def should_prune(self, number: int, results: Sequence[FoldResult]) -> bool:
        """Tell whether the trial is hopeless, by the ``results`` of its first folds."""

    def annotated(self, trial: Trial) -> Trial:
        """Return a trial that has just finished, with whatever ``tell`` will need of it."""

    def tell(self, trial: Trial) -> None:
        """Learn from a finished trial."""


class Grid:
    """Runs each of ``candidates``, which are numbered from 0, on every fold."""

    def __init__(self, candidates: Sequence[Candidate]) -> None:
        self._candidates = candidates

    def ask(self, number: int, recorded: Trial | None) -> Candidate:
        return self._candidates[number]

    def may_prune(self, number: int) -> bool:
        return False

    def should_prune(self, number: int, results: Sequence[FoldResult]) -> bool:
        return False

    def annotated(self, trial: Trial) -> Trial:
        return trial

    def tell(self, trial: Trial) -> None:
        pass
