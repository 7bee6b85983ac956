"""Single-threaded cases side by side, for benchmarks whose figures do not depend on wall time."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits

CORES = 2
T = TypeVar("T")


def each(function: Callable[..., T], cases: Iterable[tuple], jobs: int) -> Iterator[T]:
    """Yield ``function(*case)`` for each case, in order, as soon as it is known."""
    with parallel_config("loky", inner_max_num_threads=1):
        parallel = Parallel(jobs, return_as="generator", batch_size=1)
    return parallel(delayed(_on_one_thread)(function, *case) for case in cases)


def _on_one_thread(function: Callable[..., T], *arguments: Any) -> T:
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        return function(*arguments)
