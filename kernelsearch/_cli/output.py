"""Where a command's result goes: standard output, or the file given to ``-o``."""

import sys
from collections.abc import Iterable
from pathlib import Path

import click

from kernelsearch._console import note, printable
from kernelsearch._errors import KernelSearchError
from kernelsearch._files import write_text
from kernelsearch._record.folder import StudyFolder

_SUFFIXES_NOT_WRITTEN = (".xlsx", ".xls", ".ods", ".parquet", ".arff", ".tsv", ".gz")


def check_output(output: Path | None, inputs: Iterable[str | Path | None]) -> None:
    """Protect the command's inputs and the record of any study, and refuse a misleading name."""
    if output and output.suffix.lower() in _SUFFIXES_NOT_WRITTEN:
        raise KernelSearchError(f"kernelsearch writes no {output.suffix} files. Use .csv instead.")
    if output is None or not output.is_file():
        return
    path = output.resolve()
    is_input = any(name and Path(name).is_file() and path.samefile(name) for name in inputs)
    studies = filter(StudyFolder.exists, map(StudyFolder, path.parents[:2]))
    if is_input or any(study.is_part_of_record(path) for study in studies):
        raise KernelSearchError(
            f"{str(output)!r} is an input or part of a study, and would be lost. Choose another -o."
        )


def deliver(text: str, output: Path | None) -> None:
    if output is not None:
        write_text(output, text)
        note(f"Wrote {output}")
    elif sys.stdout.isatty():
        click.echo("\n".join(map(printable, text.split("\n"))), nl=False)
    else:
        click.echo(text.encode(), nl=False)
