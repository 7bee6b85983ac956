"""Progress, warnings and errors, on standard error."""

import shutil
import sys
from textwrap import TextWrapper
from typing import Any, NoReturn

import click

from kernelsearch._errors import KernelSearchWarning


def printable(text: object) -> str:
    """Spell out the control characters with which a label could take over the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def note(message: str) -> None:
    # While a progress bar runs, it stands in for sys.stderr and keeps itself below the message.
    lines = [printable(line) for line in message.split("\n")]
    if sys.stderr.isatty():
        width = shutil.get_terminal_size().columns
        wrapper = TextWrapper(
            width, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
        )
        lines = list(map(wrapper.fill, lines))
    print("\n".join(lines), file=sys.stderr, flush=True)


def show_warning(message: Any, category: type[Warning], *where: Any, **more: Any) -> None:
    origin = "" if issubclass(category, KernelSearchWarning) else f"{category.__name__}: "
    note(f"Warning: {origin}{message}")


def fail(message: str) -> NoReturn:
    note(f"Error: {message}")
    raise click.exceptions.Exit(1)


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
