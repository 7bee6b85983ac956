"""Warnings and errors, on standard error."""

from typing import Any, NoReturn

import click

from kernelsearch._console import note
from kernelsearch._errors import KernelSearchWarning


def show_warning(message: Any, category: type[Warning], *where: Any, **more: Any) -> None:
    origin = "" if issubclass(category, KernelSearchWarning) else f"{category.__name__}: "
    note(f"Warning: {origin}{message}")


def fail(message: str) -> NoReturn:
    note(f"Error: {message}")
    raise click.exceptions.Exit(1)
