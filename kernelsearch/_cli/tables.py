"""Tables and paragraphs on standard output, in which every cell is plain text."""

import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

from kernelsearch._console import printable

_WIDTH_OF_A_FILE, _WIDTH_OF_A_TITLE = 120, 11


def console() -> Console:
    width = None if sys.stdout.isatty() else _WIDTH_OF_A_FILE
    return Console(markup=False, emoji=False, highlight=False, width=width)


def say(text: str = "", style: str | None = None) -> None:
    # Only a terminal gets line breaks, so that a sentence in a file can be searched for.
    console().print(printable(text), style=style, soft_wrap=not sys.stdout.isatty())


def print_facts(facts: Mapping[str, str]) -> None:
    """Print each text beside its title, and in a terminal wrap it within its own column."""
    width = console().width if sys.stdout.isatty() else sys.maxsize
    for title, text in facts.items():
        line, indent = title.ljust(_WIDTH_OF_A_TITLE) + printable(text), " " * _WIDTH_OF_A_TITLE
        for part in textwrap.wrap(line, width, subsequent_indent=indent, break_on_hyphens=False):
            say(part)


def print_table(
    columns: Sequence[str], rows: Iterable[Sequence[object]], *, text_columns: Sequence[int] = (0,)
) -> None:
    """All but ``text_columns`` hold numbers, and are set to the right."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=0)
    for index, name in enumerate(columns):
        header = "\n".join(map(printable, name.split("\n")))
        table.add_column(
            header, justify="left" if index in text_columns else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*("" if cell is None else printable(cell) for cell in row))
    terminal = console()
    roomy = terminal.options.update_width(10**4)
    if terminal.measure(table, options=roomy).maximum + len(columns) <= terminal.width:
        table.padding = (0, 1, 0, 0)
    terminal.print(table)
