"""Standard output and error that may have no reader, as after ``| head -1`` or ``>&-``."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


def replace_closed_streams() -> None:
    """Python sets a stream that was closed before it started to None."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115


@contextmanager
def outliving_readers() -> Iterator[None]:
    """Drop what nobody reads any more, so that a study is finished all the same."""
    streams = sys.stdout, sys.stderr
    sys.stdout, sys.stderr = map(_Forgiving, streams)
    try:
        yield
    finally:
        sys.stdout, sys.stderr = streams


class _Forgiving:
    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
        return len(text)
