"""The process that reads a study's journal into MLflow while the search writes it.

Standard input brings a line of JSON with the folder and the URI, and later a line with the status
to end on; if it closes without that, the search was killed. Standard output takes lines of JSON:
``{"warning": text}`` any number of times, and ``{"done": bool, "model_uri": text}`` last.
"""

import faulthandler
import gc
import json
import os
import sys
import time
import warnings
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Any

from kernelsearch._errors import KernelSearchWarning
from kernelsearch._tracking.address import Address

if TYPE_CHECKING:
    from kernelsearch._tracking.view import StudyView

_POLL_SECONDS = 0.1
_RETRY_SECONDS = 10
# Enough for 'kernelsearch ui' to finish catching the same study up.
_LOCK_SECONDS = 120
# Requests to a server time out long before this, but a database driver may wait for ever.
_STALL_SECONDS = 300


def main() -> None:
    request: Future[dict[str, str]] = Future()
    status: Future[str] = Future()
    Thread(target=_listen, args=(request, status), daemon=True).start()
    sys.stdout = sys.stderr
    warnings.showwarning = _pass_on
    try:
        _follow(request, status)
    finally:
        # Taking MLflow's modules down in order is slow, and saves nothing.
        os._exit(0)


def _listen(request: Future[dict[str, str]], status: Future[str]) -> None:
    """Read the search's two lines. End the process if it has no study, or a successor."""
    try:
        study = json.loads(sys.stdin.readline())
        turn_file = Address.resolve(study["uri"]).file_in(Path(study["folder"]), ".turn")
        request.set_result(study)
        status.set_result(sys.stdin.readline().strip() or "KILLED")
        # Otherwise the follower of a killed run could have the last word on the resumed one.
        while _read_turn(turn_file) in (study["turn"], ""):
            time.sleep(_POLL_SECONDS)
    finally:
        os._exit(0)


def _read_turn(file: Path) -> str:
    with suppress(OSError):
        return file.read_text()
    return ""


def _follow(request: Future[dict[str, str]], status: Future[str]) -> None:
    # Imports make many objects and little garbage, so the collector would only slow them down.
    gc.disable()
    from kernelsearch._record.folder import StudyFolder
    from kernelsearch._tracking.experiment import experiment_for_run
    from kernelsearch._tracking.store import open_store
    from kernelsearch._tracking.view import StudyView, writer_lock

    gc.freeze()
    gc.enable()
    folder = StudyFolder(Path(request.result()["folder"]))
    address = Address.resolve(request.result()["uri"])
    has_warned = False
    while True:
        try:
            _expect_progress()
            client = open_store(address)
            with writer_lock(folder, address).acquire(_LOCK_SECONDS):
                view = StudyView(client, folder, experiment_for_run(client, folder))
                model_uri = _log_until_told(view, status)
            return _send(done=True, model_uri=model_uri)
        except Exception as error:
            if not has_warned:
                _send(warning=address.explain(error))
            has_warned = True
        if status.done():
            return _send(done=False)
        wait([status], _RETRY_SECONDS)


def _log_until_told(view: "StudyView", status: Future[str]) -> str | None:
    view.start()
    _log_new_trials(view)
    if not status.done():
        view.prepare_finish()
    while not wait([status], _POLL_SECONDS).done:
        _log_new_trials(view)
    _log_new_trials(view)
    return view.finish(status.result())


def _log_new_trials(view: "StudyView") -> None:
    _expect_progress()
    for _ in view.log_new_trials():
        _expect_progress()


def _expect_progress() -> None:
    """End the process unless this is called again in time."""
    faulthandler.dump_traceback_later(_STALL_SECONDS, exit=True)


def _pass_on(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    if issubclass(category, KernelSearchWarning):
        _send(warning=str(message))


def _send(**message: Any) -> None:
    with suppress(OSError):  # Nobody is listening any more.
        os.write(1, json.dumps(message).encode() + b"\n")


if __name__ == "__main__":
    main()
