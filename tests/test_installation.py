"""The main job as a user meets it: from a wheel, in an empty folder, outside CI and pytest."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

# Every Python process that starts with this on its path records what it tries to reach.
WATCH_THE_NETWORK = """
import os, sys

def record(line):
    with open(os.environ["NETWORK_LOG"], "a") as log:
        print(line, file=log)

def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        record(f"{event} {arguments}")
        raise ConnectionRefusedError

record("started")
sys.addaudithook(watch)
"""


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    """The wheel's contents, where nothing can be cached, even by root."""
    folder = tmp_path_factory.mktemp("installation")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
    subprocess.run(build, cwd=Path(__file__).parents[1], check=True, capture_output=True)
    [wheel] = folder.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(folder)
    for module in folder.glob("**/__init__.py"):
        (module.parent / "__pycache__").touch()
    (folder / "sitecustomize.py").write_text(WATCH_THE_NETWORK)
    return folder


@pytest.fixture
def python(installation, workdir, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    environment = {"PATH": os.defpath, "HOME": str(home), "PYTHONPATH": str(installation)}

    def run(*arguments):
        log = home / "network.log"
        done = subprocess.run(
            [sys.executable, *arguments],
            env=environment | {"NETWORK_LOG": str(log), "PYTHONUTF8": "1"},
            capture_output=True,
            text=True,
        )
        return done, log.read_text().splitlines()

    return run


def test_the_watch_sees_a_connection(python, free_port):
    _, network = python(
        "-c", f"import socket; socket.socket().connect(('127.0.0.1', {free_port()}))"
    )
    assert "socket.connect" in network[-1]


def test_the_main_job_runs_from_a_read_only_wheel_and_opens_no_connection(python, installation):
    from mlflow import MlflowClient

    where, _ = python("-c", "import kernelsearch; print(kernelsearch.__file__)")
    done, network = python("-m", "kernelsearch", "optimize", "--dataset", "cmc", "--json")

    assert where.stdout.startswith(str(installation))
    assert done.returncode == 0, done.stderr
    assert "Compiling the solver" in done.stderr
    assert set(network) == {"started"}
    assert len(network) >= 3, "the process that logs to MLflow was not watched"
    assert 0.545 < json.loads(done.stdout)["best"]["cv_score"] < 0.58
    assert "<html" in Path("studies/cmc/report.html").read_text(encoding="utf-8")
    client = MlflowClient(f"sqlite:///{Path('mlflow.db').absolute()}")
    runs = client.search_runs([client.get_experiment_by_name("cmc").experiment_id])
    children = [run for run in runs if "mlflow.parentRunId" in run.data.tags]
    assert (len(runs), len(children)) == (101, 100)
    assert all({"bend", "sv_fraction"} <= set(run.data.metrics) for run in children)
