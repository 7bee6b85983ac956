"""Where a command's result goes: standard output, or the file given to ``-o``."""

import sys
from collections.abc import Iterable
from pathlib import Path

import click

from kernelsearch._console import note, printable
from kernelsearch._errors import KernelSearchError
from kernelsearch._files import replacing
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


def deliver(text: str | Iterable[str], output: Path | None) -> None:
    """Write a text, or its blocks as they come. A file appears only once it is whole."""
    blocks = [text] if isinstance(text, str) else text
    if output is not None:
        with replacing(output) as file:
            file.writelines(block.encode() for block in blocks)
        note(f"Wrote {output}")
        return
    for block in blocks:
        if sys.stdout.isatty():
            click.echo("\n".join(map(printable, block.split("\n"))), nl=False)
        else:
            click.echo(block.encode(), nl=False)
