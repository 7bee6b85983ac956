"""The coordinator: asks for trials, hands their folds to workers, and tells the results.

Trial ``t`` is asked for at the moment when trial ``t - in_flight`` is told, and trials are told
in order. What the sampler and the pruner know is therefore the same on any number of workers,
in whatever order folds finish, and whether or not the search was interrupted.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue

from kernelsearch._evaluation.candidate import Candidate
from kernelsearch._evaluation.evaluator import Evaluator, FoldResult
from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.trial import DEFAULT_IN_FLIGHT, Trial
from kernelsearch._learners.config import Config
from kernelsearch._search.strategy import Strategy
from kernelsearch._search.workers import Workers

# A trial that may be pruned runs this many folds one by one, and then the rest side by side.
_FOLDS_BEFORE_COMMITTING = 3
_POLL_SECONDS = 0.05


@dataclass
class _Running:
    candidate: Candidate
    futures: list[Future[FoldResult]] = field(default_factory=list)

    def results(self) -> list[FoldResult] | None:
        """Return the results up to the first error, once they are all there."""
        results = []
        for future in self.futures:
            if not future.done():
                return None
            results.append(future.result())
            if results[-1].error:
                break
        return results


def run_trials(
    task: Task,
    strategy: Strategy,
    workers: Workers,
    *,
    n_trials: int,
    in_flight: int = DEFAULT_IN_FLIGHT,
    recorded: Iterable[Trial] = (),
    should_stop: Callable[[], bool] = lambda: False,
) -> Iterator[Trial]:
    """Yield each trial below ``n_trials`` that is not ``recorded``, as soon as it finishes."""
    finished = {trial.number: trial for trial in recorded}
    running: dict[int, _Running] = {}
    changed: SimpleQueue[int] = SimpleQueue()
    # TPE repeats itself in a small space.
    submitted: dict[tuple[Config, int], Future[FoldResult]] = {}

    def submit_more(trial: _Running) -> None:
        candidate, start = trial.candidate, len(trial.futures)
        one_by_one = strategy.may_prune(candidate.number) and start < _FOLDS_BEFORE_COMMITTING
        for fold in range(start, start + 1 if one_by_one else len(task.folds)):
            if (candidate.config, fold) not in submitted:
                submitted[candidate.config, fold] = workers.submit(
                    Evaluator.evaluate, candidate.config, fold
                )
            trial.futures.append(submitted[candidate.config, fold])
            trial.futures[-1].add_done_callback(lambda _: changed.put(candidate.number))

    n_asked = n_told = 0
    while n_told < n_trials and not should_stop():
        if n_asked < min(n_told + in_flight, n_trials):
            candidate = strategy.ask(n_asked, finished.get(n_asked))
            if n_asked not in finished:
                running[n_asked] = _Running(candidate)
                submit_more(running[n_asked])
            n_asked += 1
        elif n_told in finished:
            strategy.tell(finished.pop(n_told))
            n_told += 1
        else:
            try:
                number = changed.get(timeout=_POLL_SECONDS)
            except Empty:
                continue
            if number not in running or not (results := running[number].results()):
                continue
            is_over = results[-1].error or len(results) == len(task.folds)
            if is_over or strategy.should_prune(number, results):
                trial = running.pop(number).candidate.finish(task, results)
                finished[number] = strategy.annotated(trial)
                yield finished[number]
            else:
                submit_more(running[number])
