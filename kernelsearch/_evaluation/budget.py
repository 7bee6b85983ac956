"""How a run's memory is shared out."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

_MOST_BY_DEFAULT = 8 * 10**9
# Of the memory, running fits may take the first share, and what is kept between them the second.
# The rest is for the interpreter, the libraries, the data and the trials' outputs.
_FITS_SHARE, _KEPT_SHARE = 0.5, 0.2
# Keeping more only saves time, so it is left to those who name a budget.
_MOST_KEPT_BY_DEFAULT = 6 * 10**8
_CONTAINER_LIMITS = (
    Path("/sys/fs/cgroup/memory.max"),
    Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"),
)


@dataclass(frozen=True)
class Budget:
    """``memory`` is the bytes that the user allows, or None."""

    memory: int | None = None
    n_threads: int = 1

    @property
    def total(self) -> int:
        return self.memory or default_memory()

    @property
    def for_fits(self) -> int:
        return int(self.total * _FITS_SHARE)

    @property
    def per_fit(self) -> int:
        return self.for_fits // self.n_threads

    @property
    def kept(self) -> int:
        share = int(self.total * _KEPT_SHARE)
        return share if self.memory else min(share, _MOST_KEPT_BY_DEFAULT)


def default_memory() -> int:
    """Return a quarter of the machine's or the container's memory, up to what can be used well."""
    limits = [psutil.virtual_memory().total]
    for file in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # There is no such file, or it says "max".
            limits.append(int(file.read_text()))
    return min(min(limits) // 4, _MOST_BY_DEFAULT)
