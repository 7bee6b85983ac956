"""``run_study``: the order in which a study does its work."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from subprocess import Popen
from typing import Literal, Self

from scipy.sparse import issparse

from kernelsearch._engine.nested import search_nested
from kernelsearch._engine.plan import Plan, rule_of
from kernelsearch._engine.presets import CELL_SIZE, ROWS_FOR_CELLS
from kernelsearch._engine.search import Search
from kernelsearch._engine.watch import Observer, OutOfTime, Watch
from kernelsearch._errors import KernelSearchError, collecting_warnings, notify, option, warn
from kernelsearch._evaluation.trainer import Trained
from kernelsearch._export.configs import write_results
from kernelsearch._files import write_text
from kernelsearch._learners.contract import Predictor
from kernelsearch._model.model import Model
from kernelsearch._record.folder import StudyFolder
from kernelsearch._record.model_file import write_model
from kernelsearch._record.opening import Opener, in_memory
from kernelsearch._record.store import MemoryStore, Store
from kernelsearch._search.adaptive import warn_if_on_edge
from kernelsearch._selection.estimate import nested_estimate
from kernelsearch._selection.ranking import failure_causes
from kernelsearch._selection.verdict import Verdict, judge
from kernelsearch._selection.wording import counted, unmet_threshold
from kernelsearch._svm.jit import is_compiled
from kernelsearch._tracking.tracker import Tracker

_LONG_SECONDS, _VERY_LONG_SECONDS = 20, 600
# A run that was told to stop leaves the rest of the logging to the tracker's own process.
_WAIT_AFTER_SIGNAL, _WAIT_AFTER_TIMEOUT = 0.2, 1.0


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a run found.

    Attributes
    ----------
    model : Model or None
        None if time ran out first, or if the last fit failed.
    lone_fit : Trained or None
        The fit behind a model of one member, without cells.
    is_whole : bool
        Whether nothing was left undone for lack of time.
    has_importance : bool
        A run that stores nothing leaves ``verdict.importance`` to ``with_importance``.
    """

    name: str
    plan: Plan
    verdict: Verdict
    model: Model | None
    lone_fit: Trained | None
    is_whole: bool
    has_importance: bool

    def with_importance(self) -> Self:
        if self.has_importance:
            return self
        with Search(self.plan, MemoryStore(), Watch(Observer())) as search:
            importance = search.fitter.importance(self.verdict.choice)
        return replace(
            self, verdict=replace(self.verdict, importance=importance), has_importance=True
        )

    def write_report(self, path: Path) -> None:
        with Search(self.plan, MemoryStore(), Watch(Observer())) as search:
            _write_report(path, self, search)


def run_study(
    plan: Plan,
    open_store: Opener = in_memory,
    observer: Observer | None = None,
    follower: Popen | None = None,
) -> Outcome:
    """Run or resume a study, and store its results if the store is a folder.

    ``follower`` is the tracker's process, if it was started ahead of time.
    """
    watch = Watch(observer or Observer(), plan.settings.timeout)
    with open_store(plan.header, plan.task) as (store, folds, notice):
        watch.observer.opened(store)
        if notice:
            watch.observer.note(notice)
        if folds is not plan.task.folds:
            plan = plan.with_task(folds=folds)
        with (
            _tracking(plan, store, watch, follower) as ending,
            Search(plan, store, watch) as search,
        ):
            outcome = _conclude(plan, store, watch, search)
            if isinstance(store, StudyFolder):
                write_results(store, outcome.verdict)
            watch.observer.concluded(plan.header, outcome.verdict)
            if isinstance(store, StudyFolder):
                _write_report(store.report_file, outcome, search)
            ending.status = "FINISHED" if outcome.is_whole else "KILLED"
    return outcome


def _conclude(plan: Plan, store: Store, watch: Watch, search: Search) -> Outcome:
    """Each stage after the trials is skipped if time runs out, and the others still count."""
    is_stored, skipped = isinstance(store, StudyFolder), []

    @contextmanager
    def unless_late(stage: str) -> Iterator[None]:
        try:
            yield
        except OutOfTime:
            skipped.append(stage)

    with collecting_warnings() as warnings:
        try:
            _announce(plan, store, search, watch.observer)
            search.run_trials()
            scored = search.scored()
        except OutOfTime:
            raise KernelSearchError(
                "Time ran out before the trials. Run the search for longer."
            ) from None
        finalists, baselines, model = None, [], None
        with unless_late("cells"):
            finalists = search.finalists()
        if plan.settings.baselines and not skipped:
            with unless_late("baselines"):
                baselines = search.baselines()
        verdict = judge(scored, rule_of(plan.settings), baselines, finalists)
        _warn_of_trials(plan, search, verdict)
        if "cells" in skipped:
            verdict = replace(verdict, is_of_few_cells=True)
            warn("Time ran out before all cells were fitted, so the estimate is that of a few.")

        if plan.nesting:
            with unless_late("nested"):
                # The searches that vouch for the model have as many trials as chose it.
                same_size = plan.with_settings(trials=max(plan.n_trials, len(search.trials)))
                verdict = replace(
                    verdict, estimate=nested_estimate(*search_nested(same_size, store, watch))
                )
            if "nested" in skipped:
                warn("The nested searches did not finish, so the estimate is the bootstrap one.")
        if "cells" not in skipped:
            # With cells this comes first, while the fits of the estimate are still at hand.
            if is_stored and plan.settings.cell_size:
                with unless_late("importance"):
                    verdict = replace(verdict, importance=search.fitter.importance(verdict.choice))
            with unless_late("model"):
                model = _fit_and_store(search, verdict, store)
            if is_stored and not plan.settings.cell_size and not watch.is_late(plan.grace):
                with unless_late("importance"):
                    verdict = replace(verdict, importance=search.fitter.importance(verdict.choice))
        if plan.test and model:
            verdict = replace(verdict, test=plan.test.score(model, plan.task.scorer))
        elif plan.test:
            warn("There is no final model yet, so the test file was not scored.")

    found = tuple(dict.fromkeys([*plan.header.warnings, *warnings]))
    verdict = replace(verdict, preset=plan.settings.preset, warnings=found)
    members = verdict.members
    lone_fit = search.fitter.trained.get(members[0].config) if len(members) == 1 else None
    is_whole = not (search.n_remaining or skipped)
    return Outcome(store.name, plan, verdict, model, lone_fit, is_whole, has_importance=is_stored)


def _announce(plan: Plan, store: Store, search: Search, observer: Observer) -> None:
    settings = plan.settings
    done = f", {len(search.trials)} of them done before" if search.trials else ""
    if settings.cell_size:
        where = f"a few cells of about {settings.cell_size:,} rows"
    elif settings.repeats > 1:
        where = f"{settings.repeats} × {settings.folds} folds"
    else:
        where = counted(len(plan.task.folds), "fold")
    observer.note(f"Study {store.name!r}: {counted(plan.n_trials, 'trial')}{done}, on {where}.")
    if settings.solver == "fast" and not settings.scheduler and not is_compiled():
        observer.note(
            "Compiling the solver for this machine. That happens once, and may take a minute."
        )
    seconds = None
    with suppress(OutOfTime):
        seconds = search.forecast() if observer.wants_forecast else None
    if seconds and seconds > _LONG_SECONDS:
        observer.note(
            f"This is likely to take {_duration(seconds / 2)} to {_duration(seconds * 2)}. "
            "Ctrl-C stops it, and the same command resumes it."
        )
    can_have_cells = not (plan.task.dataset.is_raw or issparse(plan.task.dataset.X))
    if seconds and seconds > _VERY_LONG_SECONDS and can_have_cells:
        ways = [option("cell_size", CELL_SIZE)]
        if settings.preset != "best" and len(plan.task.dataset) > ROWS_FOR_CELLS:
            ways.insert(0, option("preset", "best"))
        observer.note(
            f"{' or '.join(ways)} is far faster on so many rows: it fits a machine in each region."
        )


def _warn_of_trials(plan: Plan, search: Search, verdict: Verdict) -> None:
    if causes := failure_causes(verdict.trials):
        warn("\n".join(["Some trials failed:", *causes]))
    if plan.grid is None and not search.n_remaining:
        warn_if_on_edge(plan.space, verdict.best)
    if shortfall := unmet_threshold(verdict):
        warn(shortfall)


def _fit_and_store(search: Search, verdict: Verdict, store: Store) -> Model | None:
    """A stored study keeps its results even if its model cannot be had, or cannot be stored."""
    if not isinstance(store, StudyFolder):
        return search.fitter.model(verdict.choice)
    model = None
    try:
        model = search.fitter.model(verdict.choice)
        write_model(store.model_file, model)
    except KernelSearchError as error:
        notify(f"No model file was written. {error}")
    return model


def _write_report(path: Path, outcome: Outcome, search: Search) -> None:
    from kernelsearch._report.page import render_report, trials_drawn

    fits: dict[int, Predictor] = {}
    trials = trials_drawn(outcome.verdict) if outcome.model else []
    with suppress(OutOfTime, KernelSearchError):
        predictors = search.fitter.predictors([trial.config for trial in trials], None, "Drawing")
        fits = {trial.number: fit for trial, fit in zip(trials, predictors, strict=True)}
    write_text(
        path, render_report(outcome.name, outcome.plan.header, outcome.verdict, outcome.model, fits)
    )


@dataclass
class _Ending:
    """How a run ended, in MLflow's words."""

    status: Literal["FINISHED", "KILLED"] = "KILLED"


@contextmanager
def _tracking(plan: Plan, store: Store, watch: Watch, follower: Popen | None) -> Iterator[_Ending]:
    """Keep MLflow in step. The run sets how it ended, unless it fails or is stopped."""
    ending = _Ending()
    if not (plan.settings.tracking and isinstance(store, StudyFolder)):
        if follower:
            follower.kill()
        yield ending
        return
    tracker = Tracker(store, plan.settings.tracking_uri, follower)
    watch.chores.append(tracker.poll)
    try:
        yield ending
    except KeyboardInterrupt:
        tracker.finish("KILLED", _WAIT_AFTER_SIGNAL)
        raise
    except BaseException:
        tracker.finish("FAILED")
        raise
    is_patient = ending.status == "FINISHED" or plan.grace > _WAIT_AFTER_TIMEOUT
    if tracker.finish(ending.status, None if is_patient else _WAIT_AFTER_TIMEOUT):
        model = f", with the model {tracker.model_uri}" if tracker.model_uri else ""
        watch.observer.note(f"Logged to MLflow{model}")


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
