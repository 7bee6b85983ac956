"""Time and peak memory of a command in a fresh process."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

import psutil

from benchmarks.parallel import CORES

_SAMPLE_SECONDS = 0.1


class Usage(NamedTuple):
    """``peak_bytes`` sums the resident memory of the process and all of its descendants."""

    seconds: float
    cpu_seconds: float
    peak_bytes: int
    output: str

    @property
    def peak(self) -> str:
        return f"{self.peak_bytes / 1e9:.2f} GB"


def measure(*arguments: object, folder: Path | None = None, checkout: Path | None = None) -> Usage:
    """Run Python with ``arguments``, by default in an empty folder and with our own package."""
    with (
        TemporaryDirectory() as empty,
        TemporaryFile("w+") as output,
        TemporaryFile("w+") as errors,
    ):
        if checkout:
            # With the whole checkout on the path, its benchmarks would replace these.
            Path(empty, "kernelsearch").symlink_to(checkout.resolve(strict=True) / "kernelsearch")
        paths = filter(None, [empty, str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")])
        started, cpu_before, peak = time.perf_counter(), _cpu_of_children(), 0
        process = psutil.Popen(
            [sys.executable, *map(str, arguments)],
            cwd=folder or empty,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
            stdout=output,
            stderr=errors,
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            with suppress(psutil.TimeoutExpired):
                process.wait(_SAMPLE_SECONDS)
        seconds = time.perf_counter() - started
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise subprocess.SubprocessError(errors.read())
        return Usage(seconds, _cpu_of_children() - cpu_before, peak, output.read())


def optimize(*options: object, **where: Path | None) -> Usage:
    return measure("-m", "kernelsearch", "optimize", "--jobs", CORES, *options, **where)


def _cpu_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system
