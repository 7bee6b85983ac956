"""Results that several threads need, and only one should compute."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, TypeVar

T = TypeVar("T")


class Memo:
    """A cache in which a thread waits for the one that is already at work. It pickles as empty."""

    def __init__(self) -> None:
        self._values: dict[Hashable, Any] = {}
        self._locks: defaultdict[Hashable, Lock] = defaultdict(Lock)

    def get(
        self, key: Hashable, compute: Callable[[], T], keep: Callable[[T], bool] = lambda _: True
    ) -> T:
        """Return ``compute()``, and remember it under ``key`` if ``keep`` approves of it."""
        with self._locks[key]:
            if key in self._values:
                return self._values[key]
            value = compute()
            if keep(value):
                self._values[key] = value
            return value

    def __reduce__(self) -> tuple[type["Memo"], tuple[()]]:
        return Memo, ()
