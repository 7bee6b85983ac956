"""kernelsearch sweep"""

from pathlib import Path
from typing import Any

import click

from kernelsearch._cli.launch import launch
from kernelsearch._cli.options import several, study_options


@click.command()
@study_options(
    several("--gamma", "A,B", "The table's rows.  [default: eight values from 0.001 to 5]"),
    several("--C", "A,B", "With several values, a cell shows the best.  [default: 1]"),
    several("--degree", "A,B", "Of polynomial and rbpf.  [default: 3]"),
    several("--scaling", "A,B", "See 'kernels'.  [default: standard]"),
)
def command(file: Path | None, as_json: bool, **flags: Any) -> None:
    """Score a fixed table of gamma against kernel.

    It is stored, logged and resumed like a search.
    """
    launch("sweep", file, flags, as_json=as_json)
