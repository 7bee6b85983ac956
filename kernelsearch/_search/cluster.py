"""Workers on an existing Dask cluster."""

import logging
import uuid
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any

from distributed import Client, WorkerPlugin, get_worker
from threadpoolctl import threadpool_limits

from kernelsearch import __version__
from kernelsearch._errors import KernelSearchError
from kernelsearch._evaluation.budget import Budget, default_memory
from kernelsearch._evaluation.evaluator import Evaluator
from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.toolkit import Toolkit
from kernelsearch._search.workers import T

_CONNECT_SECONDS = 4
_FIRST_WORKER_SECONDS = 15


class Cluster:
    """Dask runs a lost worker's jobs again on another worker."""

    def __init__(
        self, task: Task, toolkit: Toolkit, address: str, *, memory: int | None = None
    ) -> None:
        self._address = address
        self._client = connect(address)
        self._name = f"kernelsearch-{uuid.uuid4().hex}"
        try:
            self._client.register_plugin(_TaskPlugin(task, toolkit, memory), name=self._name)
        except Exception as error:  # Whatever a worker raised comes back as it is.
            self._client.close()
            raise KernelSearchError(
                f"The cluster at {address} cannot run the search ({error!r}). Install "
                f"kernelsearch {__version__} for its scheduler and its workers."
            ) from error

    def submit(self, job: Callable[..., T], *arguments: Any) -> Future[T]:
        local: Future[T] = Future()
        remote = self._client.submit(_run, self._name, partial(_call, job, arguments), pure=False)

        def deliver(_: Any) -> None:
            try:
                local.set_result(remote.result())
            except KernelSearchError as error:
                local.set_exception(error)
            except BaseException as error:  # Includes the cancellation of a lost connection.
                local.set_exception(
                    KernelSearchError(
                        f"The cluster at {self._address} failed ({error!r}). "
                        "The finished trials are kept: run the same command again."
                    )
                )

        remote.add_done_callback(deliver)
        return local

    def close(self) -> None:
        if self._client.status == "running":
            self._client.unregister_worker_plugin(self._name)
        self._client.close(timeout=1)


def connect(address: str) -> Client:
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise KernelSearchError(
            f"No Dask scheduler answers at {address}. Start one with 'dask scheduler', "
            "and pass the address that it prints."
        ) from error
    try:
        client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
    except TimeoutError as error:
        client.close()
        raise KernelSearchError(
            f"The scheduler at {address} has no workers. Start some with 'dask worker {address}'."
        ) from error
    return client


class _TaskPlugin(WorkerPlugin):
    """Carries the data: the scheduler gives it once to each worker, also to one that joins late."""

    def __init__(self, task: Task, toolkit: Toolkit, memory: int | None) -> None:
        self.task, self.toolkit, self.memory, self.version = task, toolkit, memory, __version__

    def setup(self, worker: Any) -> None:
        if self.version != __version__:
            raise RuntimeError(f"a worker has kernelsearch {__version__}")
        # Dask pauses a worker that nears its own limit.
        memory = self.memory or min(
            default_memory(), (worker.memory_manager.memory_limit or 2**63) // 2
        )
        self.evaluator = Evaluator(self.task, self.toolkit, Budget(memory, worker.state.nthreads))
        # As in a local search. With more threads, BLAS would also round in another way.
        self.blas = threadpool_limits(1, user_api="blas")

    def teardown(self, worker: Any) -> None:
        self.evaluator.limits.cancelled[0] = True
        self.blas.restore_original_limits()


def _call(job: Callable[..., T], arguments: tuple[Any, ...], evaluator: Evaluator) -> T:
    """Bound in here, the arguments travel as they are. Dask would look inside them for its keys."""
    return job(evaluator, *arguments)


def _run(plugin: str, call: Callable[[Evaluator], T]) -> T:
    return call(get_worker().plugins[plugin].evaluator)  # type: ignore[attr-defined]
