"""MLflow's UI, served from this process so that nothing can outlive it."""

import os
import socket
import warnings
from contextlib import suppress

import uvicorn
from filelock import Timeout
from mlflow import MlflowClient

from kernelsearch._errors import KernelSearchError
from kernelsearch._record.folder import StudyFolder
from kernelsearch._tracking.address import Address
from kernelsearch._tracking.experiment import find_experiment, share_leaderboard
from kernelsearch._tracking.store import open_store
from kernelsearch._tracking.view import StudyView, writer_lock

HOST = "127.0.0.1"
_USUAL_PORTS = range(5000, 5100)


def leaderboard_path(folder: StudyFolder, address: Address) -> str:
    """Bring MLflow up to date, and return where under its address the study's trials are."""
    header = folder.read_header()
    try:
        client = open_store(address)
        # The holder of the lock is following a running search, and keeps MLflow up to date.
        with suppress(Timeout), writer_lock(folder, address).acquire(blocking=False):
            _catch_up(client, folder)
        return share_leaderboard(client, find_experiment(client, header.dataset_name), header.id)
    except Exception as error:
        raise KernelSearchError(address.explain(error)) from None


def _catch_up(client: MlflowClient, folder: StudyFolder) -> None:
    view = StudyView(client, folder)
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


def load_ui(address: Address) -> uvicorn.Server:
    """Return the server, ready to ``run`` on a socket until Ctrl-C or SIGTERM."""
    # MLflow's use of its own libraries is nothing that our users could mend.
    with warnings.catch_warnings(action="ignore"):
        from mlflow.server.constants import BACKEND_STORE_URI_ENV_VAR, REGISTRY_STORE_URI_ENV_VAR
        from mlflow.server.fastapi_app import app

    os.environ[BACKEND_STORE_URI_ENV_VAR] = os.environ[REGISTRY_STORE_URI_ENV_VAR] = address.uri
    return uvicorn.Server(uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=2))
