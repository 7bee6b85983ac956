"""What the user sees while ``optimize`` or ``sweep`` runs."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from subprocess import Popen
from typing import Any

from kernelsearch._cli.results import describe_dataset, print_next_steps, print_results
from kernelsearch._cli.signals import raise_if_interrupted
from kernelsearch._cli.streams import outliving_readers
from kernelsearch._console import note
from kernelsearch._engine.plan import Plan, plan_study
from kernelsearch._engine.progress import Progress
from kernelsearch._engine.run import run_study
from kernelsearch._engine.stored import stored_verdict
from kernelsearch._errors import needing_extra
from kernelsearch._files import user_path
from kernelsearch._record.catalogue import check_name, in_catalogue
from kernelsearch._record.folder import StudyFolder
from kernelsearch._record.header import Header
from kernelsearch._record.store import Store
from kernelsearch._record.study_file import allow_imports_from, read_settings
from kernelsearch._selection.ranking import rank
from kernelsearch._selection.verdict import Verdict
from kernelsearch._selection.wording import counted

# How long after its time limit a study still waits for its model.
_GRACE_SECONDS = 1.0
# Reading more than this takes seconds.
_LARGE_FILE_BYTES = 20_000_000


class _Terminal(Progress):
    def __init__(self, as_json: bool) -> None:
        self._as_json, self._has_concluded = as_json, False
        self.folder: StudyFolder | None = None

    def opened(self, store: Store) -> None:
        assert isinstance(store, StudyFolder)
        self.folder = store

    def idle(self) -> None:
        raise_if_interrupted()

    def concluded(self, header: Header, verdict: Verdict) -> None:
        assert self.folder is not None
        print_results(self.folder.name, header, verdict, as_json=self._as_json)
        self._has_concluded = True

    def stopped(self) -> None:
        """Show what the trials so far allow."""
        if self.folder is None:
            return
        trials = self.folder.journal().read(with_outputs=False)
        if rank(trials) and not self._has_concluded:
            self.concluded(self.folder.read_header(), stored_verdict(self.folder))
        note(f"Stopped after {counted(len(trials), 'trial')}. The same command resumes the study.")


def run_command(
    kind: str, file: Path | None, flags: dict[str, Any], follower: Popen | None, *, as_json: bool
) -> None:
    """``follower`` is the tracker's process, if it was started ahead of time."""
    with outliving_readers():
        plan = replace(_plan(kind, file, flags), grace=_GRACE_SECONDS)
        note(describe_dataset(plan.task.dataset))
        terminal = _Terminal(as_json)
        try:
            outcome = run_study(plan, in_catalogue, terminal, follower)
        except KeyboardInterrupt:
            terminal.stopped()
            raise
        if terminal.folder and not as_json:
            print_next_steps(terminal.folder)
        if not outcome.is_whole:
            done = counted(len(outcome.verdict.trials), "trial")
            note(f"Time ran out after {done}. The same command resumes the study.")


def _plan(kind: str, file: Path | None, flags: dict[str, Any]) -> Plan:
    allow_imports_from(Path.cwd())
    settings = read_settings(kind, file, flags)
    if settings.study is not None:
        check_name(settings.study)
    if settings.scheduler:
        with needing_extra("dask", "--scheduler"):
            from kernelsearch._search.cluster import connect
        connect(settings.scheduler).close()
    source = user_path(settings.dataset)
    with suppress(OSError):  # It may be a named set, and otherwise the reader says what is wrong.
        if (size := source.stat().st_size) > _LARGE_FILE_BYTES:
            note(f"Reading and checking {source.name!r} ({size / 1e6:,.0f} MB).")
    return plan_study(settings)
