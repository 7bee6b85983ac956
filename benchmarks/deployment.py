"""Whether the package installs and its model is served, each in a fresh virtualenv.

This needs the package index, git, and the project as a git repository.
"""

import csv
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import requests

from benchmarks.tables import print_header, print_row
from kernelsearch import load_dataset

_PROJECT = Path(__file__).parents[1]
_START_SECONDS = 300


class _Virtualenv:
    """It sees nothing of the checkout, and its commands run in an empty folder."""

    def __init__(self, root: Path, *requirements: object) -> None:
        subprocess.run([sys.executable, "-m", "venv", root / "venv"], check=True)
        self.folder = root / "work"
        self.folder.mkdir()
        self._variables = {
            name: value
            for name, value in os.environ.items()
            if name not in ("PYTHONPATH", "MLFLOW_TRACKING_URI")
        }
        self._variables["PATH"] = os.pathsep.join([str(root / "venv" / "bin"), os.defpath])
        self.run("pip", "install", "--no-compile", *requirements)

    def start(self, *command: object, **options: object) -> psutil.Popen:
        arguments = list(map(str, command))
        return psutil.Popen(arguments, cwd=self.folder, env=self._variables, text=True, **options)

    def run(self, *command: object) -> str:
        process = self.start(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        output, errors = process.communicate()
        if process.returncode:
            raise subprocess.SubprocessError(errors)
        return output


def _run_main_job(case: str, root: Path, source: object) -> _Virtualenv:
    virtualenv = _Virtualenv(root, source)
    virtualenv.run("kernelsearch", "optimize", "--dataset", "cmc")
    study = virtualenv.folder / "studies" / "cmc"
    virtualenv.run("mlflow", "artifacts", "download", "-u", "models:/cmc/1", "-d", "model")
    n_trials = len((study / "trials.jsonl").read_text().splitlines())
    report = (study / "report.html").stat().st_size
    print_row(case, f"{n_trials} trials, a report of {report / 1000:.0f} kB, a registered model")
    return virtualenv


@contextmanager
def _serving(virtualenv: _Virtualenv, model: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = "mlflow", "models", "serve", "-m", model, "--env-manager", "local", "--port", port
    server = virtualenv.start(*command, stdout=subprocess.DEVNULL)
    try:
        deadline = time.monotonic() + _START_SECONDS
        while not _is_listening(port):
            if server.poll() is not None or time.monotonic() > deadline:
                raise subprocess.SubprocessError("The model's server did not start.")
            time.sleep(0.5)
        yield f"http://127.0.0.1:{port}/invocations"
    finally:
        if server.poll() is None:
            for process in [*server.children(recursive=True), server]:
                process.kill()


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _serve_from_own_requirements(root: Path, trained: _Virtualenv) -> None:
    rows, model = trained.folder / "rows.csv", trained.folder / "model"
    load_dataset("cmc")[0].to_csv(rows, index=False)
    predictions = csv.DictReader(trained.run("kernelsearch", "predict", "cmc", rows).splitlines())
    expected = [row["prediction"] for row in predictions]

    virtualenv = _Virtualenv(root, "--requirement", model / "requirements.txt")
    if "kernelsearch" in virtualenv.run("pip", "list"):
        raise RuntimeError("The model's requirements installed kernelsearch.")
    with _serving(virtualenv, model) as url:
        answer = requests.post(url, rows.read_bytes(), headers={"Content-Type": "text/csv"})
    answer.raise_for_status()
    served = map(str, answer.json()["predictions"])
    n_equal = sum(ours == theirs for ours, theirs in zip(expected, served, strict=True))
    print_row("Served from its requirements", f"{n_equal} of {len(expected)} labels as `predict`'s")


def run(quick: bool) -> None:
    print_header("Installing and serving in fresh virtualenvs", "Case", "Outcome on cmc")
    with TemporaryDirectory() as temporary:
        root = Path(temporary)
        build = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", root, _PROJECT]
        subprocess.run(build, check=True, capture_output=True)
        (wheel,) = root.glob("*.whl")
        trained = _run_main_job("From a wheel", root / "wheel", wheel)
        _serve_from_own_requirements(root / "served", trained)
        if not quick:
            _run_main_job("From a git URL", root / "git", f"git+{_PROJECT.as_uri()}")
