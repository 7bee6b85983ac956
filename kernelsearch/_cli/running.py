"""What the user sees while ``optimize`` or ``sweep`` runs."""

from pathlib import Path
from subprocess import Popen
from typing import Any, Literal

from kernelsearch._cli.messages import duration, note
from kernelsearch._cli.progress import follow
from kernelsearch._cli.results import describe_dataset, print_next_steps, print_results
from kernelsearch._cli.signals import raise_if_interrupted
from kernelsearch._errors import needing_extra
from kernelsearch._record.folder import StudyFolder
from kernelsearch._selection.ranking import rank
from kernelsearch._selection.verdict import judge
from kernelsearch._selection.wording import counted
from kernelsearch._studies.catalogue import check_name, claim_study
from kernelsearch._studies.definition import allow_imports_from, read_settings
from kernelsearch._studies.plan import Plan, plan_study
from kernelsearch._studies.run import Run
from kernelsearch._tracking.tracker import Tracker

_LONG_SECONDS = 20
# A run that was told to stop leaves the rest of the logging to the tracker's own process.
_WAIT_AFTER_SIGNAL, _WAIT_AFTER_TIMEOUT = 0.2, 1.0


def run_study(
    kind: str, file: Path | None, flags: dict[str, Any], follower: Popen | None, *, as_json: bool
) -> None:
    """``follower`` is the tracker's process, if it was started ahead of time."""
    plan = _plan(kind, file, flags)
    settings = plan.settings
    if follower and not settings.tracking:
        follower.kill()
    note(describe_dataset(plan.task.dataset))
    with claim_study(plan.header, plan.task) as (folder, notice):
        if notice:
            note(notice)
        plan = plan.on_folds_of(folder)
        tracker = Tracker(folder, settings.tracking_uri, follower) if settings.tracking else None

        def on_idle() -> None:
            raise_if_interrupted()
            if tracker:
                tracker.poll()

        status: Literal["FINISHED", "KILLED", "FAILED"] = "FAILED"
        wait, is_logged = None, False
        try:
            is_whole = _run(Run(plan, folder, on_idle), plan, folder, as_json=as_json)
            status, wait = ("FINISHED", None) if is_whole else ("KILLED", _WAIT_AFTER_TIMEOUT)
        except KeyboardInterrupt:
            status, wait = "KILLED", _WAIT_AFTER_SIGNAL
            raise
        finally:
            if tracker:
                is_logged = tracker.finish(status, wait)
    if tracker and is_logged:
        model = f", with the model {tracker.model_uri}" if tracker.model_uri else ""
        note(f"Logged to MLflow{model}")


def _plan(kind: str, file: Path | None, flags: dict[str, Any]) -> Plan:
    allow_imports_from(Path.cwd())
    settings = read_settings(kind, file, flags)
    if settings.study is not None:
        check_name(settings.study)
    if settings.scheduler:
        with needing_extra("dask", "--scheduler"):
            from kernelsearch._search.cluster import connect
        connect(settings.scheduler).close()
    return plan_study(settings)


def _run(run: Run, plan: Plan, folder: StudyFolder, *, as_json: bool) -> bool:
    """Return whether the study is whole."""
    verdict = None
    try:
        _search(run, plan, folder)
        verdict = run.conclude()
        print_results(folder, verdict, as_json=as_json)
        run.write_report(verdict)
    except KeyboardInterrupt:
        trials = folder.journal.read()
        if verdict is None and rank(trials):
            print_results(folder, judge(plan.task, trials, plan.settings.select), as_json=as_json)
        note(f"Stopped after {counted(len(trials), 'trial')}. The same command resumes the study.")
        raise
    if not as_json:
        print_next_steps(folder)
    if not run.is_whole:
        done = counted(len(run.trials), "trial")
        note(f"Time ran out after {done}. The same command resumes the study.")
    return run.is_whole


def _search(run: Run, plan: Plan, folder: StudyFolder) -> None:
    done = f", {len(run.trials)} of them done before" if run.trials else ""
    n_folds = f"{plan.settings.repeats} × " * (plan.settings.repeats > 1) + str(plan.settings.folds)
    note(f"Study {folder.name!r}: {counted(plan.n_trials, 'trial')}{done}, on {n_folds} folds.")
    seconds = run.forecast()
    if seconds and seconds > _LONG_SECONDS:
        note(
            f"This is likely to take {duration(seconds / 2)} to {duration(seconds * 2)}. "
            "Ctrl-C stops it, and the same command resumes it."
        )
    if run.n_remaining:
        follow(run.search(), "Trials", plan.n_trials, plan.task.metric, earlier=run.trials)
    if plan.nesting and not run.n_remaining:
        follow(run.search_nested(), "Nested trials", plan.n_trials * len(plan.nesting.inner))
