"""The process that reads a study's journal into MLflow while the search writes it.

Standard input brings a line of JSON with the folder and the URI, and later one with the status
to end on; if it closes without that, the search was killed. Standard output takes lines of JSON:
``{"warning": text}`` any number of times, and ``{"done": bool, "model_uri": text}`` last.
"""

import faulthandler
import gc
import json
import os
import sys
import warnings
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

from kernelsearch._errors import KernelSearchWarning

_POLL_SECONDS = 0.1
_RETRY_SECONDS = 10
# Enough for an earlier follower of the same study to work off its backlog.
_LOCK_SECONDS = 120
# Requests to a server time out long before this, but a database driver may wait for ever.
_STALL_SECONDS = 300


def main() -> None:
    request = json.loads(sys.stdin.readline())
    status = ThreadPoolExecutor(1).submit(lambda: sys.stdin.readline().strip() or "KILLED")
    sys.stdout = sys.stderr
    warnings.showwarning = _pass_on
    try:
        _follow(Path(request["folder"]), request["uri"], status)
    finally:
        # Taking MLflow's modules down in order costs half a second, and saves nothing.
        os._exit(0)


def _follow(path: Path, uri: str | None, status: Future[str]) -> None:
    # Imports make many objects and no garbage: collecting it would be a quarter of their time.
    gc.disable()
    from kernelsearch._record.folder import StudyFolder
    from kernelsearch._tracking.address import Address
    from kernelsearch._tracking.store import open_store
    from kernelsearch._tracking.view import StudyView, writer_lock

    folder, address = StudyFolder(path), Address.resolve(uri)
    has_warned = False
    while True:
        try:
            _expect_progress()
            client = open_store(address)
            gc.freeze()
            gc.enable()
            with writer_lock(folder, address).acquire(_LOCK_SECONDS):
                view = StudyView(client, folder)
                view.start()
                while True:
                    is_complete = status.done()
                    for _ in view.log_new_trials():
                        _expect_progress()
                    if is_complete:
                        break
                    _expect_progress()
                    wait([status], _POLL_SECONDS)
                model_uri = view.finish(status.result())
            return _send(done=True, model_uri=model_uri)
        except Exception as error:
            gc.enable()
            if not has_warned:
                _send(warning=address.explain(error))
            has_warned = True
        if status.done():
            return _send(done=False)
        wait([status], _RETRY_SECONDS)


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
