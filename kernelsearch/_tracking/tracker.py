"""The search's handle on MLflow, which lives in another process so that it cannot slow a trial."""

import json
import os
import secrets
import site
import subprocess
import sys
from collections import deque
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING, Any, Literal

from kernelsearch._errors import notify
from kernelsearch._tracking.address import Address
from kernelsearch._tracking.environment import mlflow_environment

if TYPE_CHECKING:
    from kernelsearch._record.folder import StudyFolder


class Tracker:
    """Keeps MLflow in step with a study's folder, from now until ``finish``.

    Attributes
    ----------
    model_uri : str or None
        Such as ``models:/STUDY/VERSION``, once ``finish`` has returned True for a study's model.
    """

    def __init__(
        self, folder: "StudyFolder", uri: str | None, follower: subprocess.Popen | None = None
    ) -> None:
        self.model_uri: str | None = None
        self._is_up_to_date = False
        self._warnings: deque[str] = deque()
        self._ended = Event()
        self._follower: Any = follower or start_follower()
        path, address = folder.path.resolve(), Address.resolve(uri)
        # A new turn tells the follower of an earlier run, if it is still at work, to give way.
        turn = secrets.token_hex()
        with suppress(OSError):  # A full disk is for the search to report.
            address.file_in(path, ".turn").write_text(turn)
        # Not as arguments, which every user of the machine could read.
        self._send(json.dumps({"folder": str(path), "uri": address.uri, "turn": turn}))
        Thread(target=self._listen, daemon=True).start()

    def poll(self) -> None:
        """Pass on the follower's warnings."""
        while self._warnings:
            notify(self._warnings.popleft())

    def finish(
        self, status: Literal["FINISHED", "KILLED", "FAILED"], wait: float | None = None
    ) -> bool:
        """Return whether MLflow is up to date. After ``wait`` seconds, the follower ends alone."""
        self._send(status)
        with suppress(OSError):
            self._follower.stdin.close()
        self._ended.wait(wait)
        self.poll()
        return self._is_up_to_date

    def _send(self, line: str) -> None:
        with suppress(OSError, ValueError):  # The follower has died, or has been told already.
            self._follower.stdin.write(line.encode() + b"\n")
            self._follower.stdin.flush()

    def _listen(self) -> None:
        with self._follower.stdout as lines:
            for message in map(json.loads, (line for line in lines if line.startswith(b'{"'))):
                if "done" in message:
                    self._is_up_to_date, self.model_uri = message["done"], message.get("model_uri")
                    break
                self._warnings.append(message["warning"])
            else:
                self._warnings.append(
                    "Logging to MLflow stopped unexpectedly. The study's folder keeps every "
                    "trial: 'kernelsearch ui' catches up, or shows the cause."
                )
        self._ended.set()
        self._follower.wait()


def start_follower() -> subprocess.Popen:
    """Start a process for ``Tracker`` ahead of time: it takes seconds to import MLflow."""
    return subprocess.Popen(
        # -P keeps a file called mlflow.py in the working folder from being imported.
        [sys.executable, "-P", "-m", "kernelsearch._tracking.follower"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=_follower_environment(),
        # Ctrl-C is for the search. The follower still has to record how it ended.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def _follower_environment() -> dict[str, str]:
    # It does no linear algebra, and starting those threads takes time from the search.
    environment = mlflow_environment() | {"OPENBLAS_NUM_THREADS": "1"}
    root = str(Path(__file__).parents[2])
    if root not in site.getsitepackages():  # A checkout, which it might not find by itself.
        paths = (root, environment.get("PYTHONPATH"))
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    return environment
