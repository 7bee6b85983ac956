"""The tracker with its real follower process."""

import socket
import subprocess
import sys
import warnings

import psutil
import pytest

from kernelsearch._errors import KernelSearchWarning
from kernelsearch._tracking.address import Address
from kernelsearch._tracking.tracker import Tracker, start_follower
from kernelsearch._tracking.view import writer_lock

pytestmark = pytest.mark.filterwarnings("error::kernelsearch._errors.KernelSearchWarning")

SEARCH = """
import sys, pathlib, types
from kernelsearch._tracking.tracker import Tracker
tracker = Tracker(types.SimpleNamespace(path=pathlib.Path(sys.argv[1])), None)
assert not {"mlflow", "numpy"} & set(sys.modules)
input()
"""


def take_back(folder, keep):
    """Cut the journal down to its first trials, and return the others."""
    trials = folder.journal().read()
    folder.journal().path.unlink()
    for trial in trials[:keep]:
        folder.journal().append(trial)
    return trials[keep:]


def test_studies_share_a_fresh_store(workdir, copy_study, store_at):
    for name in ("mlflow", "kernelsearch"):
        (workdir / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    folders = [copy_study(workdir / name) for name in "ab"]
    trackers = [Tracker(folder, None) for folder in folders]

    assert all(tracker.finish("FINISHED") for tracker in trackers)
    assert [tracker.model_uri for tracker in trackers] == [f"models:/{n}/1" for n in "ab"]
    store = store_at(f"sqlite:///{workdir / 'mlflow.db'}")
    assert len({store.check(folder)[0].info.experiment_id for folder in folders}) == 1


def test_the_follower_of_a_killed_search_closes_its_runs(study, store, wait_until):
    later = take_back(study, 2)
    command = [sys.executable, "-c", SEARCH, study.path]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as search:
        wait_until(lambda: search.poll() is not None or len(store.runs(study)[1]) == 2)
        (follower,) = psutil.Process(search.pid).children()
        for trial in later:
            study.journal().append(trial)
        search.kill()

    wait_until(lambda: not follower.is_running() or follower.status() == psutil.STATUS_ZOMBIE)
    store.check(study, "KILLED")


def test_an_earlier_follower_gives_way_and_a_killed_one_is_reported(study, wait_until):
    # Neither can get anything done, so only the new turn can end the first.
    with writer_lock(study, Address.resolve(None)):
        first, second = start_follower(), start_follower()
        assert not Tracker(study, None, first).finish("KILLED", wait=0)
        tracker = Tracker(study, None, second)
        wait_until(lambda: first.poll() is not None, seconds=60)
        assert second.poll() is None
        second.kill()

    with pytest.warns(KernelSearchWarning, match="stopped unexpectedly"):
        assert not tracker.finish("FINISHED")


def test_a_follower_without_a_study_ends():
    with start_follower() as follower:
        follower.stdin.close()
        assert follower.wait(60) == 0


def test_a_server_that_never_answers_is_given_up(study, monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "1")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        tracker = Tracker(study, f"http://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.warns(KernelSearchWarning, match="does not answer"):
            assert not tracker.finish("FINISHED")


def test_ui_names_an_unreachable_server_without_its_password(study, cli, free_port):
    place = f"127.0.0.1:{free_port()}"
    message = cli.error("ui", "--tracking-uri", f"http://alice:swordfish@{place}")
    assert f"'http://{place}': Connection refused" in message
    assert "swordfish" not in message


def test_a_server_stopped_midway_is_caught_up_with(
    study, workdir, cli, store_at, free_port, wait_until, running_mlflow
):
    port = free_port()
    uri = f"http://alice:swordfish@127.0.0.1:{port}"
    later, follower = take_back(study, 2), start_follower()
    with running_mlflow(port, "server"):
        tracker, store = Tracker(study, uri, follower), store_at(f"http://127.0.0.1:{port}")
        wait_until(lambda: len(store.runs(study)[1]) == 2)
        assert "swordfish" not in str(psutil.Process(follower.pid).cmdline())

    with warnings.catch_warnings(record=True, action="always") as caught:
        for trial in later:
            study.journal().append(trial)
        wait_until(lambda: tracker.poll() or caught)
        assert not tracker.finish("FINISHED")
    (message,) = (str(w.message) for w in caught if w.category is KernelSearchWarning)
    assert f"'http://127.0.0.1:{port}'" in message
    assert "swordfish" not in message

    follower = start_follower()
    with running_mlflow(port, "server"):
        tracker = Tracker(study, uri, follower)
        assert tracker.finish("FINISHED")
        assert tracker.model_uri == "models:/plants/1"
        parent, _ = store.check(study)
        assert len(store.client.list_artifacts(parent.info.run_id)) == 4
        link = cli("ui", "--tracking-uri", uri).stdout
        assert link.startswith(f"http://127.0.0.1:{port}/#/experiments/1/runs?")
    files = [path for path in workdir.rglob("*") if path.is_file()]
    assert not [path for path in files if b"swordfish" in path.read_bytes()]


def test_a_server_without_a_registry_draws_a_warning(
    study, cli, store_at, free_port, running_mlflow
):
    port, follower = free_port(), start_follower()
    uri = f"http://127.0.0.1:{port}"
    with running_mlflow(port, "server", "--registry-store-uri", "none://"):
        tracker = Tracker(study, uri, follower)
        with pytest.warns(KernelSearchWarning, match="no model registry") as caught:
            assert tracker.finish("FINISHED")
        assert len(caught) == 1
        parent, _ = (store := store_at(uri)).check(study)
        (model,) = store.client.search_logged_models([parent.info.experiment_id])
        assert (model.status, model.model_uri) == ("READY", tracker.model_uri)

        with cli.start("ui", "--tracking-uri", uri) as ui:
            link, messages = ui.communicate()
        assert ui.returncode == 0
        assert link.startswith(f"{uri}/#/experiments/1/runs?")
        assert "no model registry" in messages
