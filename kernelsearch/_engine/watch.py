"""How a run waits: it tells its observer of progress, and minds the time limit."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from kernelsearch._record.header import Header
    from kernelsearch._record.store import Store
    from kernelsearch._selection.verdict import Verdict

T = TypeVar("T")
# Takes how much of a stage is done, and a few words on how it is going.
Report = Callable[[int, str], None]

_POLL_SECONDS = 0.05


class OutOfTime(Exception):
    """The time limit has passed."""


class Observer:
    """Whoever follows a run. This one shows nothing."""

    # Whether a large search is worth a few fits to say how long it will take.
    wants_forecast = False

    def opened(self, store: "Store") -> None:
        """The run has a store."""

    def note(self, text: str) -> None:
        """Something that is worth a line."""

    @contextmanager
    def stage(self, title: str, total: int, done: int = 0) -> Iterator[Report]:
        yield lambda done, remark: None

    def idle(self) -> None:
        """Called several times a second while the run waits. An exception stops the run."""

    def concluded(self, header: "Header", verdict: "Verdict") -> None:
        """The results are stored, and only the report and the logging are left."""


class Watch:
    """``chores`` are done whenever the run is waiting."""

    def __init__(self, observer: Observer, timeout: float | None = None) -> None:
        self.observer = observer
        self.chores: list[Callable[[], None]] = [observer.idle]
        self._deadline = time.monotonic() + (timeout or math.inf)

    def is_late(self, grace: float = 0.0) -> bool:
        for chore in self.chores:
            chore()
        return time.monotonic() > self._deadline + grace

    def results(self, title: str, futures: Sequence[Future[T]], grace: float = 0.0) -> list[T]:
        """Wait for ``futures``, until ``grace`` seconds past the time limit."""
        with self.observer.stage(title, len(futures)) as report:
            pending = set(futures)
            while pending:
                done, pending = wait(pending, _POLL_SECONDS, FIRST_EXCEPTION)
                for future in done:
                    future.result()
                report(len(futures) - len(pending), "")
                if pending and self.is_late(grace):
                    raise OutOfTime
        return [future.result() for future in futures]
