"""One search on one task: its trials, kept in a store, and the fits that follow from them."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cached_property
from typing import Self

from scipy.sparse import issparse

from kernelsearch._engine.fitting import Fitter
from kernelsearch._engine.plan import Plan, rule_of
from kernelsearch._engine.toolkits import baseline_toolkit
from kernelsearch._engine.watch import OutOfTime, Watch
from kernelsearch._errors import notify
from kernelsearch._evaluation.candidate import Candidate
from kernelsearch._evaluation.cells import tuning_folds
from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.toolkit import Toolkit
from kernelsearch._evaluation.trial import Trial
from kernelsearch._learners.baselines import BASELINE_TITLES, Baseline
from kernelsearch._record.store import BASELINES, TRIALS, Store
from kernelsearch._search.adaptive import Adaptive
from kernelsearch._search.forecast import LEAST_ROWS, seconds_per_fold
from kernelsearch._search.loop import run_trials
from kernelsearch._search.strategy import Grid, Strategy
from kernelsearch._search.workers import Threads, Workers
from kernelsearch._selection.choice import Choice, Pool
from kernelsearch._selection.ranking import rank, require_ranked
from kernelsearch._selection.verdict import Scored

# Pruning leaves about this share of the folds to run.
_SHARE_RUN = 0.75
# On more folds than these, trees would take longer than the search.
_MOST_FOLDS_FOR_TREES = 50


def folds_name(journal: str) -> str:
    """Return what a store calls the folds on which the cells of a search are tuned."""
    return f"{journal}-folds"


def finalists_name(journal: str) -> str:
    return f"{journal}-finalists"


def rescored(task: Task, trials: Sequence[Trial]) -> list[Trial]:
    """Version 1.0 let a fold of two rows count as much as one of forty."""
    if not task.has_uneven_folds:
        return list(trials)
    return [
        replace(t, cv_score=task.cv_score(t.fold_scores, t.outputs)) if t.outputs else t
        for t in trials
    ]


class Search:
    """A context that holds the workers. ``journal`` is the name of its trials in the store.

    Attributes
    ----------
    trials : list of Trial
        Those that were recorded before, and then those that have been run.
    fitter : Fitter
    """

    def __init__(self, plan: Plan, store: Store, watch: Watch, journal: str = TRIALS) -> None:
        self._plan, self._store, self._watch, self._journal = plan, store, watch, journal
        self._stack = ExitStack()
        self.trials = rescored(plan.task, store.journal(journal).resume())

    def __enter__(self) -> Self:
        plan = self._plan
        self._threads = self._stack.enter_context(
            closing(Threads(plan.task, plan.toolkit, plan.budget))
        )
        self.fitter = Fitter(plan, self._threads, lambda: self._workers, self._watch)
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()
        # It refers back to this search, and the cycle would keep every fold's rows in memory.
        del self.fitter

    @property
    def n_remaining(self) -> int:
        return len(set(range(self._plan.n_trials)) - {trial.number for trial in self.trials})

    @cached_property
    def tuning(self) -> Task:
        """The task that scores the trials: the plan's own, or else some of its cells."""
        plan = self._plan
        if plan.settings.cell_size is None:
            return plan.task

        def make() -> dict[str, list]:
            return {"": tuning_folds(plan.task, self.fitter.division(0), plan.settings.folds)}

        return replace(plan.task, folds=self._store.keep_folds(folds_name(self._journal), make)[""])

    def forecast(self) -> float | None:
        """Return the seconds that the remaining trials may take here, if the data is large."""
        plan = self._plan
        is_large = len(plan.task.folds[0].train) >= LEAST_ROWS and not plan.settings.cell_size
        if not is_large or not self.n_remaining or plan.settings.scheduler:
            return None
        strategy, n_pilots = self._strategy(), min(len(plan.space.families), plan.n_trials)
        pilots = [strategy.ask(number, None).config for number in range(n_pilots)]
        (seconds,) = self._watch.results("Timing", [self._threads.submit(seconds_per_fold, pilots)])
        n_searches = 1 + (len(plan.nesting.outer) if plan.nesting else 0)
        n_folds = self.n_remaining * n_searches * len(plan.task.folds) * _SHARE_RUN
        return seconds * n_folds / plan.budget.n_threads

    def run_trials(self, title: str = "Trials") -> None:
        """Run the remaining trials, or as many as there is time for."""
        plan = self._plan
        if not self.n_remaining:
            return
        with ExitStack() as stack:
            task, toolkit = self.tuning, plan.toolkit
            workers = (
                self._workers
                if task is plan.task
                else stack.enter_context(self._open(task, toolkit))
            )
            self._run(
                title, task, self._strategy(), workers, plan.n_trials, self._journal, self.trials
            )

    def scored(self) -> Scored:
        """Return the trials, with the scores of their rows if the choice needs those."""
        plan = self._plan
        lacking = [t for t in rank(self.trials) if t.out_of_fold.scores is None]
        if plan.labels is not None and rule_of(plan.settings).needs_scores and lacking:
            # Version 1.0 kept only their labels.
            for trial, outputs in zip(lacking, self.fitter.out_of_fold(lacking), strict=True):
                updated = replace(trial, outputs=outputs)
                self.trials[self.trials.index(trial)] = updated
                self._store.journal(self._journal).append(updated)
        return Scored(self.tuning, self.trials)

    def finalists(self) -> Scored | None:
        """With cells, score the trials that the tuning chose as models of all cells."""
        plan = self._plan
        if plan.settings.cell_size is None:
            return None
        members = self.choice(self.scored()).trials
        journal = self._store.journal(finalists_name(self._journal))
        scored = {trial.number: trial for trial in journal.resume()}
        if not scored.keys() >= {trial.number for trial in members}:
            for trial, outputs in zip(members, self.fitter.out_of_fold(members), strict=True):
                fold_scores = plan.task.fold_scores(outputs)
                cv_score = plan.task.cv_score(fold_scores, outputs)
                scored[trial.number] = replace(
                    trial, fold_scores=fold_scores, cv_score=cv_score, outputs=outputs
                )
                journal.append(scored[trial.number])
        return Scored(plan.task, [scored[trial.number] for trial in members])

    def choice(self, scored: Scored) -> Choice:
        return Pool(
            scored.task, require_ranked(scored.trials), rule_of(self._plan.settings)
        ).choose()

    def baselines(self) -> list[Trial]:
        """Score those baselines that suit the data, on the plan's folds."""
        plan, task = self._plan, self._plan.task
        if plan.toolkit.is_precomputed:
            notify("A precomputed kernel has no features, so there are no baselines.")
            return []
        is_sparse = issparse(plan.sample.X)
        toolkit, configs = baseline_toolkit(plan.toolkit, task.seed, is_sparse=is_sparse)
        suited: list[Candidate] = []
        for learner, config in zip(toolkit.learners, configs, strict=True):
            assert isinstance(learner, Baseline)
            has_time = learner.name == "linear" or len(task.folds) <= _MOST_FOLDS_FOR_TREES
            if has_time and learner.suits(plan.sample):
                suited.append(Candidate(len(suited), config))
            else:
                title = BASELINE_TITLES[learner.name]
                self._watch.observer.note(f"The baselines lack {title}, which would take too long.")
        trials = self._store.journal(BASELINES).resume()
        if len(trials) < len(suited):
            with closing(Threads(task, toolkit, plan.budget)) as threads:
                self._run("Baselines", task, Grid(suited), threads, len(suited), BASELINES, trials)
        if len(trials) < len(suited):
            raise OutOfTime
        return sorted(trials, key=lambda trial: trial.number)

    def _strategy(self) -> Strategy:
        plan = self._plan
        space = plan.space
        if plan.grid is not None:
            return Grid([space.listed(number, config) for number, config in enumerate(plan.grid)])
        prune, is_guided = getattr(plan.settings, "prune", False), plan.settings.preset == "best"
        return Adaptive(self.tuning, space, prune=prune, is_guided=is_guided)

    def _run(
        self,
        title: str,
        task: Task,
        strategy: Strategy,
        workers: Workers,
        n_trials: int,
        journal: str,
        trials: list[Trial],
    ) -> None:
        """Add to ``trials`` and to their journal, until there are ``n_trials``."""
        leader = rank(trials)[:1]
        with self._watch.observer.stage(title, n_trials, min(len(trials), n_trials)) as report:

            def should_stop() -> bool:
                remarks = (f"best {task.scorer.format(t.cv_score)} ({t.family})" for t in leader)
                report(min(len(trials), n_trials), "".join(remarks))
                return self._watch.is_late()

            for trial in run_trials(
                task,
                strategy,
                workers,
                n_trials=n_trials,
                in_flight=self._plan.in_flight,
                recorded=list(trials),
                should_stop=should_stop,
            ):
                self._store.clear_results()
                self._store.journal(journal).append(trial)
                trials.append(trial)
                leader = rank([*leader, trial])[:1]

    @cached_property
    def _workers(self) -> Workers:
        """The workers of the plan's task: a cluster's, or else the local threads."""
        if self._plan.settings.scheduler is None:
            return self._threads
        return self._stack.enter_context(self._open(self._plan.task, self._plan.toolkit))

    def _open(self, task: Task, toolkit: Toolkit) -> closing[Workers]:
        settings = self._plan.settings
        if settings.scheduler is None:
            return closing(Threads(task, toolkit, self._plan.budget))
        from kernelsearch._search.cluster import Cluster

        return closing(Cluster(task, toolkit, settings.scheduler, memory=settings.memory))
