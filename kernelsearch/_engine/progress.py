"""Progress: a bar in a terminal or a notebook, and in a log a line now and then."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from kernelsearch._console import note, printable
from kernelsearch._engine.watch import Observer, Report

_SECONDS_BETWEEN_LINES = 15
# Most stages are over before this, and are not worth showing.
_SECONDS_BEFORE_SHOWING = 1.0
_BAR = "{desc} {bar:20} {n_fmt}/{total_fmt} {elapsed}<{remaining}{postfix}"


class Progress(Observer):
    wants_forecast = True

    def note(self, text: str) -> None:
        note(text)

    @contextmanager
    def stage(self, title: str, total: int, done: int = 0) -> Iterator[Report]:
        """The bar of the trials stays, and the others go when they are done."""
        is_kept = title == "Trials"
        if not (sys.stderr.isatty() or "ipykernel" in sys.modules):
            yield _Lines(title, total, is_kept)
            return
        delay = 0 if is_kept else _SECONDS_BEFORE_SHOWING
        with tqdm(
            desc=title,
            total=total,
            initial=done,
            leave=is_kept,
            delay=delay,
            bar_format=_BAR,
            miniters=0,
        ) as bar:

            def report(done: int, remark: str) -> None:
                bar.set_postfix_str(printable(remark), refresh=False)
                bar.update(done - bar.n)

            yield report


class _Lines:
    def __init__(self, title: str, total: int, always_ends: bool) -> None:
        self._title, self._total, self._shows_end = title, total, always_ends
        self._last_line = time.monotonic()

    def __call__(self, done: int, remark: str) -> None:
        is_due = time.monotonic() > self._last_line + _SECONDS_BETWEEN_LINES
        if is_due or (done == self._total and self._shows_end):
            note(f"{self._title} {done}/{self._total} {remark}".rstrip())
            self._last_line, self._shows_end = time.monotonic(), done < self._total
