"""kernelsearch optimize"""

from pathlib import Path
from typing import Any

import click

from kernelsearch._cli.launch import launch
from kernelsearch._cli.options import several, study_options, switch, value


@click.command()
@study_options(
    value("--trials", "N", "Trials in all, with those of earlier runs.  [default: 100]"),
    value("--gamma", "VALUE|LOW:HIGH", "Absolute.  [default: a range that suits the data]"),
    value("--C", "VALUE|LOW:HIGH", "Absolute.  [default: a range that suits the kernel]"),
    value("--degree", "VALUE|LOW:HIGH", "Of polynomial and rbpf.  [default: up to 5]"),
    several("--scaling", "A,B", "See 'kernels'.  [default: standard and minmax]"),
    value("--nested", "K", "Repeat the whole search inside K outer folds, for the estimate."),
    switch("prune", "Stop hopeless trials after their first folds.  [default: on]"),
    value("--in-flight", "N", "Trials under way at once; raise it on a cluster.  [default: 8]"),
)
def command(file: Path | None, as_json: bool, **flags: Any) -> None:
    """Run or resume a search.

    Every option is also a key of the study file, and flags win.
    """
    launch("search", file, flags, as_json=as_json)
