"""One run of a study: its trials, then its verdict, model and report."""

import math
import time
from collections.abc import Callable, Generator
from concurrent.futures import Future, wait
from contextlib import closing
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from kernelsearch._errors import KernelSearchError, warn
from kernelsearch._evaluation.aggregate import Candidate
from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.trial import Trial
from kernelsearch._export.configs import write_results
from kernelsearch._model.file import write_model
from kernelsearch._model.model import Classifier, typed_labels
from kernelsearch._model.refit import Refit, fit_classifier
from kernelsearch._record.folder import StudyFolder
from kernelsearch._record.journal import Journal
from kernelsearch._search.forecast import LEAST_ROWS, seconds_per_fold
from kernelsearch._search.loop import run_trials
from kernelsearch._search.workers import Threads, Workers
from kernelsearch._selection.estimate import nested_estimate
from kernelsearch._selection.ranking import choose
from kernelsearch._selection.verdict import Verdict, judge, require_ranked, warn_of_failures
from kernelsearch._studies.plan import Plan

# How long after its time limit a study still waits for its model.
_GRACE_SECONDS = 1.0
_POLL_SECONDS = 0.05
# Pruning leaves about this share of the folds to run.
_SHARE_RUN = 0.75


class Run:
    """``on_idle`` is called several times a second while the run waits for its workers."""

    def __init__(self, plan: Plan, folder: StudyFolder, on_idle: Callable[[], None]) -> None:
        self._plan, self._folder, self._on_idle = plan, folder, on_idle
        self._deadline = time.monotonic() + (plan.settings.timeout or math.inf)
        self.trials = folder.journal.resume()
        self._outer_outputs: list[NDArray[Any]] = []
        self._classifiers: dict[int, Classifier] = {}
        self._has_refitted = False

    @property
    def n_remaining(self) -> int:
        return len(set(range(self._plan.n_trials)) - {trial.number for trial in self.trials})

    @property
    def is_whole(self) -> bool:
        """Whether nothing was left undone for lack of time."""
        nesting = self._plan.nesting
        is_nested = nesting is None or len(self._outer_outputs) == len(nesting.inner)
        return not self.n_remaining and is_nested and self._has_refitted

    def forecast(self) -> float | None:
        """Return the seconds that the remaining trials may take here, if the data is large."""
        plan, task = self._plan, self._plan.task
        if len(task.folds[0].train) < LEAST_ROWS or not self.n_remaining or plan.settings.scheduler:
            return None
        strategy = plan.strategy(task)
        pilots = [
            strategy.ask(n, None) for n in range(min(len(plan.space.families), plan.n_trials))
        ]
        with closing(self._threads(task)) as threads:
            timing = threads.pool.submit(seconds_per_fold, task, pilots)
            if not self._wait_for([timing], self._deadline) or not (seconds := timing.result()):
                return None
            n_searches = 1 + (len(plan.nesting.inner) if plan.nesting else 0)
            n_folds = self.n_remaining * n_searches * len(task.folds) * _SHARE_RUN
            return seconds * n_folds / threads.n_threads

    def search(self) -> Generator[Trial, None, None]:
        """Run the remaining trials, and yield each once it is stored."""
        yield from self._run_trials(self._plan.task, self._folder.journal, self.trials)

    def search_nested(self) -> Generator[Trial, None, None]:
        """Repeat the search inside each outer fold, and yield those searches' trials."""
        assert self._plan.nesting is not None
        outer, inner = self._plan.nesting
        for fold, task in enumerate(inner):
            journal = self._folder.nested_journal(len(inner), fold)
            trials = [trial for trial in journal.resume() if trial.number < self._plan.n_trials]
            yield from list(trials)
            yield from self._run_trials(task, journal, trials)
            if len(trials) < self._plan.n_trials:
                return
            config = choose(require_ranked(trials), self._plan.settings.select).config
            with closing(self._threads(outer)) as threads:
                candidate = Candidate(0, config, self._plan.space.kernel(config), {})
                scoring = threads.submit(candidate, fold)
                if not self._wait_for([scoring], self._deadline):
                    return
            if error := scoring.result().error:
                raise KernelSearchError(f"The winner of outer fold {fold + 1} failed. {error}")
            self._outer_outputs.append(scoring.result().outputs)

    def conclude(self) -> Verdict:
        """Judge the trials, and store the model and the results."""
        plan = self._plan
        verdict = judge(plan.task, self.trials, plan.settings.select)
        warn_of_failures(verdict.trials)
        if plan.grid is None and not self.n_remaining:
            plan.space.warn_if_on_edge(verdict.best)
        if plan.nesting and len(self._outer_outputs) == len(plan.nesting.inner):
            estimate = nested_estimate(plan.nesting.outer, self._outer_outputs)
            verdict = replace(verdict, estimate=estimate)
        elif plan.nesting:
            warn("The nested searches did not finish, so the estimate is the bootstrap one.")
        self._refit(verdict)
        if plan.test and self._classifiers:
            chosen = self._classifiers[verdict.chosen.number]
            verdict = replace(verdict, test=plan.test.score(chosen, plan.task.metric))
        elif plan.test:
            warn("There is no final model yet, so the test file was not scored.")
        write_results(self._folder, verdict)
        return verdict

    def write_report(self, verdict: Verdict) -> None:
        from kernelsearch._report.page import write_report

        write_report(self._folder, verdict, self._classifiers)

    def _run_trials(
        self, task: Task, journal: Journal, trials: list[Trial]
    ) -> Generator[Trial, None, None]:
        plan = self._plan
        if {trial.number for trial in trials} >= set(range(plan.n_trials)):
            return
        with closing(self._workers(task)) as workers:
            for trial in run_trials(
                task,
                plan.strategy(task),
                workers,
                n_trials=plan.n_trials,
                in_flight=plan.in_flight,
                recorded=trials,
                should_stop=lambda: self._is_past(self._deadline),
            ):
                self._folder.clear_results()
                journal.append(trial)
                trials.append(trial)
                yield trial

    def _refit(self, verdict: Verdict) -> None:
        """Fit the model, and the other boundary that the report shows, unless time runs out."""
        chosen, kernel_of = verdict.chosen, self._plan.space.kernel
        with closing(self._threads(verdict.task)) as threads:
            refit = Refit(threads.evaluator, threads.pool, kernel_of(chosen.config), chosen.config)
            fits = {chosen.number: refit.classifier} | {
                trial.number: threads.pool.submit(
                    fit_classifier, threads.evaluator, kernel_of(trial.config), trial.config
                )
                for trial in {verdict.best, verdict.smoothest} - {chosen}
            }
            if not self._wait_for(
                [*refit.futures, *fits.values()], self._deadline + _GRACE_SECONDS
            ):
                return
        self._has_refitted = True
        try:
            self._classifiers = {number: fit.result() for number, fit in fits.items()}
            labels = typed_labels(verdict.task.dataset.target.classes)
            write_model(self._folder.model_file, refit.parts(labels))
        except KernelSearchError as error:
            warn(f"No model file was written. {error}")

    def _threads(self, task: Task) -> Threads:
        return Threads(task, jobs=self._plan.settings.jobs, memory=self._plan.settings.memory)

    def _workers(self, task: Task) -> Workers:
        settings = self._plan.settings
        if settings.scheduler is None:
            return self._threads(task)
        from kernelsearch._search.cluster import Cluster

        return Cluster(task, settings.scheduler, memory=settings.memory)

    def _wait_for(self, futures: list[Future[Any]], deadline: float) -> bool:
        while wait(futures, timeout=_POLL_SECONDS).not_done:
            if self._is_past(deadline):
                return False
        return True

    def _is_past(self, deadline: float) -> bool:
        self._on_idle()
        return time.monotonic() > deadline
