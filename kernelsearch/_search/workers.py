"""Where fits are computed. Workers only compute: they never see Optuna, MLflow or the disk."""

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


class Workers(Protocol):
    def submit(self, job: Callable[..., T], *arguments: Any) -> Future[T]:
        """Start ``job(evaluator, *arguments)``, with the evaluator of the worker that takes it."""

    def close(self) -> None:
        """Abandon whatever is still queued or running."""


class Threads:
    """Threads of this process; the compiled loops release the GIL."""

    def __init__(self, task: Task, toolkit: Toolkit, budget: Budget) -> None:
        self.evaluator = Evaluator(task, toolkit, budget)
        self._pool = ThreadPoolExecutor(budget.n_threads, thread_name_prefix="kernelsearch")
        # BLAS threads on top of ours would only fight over the cores.
        self._blas = threadpool_limits(1, user_api="blas")

    def submit(self, job: Callable[..., T], *arguments: Any) -> Future[T]:
        # The context says whether messages name flags or parameters.
        return self._pool.submit(copy_context().run, job, self.evaluator, *arguments)

    def close(self) -> None:
        self.evaluator.limits.cancelled[0] = True
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._blas.restore_original_limits()
