"""Where fits are computed. Workers only compute: they never see Optuna, MLflow or the disk."""

import math
import time
from collections import defaultdict, deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, Protocol, TypeVar

from threadpoolctl import threadpool_limits

from kernelsearch._evaluation.budget import Budget
from kernelsearch._evaluation.evaluator import Evaluator
from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.toolkit import Toolkit

T = TypeVar("T")

# A job is brief if the last few of its kind took less CPU time than this, on average.
_BRIEF_SECONDS, _JOBS_REMEMBERED = 0.0025, 30


class Workers(Protocol):
    def submit(self, job: Callable[..., T], *arguments: Any) -> Future[T]:
        """Start ``job(evaluator, *arguments)``, with the evaluator of the worker that takes it."""

    def close(self) -> None:
        """Abandon whatever is still queued or running."""


class Threads:
    """Threads of this process; the compiled loops release the GIL.

    A brief job is mostly Python, and threads would take longer over it than one alone, passing the
    GIL back and forth. So the caller runs it.
    """

    def __init__(self, task: Task, toolkit: Toolkit, budget: Budget) -> None:
        self.evaluator = Evaluator(task, toolkit, budget)
        self._pool = ThreadPoolExecutor(budget.n_threads, thread_name_prefix="kernelsearch")
        # BLAS threads on top of ours would only fight over the cores.
        self._blas = threadpool_limits(1, user_api="blas")
        self._seconds: defaultdict[Callable, deque[float]] = defaultdict(
            lambda: deque([math.inf], _JOBS_REMEMBERED)
        )

    def submit(self, job: Callable[..., T], *arguments: Any) -> Future[T]:
        recent = self._seconds[job]
        if sum(recent) > _BRIEF_SECONDS * len(recent):
            # The context says whether messages name flags or parameters.
            return self._pool.submit(copy_context().run, self._timed, job, arguments)
        future: Future[T] = Future()
        try:
            future.set_result(self._timed(job, arguments))
        except Exception as error:
            future.set_exception(error)
        return future

    def close(self) -> None:
        self.evaluator.limits.cancelled[0] = True
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._blas.restore_original_limits()

    def _timed(self, job: Callable[..., T], arguments: tuple[Any, ...]) -> T:
        started = time.thread_time()
        result = job(self.evaluator, *arguments)
        self._seconds[job].append(time.thread_time() - started)
        return result
