"""Kill a search at random moments, resume it each time, and compare it with an undisturbed one."""

import random
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.tables import print_header, print_row
from kernelsearch._record.folder import StudyFolder


def faults_after_kills(
    folder: Path, *, n_kills: int, n_trials: int, dataset: str, seed: int = 0
) -> list[str]:
    """Return what is wrong at the end: nothing, if no trial was lost, changed or doubled."""
    rng = random.Random(seed)
    command = [sys.executable, "-m", "kernelsearch", "optimize", "--dataset", dataset]
    command += ["--trials", str(n_trials)]
    quiet = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    calm, killed = (StudyFolder(folder / "studies" / name) for name in ("calm", dataset))
    subprocess.run([*command, "--study", calm.name, "--no-tracking"], check=True, **quiet)

    faults, kept = [], {}
    # Moments are counted in trials, which spreads them over the search on a machine of any speed.
    moments = sorted(rng.randrange(n_trials + 1) for _ in range(n_kills))
    for kill, moment in enumerate(moments):
        process = psutil.Popen(command, **quiet)
        if kill == 0:  # While the MLflow store is being created.
            _wait(process, (folder / "mlruns" / ".mlflow.db.lock").exists)
            time.sleep(rng.uniform(0, 0.3))
        elif rng.random() < 0.25:  # While it starts up.
            time.sleep(rng.uniform(0, 4))
        else:
            _wait(process, lambda moment=moment: _count_lines(killed) >= moment)
            time.sleep(rng.uniform(0, 0.05))
        _kill(process, with_children=kill == 0 or rng.random() < 0.5)
        now = _trials(killed)
        if not kept.items() <= now.items():
            faults.append(f"kill {kill + 1} lost or changed a finished trial")
        kept = now
    subprocess.run(command, check=True, **quiet)

    if _trials(killed) != _trials(calm) or _count_lines(killed) != n_trials:
        faults.append("the trials differ from those of the undisturbed search")
    return faults + _faults_in_mlflow(folder, dataset, n_trials)


def _wait(process: psutil.Popen, condition: Callable[[], bool]) -> None:
    while process.poll() is None:
        with suppress(FileNotFoundError):
            if condition():
                return
        time.sleep(0.01)


def _kill(process: psutil.Popen, *, with_children: bool) -> None:
    """The logging process dies too if the machine does, and survives a plain ``kill -9``."""
    with suppress(psutil.NoSuchProcess):
        for victim in [process, *(process.children(recursive=True) if with_children else [])]:
            victim.kill()
    process.wait()


def _count_lines(study: StudyFolder) -> int:
    return study.journal.path.read_bytes().count(b"\n")


def _trials(study: StudyFolder) -> dict[int, tuple]:
    return {
        trial.number: (trial.config, trial.state, trial.fold_scores, trial.diagnostics)
        for trial in study.journal.read()
    }


def _faults_in_mlflow(folder: Path, experiment: str, n_trials: int) -> list[str]:
    from mlflow import MlflowClient

    client = MlflowClient(f"sqlite:///{folder / 'mlflow.db'}")
    runs = client.search_runs(
        [client.get_experiment_by_name(experiment).experiment_id], max_results=50_000
    )
    children = [run for run in runs if "mlflow.parentRunId" in run.data.tags]
    numbers = Counter(int(run.data.tags["kernelsearch.trial"]) for run in children)
    checks = {
        "MLflow does not have one parent run": len(runs) - len(children) == 1,
        "MLflow does not have one child for each trial": numbers == Counter(range(n_trials)),
        "an MLflow run is still running": all(run.info.status != "RUNNING" for run in runs),
    }
    return [fault for fault, holds in checks.items() if not holds]


def run(quick: bool) -> None:
    n_kills, n_trials = (3, 100) if quick else (30, 600)
    with TemporaryDirectory() as folder:
        faults = faults_after_kills(Path(folder), n_kills=n_kills, n_trials=n_trials, dataset="cmc")
    print_header("Fault run on cmc", "Kills", "Trials", "Faults")
    print_row(n_kills, n_trials, "; ".join(faults) or "none")
    if faults:
        sys.exit(1)
