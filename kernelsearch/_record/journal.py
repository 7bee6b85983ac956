"""A study's finished trials: one line of JSON each, in the order in which they finished."""

import base64
import json
import os
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsearch._evaluation.trial import Config, Trial
from kernelsearch._files import reporting_damage


@dataclass(frozen=True)
class Journal:
    """A trial and its out-of-fold outputs are one line, so they are kept together or not at all.

    A last line without its end, which a kill or a full disk can leave, does not count.
    """

    path: Path

    def read(self) -> list[Trial]:
        return self.read_from(0)[0]

    def read_from(self, offset: int) -> tuple[list[Trial], int]:
        """Return the trials after ``offset`` bytes, and the offset of whatever comes next."""
        trials: list[Trial] = []
        if not self.path.exists():
            return trials, offset
        with self.path.open("rb") as file:
            file.seek(offset)
            for number, line in enumerate(file, start=1):
                if not line.endswith(b"\n"):
                    break
                with reporting_damage(
                    f"Line {number} of {str(self.path)!r} is damaged",
                    "Delete that line, and the same command runs its trial again.",
                ):
                    trials += [_decode(line)] if line.strip() else []
                offset += len(line)
        return trials, offset

    def resume(self) -> list[Trial]:
        """Return the trials, and cut off a torn line, which the next one would be joined to."""
        trials, end = self.read_from(0)
        with self.path.open("ab") as file:
            file.truncate(end)
        return trials

    def append(self, trial: Trial) -> None:
        with self.path.open("ab") as file:
            file.write(_encode(trial))
            file.flush()
            os.fsync(file.fileno())


def _encode(trial: Trial) -> bytes:
    outputs = None if trial.outputs is None else _pack(trial.outputs)
    entry = vars(trial) | {"config": vars(trial.config), "outputs": outputs}
    return json.dumps(entry).encode() + b"\n"


def _decode(line: bytes) -> Trial:
    entry = json.loads(line)
    entry["config"] = Config(**entry["config"])
    entry["fold_scores"] = tuple(entry["fold_scores"])
    entry["outputs"] = entry["outputs"] and _unpack(**entry["outputs"])
    return Trial(**entry)


def _pack(outputs: NDArray[Any]) -> dict[str, str]:
    packed = base64.b64encode(zlib.compress(outputs.tobytes(), level=1))
    return {"dtype": outputs.dtype.str, "data": packed.decode()}


def _unpack(dtype: str, data: str) -> NDArray[Any]:
    return np.frombuffer(zlib.decompress(base64.b64decode(data)), dtype)
