"""The start of ``optimize`` and ``sweep``, ahead of their slow imports."""

from pathlib import Path
from typing import Any


def launch(kind: str, file: Path | None, flags: dict[str, Any], *, as_json: bool) -> None:
    from kernelsearch._tracking.tracker import start_follower

    # MLflow's imports take as long as ours, so its process starts first, on another core.
    follower = None if flags["tracking"] is False else start_follower()
    from kernelsearch._cli.running import run_command

    run_command(kind, file, flags, follower, as_json=as_json)
