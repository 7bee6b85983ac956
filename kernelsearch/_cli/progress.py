"""The progress bar, or in a log a line now and then."""

import time
from collections.abc import Generator, Sequence
from contextlib import closing

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from kernelsearch._cli.messages import note, printable
from kernelsearch._evaluation.metrics import Metric, format_score
from kernelsearch._evaluation.trial import Trial
from kernelsearch._selection.ranking import rank

_SECONDS_BETWEEN_LINES = 15


def follow(
    trials: Generator[Trial, None, None],
    title: str,
    total: int,
    metric: Metric | None = None,
    *,
    earlier: Sequence[Trial] = (),
) -> None:
    """Run through ``trials``. Given their ``metric``, show the best so far."""
    console = Console(stderr=True)
    bar = Progress(
        TextColumn(title),
        BarColumn(bar_width=20),
        MofNCompleteColumn(),
        TimeRemainingColumn(compact=True, elapsed_when_finished=True),
        TextColumn("{task.description}", markup=False),
        console=console,
        disable=not console.is_terminal,
        redirect_stdout=False,
        refresh_per_second=4,
    )
    n_done, leader, last_line = len(earlier), rank(earlier)[:1], time.monotonic()
    task = bar.add_task(_best_so_far(leader, metric), total=total, completed=n_done)
    with bar, closing(trials):
        for trial in trials:
            n_done, leader = n_done + 1, rank([*leader, trial])[:1]
            best = _best_so_far(leader, metric)
            bar.update(task, completed=n_done, description=best)
            is_due = n_done == total or time.monotonic() > last_line + _SECONDS_BETWEEN_LINES
            if bar.disable and is_due:
                note(f"{title} {n_done}/{total} {best}")
                last_line = time.monotonic()


def _best_so_far(leader: list[Trial], metric: Metric | None) -> str:
    if not leader or metric is None:
        return ""
    return printable(f"best {format_score(metric, leader[0].cv_score)} ({leader[0].config.kernel})")
