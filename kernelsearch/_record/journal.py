"""Finished trials: a line of JSON each, and beside them a file of their out-of-fold outputs."""

import json
import os
import zlib
from dataclasses import dataclass
from math import isnan, nan
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.target import Outputs
from kernelsearch._evaluation.trial import Trial
from kernelsearch._files import check_format, reporting_damage
from kernelsearch._learners.config import Config
from kernelsearch._record import format1, formats


@dataclass(frozen=True)
class Journal:
    """Both files are only appended to, the outputs first, so a whole line always has its outputs.

    A last line without its end, which a kill or a full disk can leave, does not count. Of several
    lines for one trial, the last counts.
    """

    path: Path

    @property
    def outputs_file(self) -> Path:
        return self.path.with_suffix(".outputs")

    def read(self, *, with_outputs: bool = True) -> list[Trial]:
        return self.read_from(0, with_outputs=with_outputs)[0]

    def read_from(self, offset: int, *, with_outputs: bool = True) -> tuple[list[Trial], int]:
        """Return the trials after ``offset`` bytes, and the offset of whatever comes next."""
        trials: dict[int, Trial] = {}
        if not self.path.exists():
            return [], offset
        with self.path.open("rb") as file:
            file.seek(offset)
            for number, line in enumerate(file, start=1):
                if not line.endswith(b"\n"):
                    break
                with reporting_damage(
                    f"Line {number} of {str(self.path)!r} is damaged",
                    "Delete that line, and the same command runs its trial again.",
                ):
                    if line.strip():
                        trial = self._decode(json.loads(line), with_outputs)
                        trials[trial.number] = trial
                offset += len(line)
        return list(trials.values()), offset

    def resume(self) -> list[Trial]:
        """Return the trials, and cut off a torn line, which the next one would be joined to."""
        trials, end = self.read_from(0)
        self.path.parent.mkdir(exist_ok=True)
        with self.path.open("ab") as file:
            file.truncate(end)
        return trials

    def append(self, trial: Trial) -> None:
        entry = {
            "format": formats.JOURNAL,
            "number": trial.number,
            "config": dict(trial.config),
            "state": trial.state,
            "coordinates": trial.coordinates,
            "origin": trial.origin,
            "relative_gamma": trial.relative_gamma,
            "fold_scores": [None if isnan(score) else score for score in trial.fold_scores],
            "cv_score": None if isnan(trial.cv_score) else trial.cv_score,
            "guide_score": trial.guide_score,
            "diagnostics": trial.diagnostics,
            "seconds": trial.seconds,
            "error": trial.error,
            "outputs": None if trial.outputs is None else self._store(trial.outputs),
        }
        _append(self.path, json.dumps(entry).encode() + b"\n")

    def _decode(self, entry: dict[str, Any], with_outputs: bool) -> Trial:
        if "format" not in entry:
            return format1.read_trial(entry)
        check_format(entry["format"], formats.JOURNAL, self.path)
        return Trial(
            entry["number"],
            Config(**entry["config"]),
            entry["state"],
            coordinates=entry["coordinates"],
            origin=entry["origin"],
            relative_gamma=entry["relative_gamma"],
            fold_scores=tuple(nan if score is None else score for score in entry["fold_scores"]),
            cv_score=nan if entry["cv_score"] is None else entry["cv_score"],
            guide_score=entry["guide_score"],
            diagnostics=entry["diagnostics"],
            seconds=entry["seconds"],
            error=entry["error"],
            outputs=self._load(entry["outputs"]) if with_outputs and entry["outputs"] else None,
        )

    def _store(self, outputs: Outputs) -> dict[str, Any]:
        """Append the outputs' bytes, and return what finds and checks them."""
        arrays = [a for a in (outputs.predictions, outputs.scores) if a is not None]
        content = b"".join(array.tobytes() for array in arrays)
        return {
            "offset": _append(self.outputs_file, content),
            "crc32": zlib.crc32(content),
            "arrays": [{"dtype": array.dtype.str, "shape": array.shape} for array in arrays],
        }

    def _load(self, stored: dict[str, Any]) -> Outputs:
        if not self.outputs_file.is_file():
            raise ValueError(f"{self.outputs_file.name} is missing")
        arrays: list[NDArray[Any]] = []
        checksum = 0
        with self.outputs_file.open("rb") as file:
            file.seek(stored["offset"])
            for layout in stored["arrays"]:
                array = np.fromfile(file, layout["dtype"], int(np.prod(layout["shape"])))
                checksum = zlib.crc32(array.data, checksum)
                arrays.append(array.reshape(layout["shape"]))
        if checksum != stored["crc32"]:
            raise ValueError(f"its part of {self.outputs_file.name} has changed")
        return Outputs(*arrays)


def _append(path: Path, content: bytes) -> int:
    """Return where ``content`` starts."""
    with path.open("ab") as file:
        start = file.seek(0, os.SEEK_END)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    return start
