"""Where a command's result goes: standard output, or the file given to ``-o``."""

import sys
from collections.abc import Iterable
from pathlib import Path

import click

from kernelsearch._cli.messages import note, printable
from kernelsearch._errors import KernelSearchError
from kernelsearch._files import write_text


def refuse_to_overwrite(output: Path | None, inputs: Iterable[Path]) -> None:
    if output and output.is_file() and any(p.is_file() and output.samefile(p) for p in inputs):
        raise KernelSearchError(
            f"{str(output)!r} is an input, and would be lost. Choose another -o."
        )


def deliver(text: str, output: Path | None) -> None:
    if output is not None:
        write_text(output, text)
        note(f"Wrote {output}")
    elif sys.stdout.isatty():
        click.echo("\n".join(map(printable, text.split("\n"))), nl=False)
    else:
        click.echo(text.encode(), nl=False)
