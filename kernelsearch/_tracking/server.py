"""MLflow's UI, served from this process so that nothing can outlive it."""

import os
import socket
from contextlib import suppress

import uvicorn
from filelock import Timeout

from kernelsearch._errors import KernelSearchError
from kernelsearch._record.folder import StudyFolder
from kernelsearch._tracking.address import Address
from kernelsearch._tracking.entries import study_label
from kernelsearch._tracking.experiment import experiment_for_viewing
from kernelsearch._tracking.internals import load_web_app
from kernelsearch._tracking.leaderboard import Leaderboard
from kernelsearch._tracking.store import open_store
from kernelsearch._tracking.view import StudyView, writer_lock

HOST = "127.0.0.1"
_USUAL_PORTS = range(5000, 5100)


def prepare_leaderboard(
    folder: StudyFolder, address: Address, experiment: str | None = None
) -> Leaderboard:
    """Bring MLflow up to date, and store a view of the study's trials in it."""
    header = folder.read_header()
    try:
        client = open_store(address)
        experiment_id = experiment_for_viewing(client, folder, experiment)
        # The holder of the lock is following a running search, and keeps MLflow up to date.
        with suppress(Timeout), writer_lock(folder, address).acquire(blocking=False):
            _catch_up(StudyView(client, folder, experiment_id), folder)
        label = study_label(folder.name, header)
        leaderboard = Leaderboard(experiment_id, header.id, label, ascending=header.sign < 0)
        leaderboard.share(client)
        return leaderboard
    except Exception as error:
        raise KernelSearchError(address.explain(error)) from None


def _catch_up(view: StudyView, folder: StudyFolder) -> None:
    was_behind = list(view.log_new_trials()) or not view.had_ended
    status = "FINISHED" if folder.results_file.is_file() else "KILLED"
    view.finish(status if was_behind else None)


def listen(port: int | None) -> socket.socket:
    """Return a socket on loopback: at ``port``, or else at the first free one from 5000."""
    for candidate in _USUAL_PORTS if port is None else [port]:
        try:
            return socket.create_server((HOST, candidate))
        except OSError as error:
            reason = os.strerror(error.errno or 0)
    raise KernelSearchError(f"Cannot use port {candidate}: {reason}. Choose another with --port.")


def load_ui(address: Address, leaderboard: Leaderboard) -> uvicorn.Server:
    """Return the server, ready to ``run`` on a socket until Ctrl-C or SIGTERM."""
    app = load_web_app(address.uri, leaderboard.script())
    return uvicorn.Server(uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=2))
