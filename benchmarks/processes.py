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

_SAMPLE_SECONDS = 0.1


class Usage(NamedTuple):
    """``peak_bytes`` sums the resident memory of the process and all of its descendants."""

    seconds: float
    peak_bytes: int
    output: str

    @property
    def peak(self) -> str:
        return f"{self.peak_bytes / 1e9:.2f} GB"


def measure(*arguments: object) -> Usage:
    """Run Python with ``arguments`` in an empty folder."""
    paths = [str(Path(__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    with (
        TemporaryDirectory() as folder,
        TemporaryFile("w+") as output,
        TemporaryFile("w+") as errors,
    ):
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(
            [sys.executable, *map(str, arguments)],
            cwd=folder,
            env=environment,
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
        return Usage(seconds, peak, output.read())


def optimize(*options: object) -> Usage:
    return measure("-m", "kernelsearch", "optimize", *options)
