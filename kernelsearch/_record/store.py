"""The ``Store`` contract, where a run keeps its work, and the store that keeps it in memory."""

from collections import defaultdict
from collections.abc import Callable
from typing import Protocol

from kernelsearch._evaluation.trial import Trial
from kernelsearch._record.data_file import FoldSets

# The names of a study's main journal, and of that of its baselines.
TRIALS, BASELINES = "trials", "baselines"


class TrialLog(Protocol):
    def resume(self) -> list[Trial]:
        """Return the trials so far, and get ready for more."""

    def append(self, trial: Trial) -> None: ...


class Store(Protocol):
    @property
    def name(self) -> str: ...

    def journal(self, name: str = TRIALS) -> TrialLog: ...

    def keep_folds(self, name: str, make: Callable[[], FoldSets]) -> FoldSets:
        """Return the folds kept under ``name``, making them at first.

        Another scikit-learn may shuffle the same seed otherwise, and the journals would not fit.
        """

    def clear_results(self) -> None:
        """Remove what another trial would outdate."""


class MemoryLog(list[Trial]):
    def resume(self) -> list[Trial]:
        return list({trial.number: trial for trial in self}.values())


class MemoryStore:
    def __init__(self, name: str = "data") -> None:
        self.name = name
        self._journals: defaultdict[str, MemoryLog] = defaultdict(MemoryLog)
        self._folds: dict[str, FoldSets] = {}

    def journal(self, name: str = TRIALS) -> MemoryLog:
        return self._journals[name]

    def keep_folds(self, name: str, make: Callable[[], FoldSets]) -> FoldSets:
        if name not in self._folds:
            self._folds[name] = make()
        return self._folds[name]

    def clear_results(self) -> None:
        pass
