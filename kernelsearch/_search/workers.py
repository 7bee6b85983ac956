"""Where folds are computed. Workers only compute: they never see Optuna, MLflow or the disk."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol

import psutil
from joblib import cpu_count
from threadpoolctl import threadpool_limits

from kernelsearch._evaluation.aggregate import Candidate
from kernelsearch._evaluation.evaluator import Evaluator, FoldResult
from kernelsearch._evaluation.task import Task

_MOST_DEFAULT_MEMORY = 8 * 10**9


def default_memory() -> int:
    """Return a quarter of the machine's memory, up to what any supported table can use well."""
    return min(psutil.virtual_memory().total // 4, _MOST_DEFAULT_MEMORY)


class Workers(Protocol):
    def submit(self, candidate: Candidate, fold: int) -> Future[FoldResult]: ...

    def close(self) -> None:
        """Abandon whatever is still queued or running."""


class Threads:
    """Threads of this process; the compiled loops release the GIL."""

    def __init__(self, task: Task, *, jobs: int | None = None, memory: int | None = None) -> None:
        self.n_threads = jobs or cpu_count()
        self.evaluator = Evaluator(
            task, memory=memory or default_memory(), n_threads=self.n_threads
        )
        self.pool = ThreadPoolExecutor(self.n_threads, thread_name_prefix="kernelsearch")
        # BLAS threads on top of ours would only fight over the cores.
        self._blas = threadpool_limits(1, user_api="blas")

    def submit(self, candidate: Candidate, fold: int) -> Future[FoldResult]:
        config = candidate.config
        return self.pool.submit(
            self.evaluator.evaluate, candidate.kernel, config.C, config.scaling, fold
        )

    def close(self) -> None:
        self.evaluator.limits.cancelled[0] = True
        self.pool.shutdown(wait=False, cancel_futures=True)
        self._blas.restore_original_limits()
