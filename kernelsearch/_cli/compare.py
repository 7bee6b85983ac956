"""kernelsearch compare"""

import io
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

import click

from kernelsearch._cli.options import OUTPUT
from kernelsearch._console import note

if TYPE_CHECKING:
    from kernelsearch._compare.comparison import Comparison

_SUFFIXES = {"table": ".txt", "csv": ".csv", "markdown": ".md", "latex": ".tex"}


@click.command()
@click.argument("names", metavar="STUDY...", nargs=-1)
@click.option(
    "--format",
    "form",
    type=click.Choice(list(_SUFFIXES), case_sensitive=False),
    help="[default: what the output's suffix implies, else table]",
)
@click.option("-o", "--output", type=OUTPUT, help="[default: standard output]")
def command(names: tuple[str, ...], form: str | None, output: Path | None) -> None:
    """Set studies side by side.

    Studies of the same rows and folds get paired differences of their estimates. Studies of
    different data sets get a table of their families and baselines, with mean ranks.
    """
    from kernelsearch._cli.output import check_output, deliver
    from kernelsearch._compare import formats
    from kernelsearch._compare.studies import compare, open_studies

    implied = {suffix: name for name, suffix in _SUFFIXES.items()}
    form = form or implied.get(output.suffix.lower() if output else "", "table")
    studies = open_studies(names)
    for study in studies:
        settings = study.folder.read_header().settings
        check_output(output, [settings.dataset, settings.test])
    comparison = compare(studies)
    if form == "table" and output is None:
        _print(comparison)
        return
    as_text = {
        "table": _as_printed,
        "csv": formats.comparison_as_csv,
        "markdown": formats.comparison_as_markdown,
        "latex": formats.comparison_as_latex,
    }
    deliver(as_text[form](comparison), output)
    if form == "csv":  # It has no place for sentences.
        note("\n".join([comparison.title, *comparison.notes]))


def _print(comparison: "Comparison") -> None:
    from kernelsearch._cli.tables import console, print_table, say

    say(comparison.title, "bold")
    say()
    for header, *rows in comparison.parts(console().width, gap=1):
        print_table(header, rows, text_columns=range(comparison.n_labels))
        say()
    for sentence in comparison.notes:
        say(sentence)


def _as_printed(comparison: "Comparison") -> str:
    with redirect_stdout(io.StringIO()) as printed:
        _print(comparison)
    return printed.getvalue()
