"""Ctrl-C and SIGTERM as one exception."""

import signal
from types import FrameType

_received: list[int] = []


class Interrupted(KeyboardInterrupt):
    def __init__(self, signal_number: int) -> None:
        self.signal_number = signal_number


def handle_signals(*numbers: int) -> None:
    for number in numbers:
        signal.signal(number, _interrupt)


def raise_if_interrupted() -> None:
    """Python drops an exception that lands in a finaliser or a callback, so loops ask again."""
    if _received:
        raise Interrupted(_received[0])


def _interrupt(number: int, frame: FrameType | None) -> None:
    _received.append(number)
    raise Interrupted(number)
