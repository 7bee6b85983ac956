"""Kill a search at random moments, resume it each time, and compare it with an undisturbed one."""

import random
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import psutil

from benchmarks.parallel import CORES, each
from benchmarks.tables import print_header, print_row
from kernelsearch import load_dataset, load_model
from kernelsearch._record.folder import StudyFolder
from kernelsearch._record.store import BASELINES

QUICK = {"sets": ["cells"], "kills": 3}
CASES = {
    "classification": ("cmc", ""),
    "regression": ("concrete", "--preset classic"),
    "best": ("heart", "--preset best"),
    "cells": ("cmc", "--preset best --cell-size 200"),
}
STAGES = ("Starting", "In the trials", "After them")
# With fewer, the trials that end between a moment and its kill would use up the search.
_TRIALS_PER_KILL = 8
_SHARE_WHILE_STARTING, _SHARE_AFTER_TRIALS = 0.15, 0.2


class Outcome(NamedTuple):
    """``kills`` counts those that met a running search, by its stage."""

    kills: Counter[str]
    faults: list[str]


def kill_and_resume(
    folder: Path, *, n_kills: int, n_trials: int, dataset: str, options: str = "", seed: int = 0
) -> Outcome:
    rng = random.Random(seed)
    command = [sys.executable, "-m", "kernelsearch", "optimize", "--dataset", dataset]
    command += ["--trials", str(n_trials), *options.split()]
    quiet = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    calm, killed = (StudyFolder(folder / "studies" / name) for name in ("calm", dataset))
    subprocess.run([*command, "--study", calm.name, "--no-tracking"], check=True, **quiet)

    kills, faults, kept = Counter[str](), [], {}
    for number, moment in enumerate(_moments(rng, folder, killed, n_kills, n_trials), start=1):
        before = _writes(killed)
        process = psutil.Popen(command, **quiet)
        moment(process)
        _kill(process, with_children=number == 1 or rng.random() < 0.5)
        now = _trials(killed)
        if process.returncode == -signal.SIGKILL:
            kills[STAGES[0 if _writes(killed) == before else 1 if len(now) < n_trials else 2]] += 1
        elif process.returncode:
            faults.append(f"the search failed before kill {number}")
        if not kept.items() <= now.items():
            faults.append(f"kill {number} lost or changed a finished trial")
        kept = now
    subprocess.run(command, check=True, **quiet)
    faults += _differences(killed, calm, dataset) + _faults_in_mlflow(folder, dataset, n_trials)
    return Outcome(kills, faults)


def _moments(
    rng: random.Random, folder: Path, study: StudyFolder, n_kills: int, n_trials: int
) -> list[Callable[[psutil.Popen], None]]:
    """Return a function for each kill, which waits until it is due.

    They go by the search's progress, which spreads them over it on a machine of any speed.
    """

    def store_is_created(process: psutil.Popen) -> None:
        _wait(process, (folder / "mlruns" / ".mlflow.db.lock").exists)
        time.sleep(rng.uniform(0, 0.3))

    def starting(process: psutil.Popen) -> None:
        before, end = _writes(study), time.monotonic() + rng.uniform(0, 3)
        _wait(process, lambda: time.monotonic() > end or _writes(study) != before)

    def when(condition: Callable[[], bool]) -> Callable[[psutil.Popen], None]:
        def wait(process: psutil.Popen) -> None:
            before = _writes(study)
            _wait(process, lambda: _writes(study) != before and condition())
            time.sleep(rng.uniform(0, 0.03))

        return wait

    def after_trial(number: int) -> Callable[[psutil.Popen], None]:
        return when(lambda: _count_lines(study) >= number)

    n_starting, n_late = (round(n_kills * s) for s in (_SHARE_WHILE_STARTING, _SHARE_AFTER_TRIALS))
    numbers = sorted(rng.randrange(n_trials) for _ in range(n_kills - 1 - n_starting - n_late))
    moments = [after_trial(number) for number in numbers]
    for _ in range(n_starting):
        moments.insert(rng.randint(0, len(moments)), starting)
    files = study.journal(BASELINES).path, study.model_file, study.results_file, study.report_file
    late = [after_trial(n_trials), *(when(path.exists) for path in files)]
    offset = rng.random()
    late = [late[int((turn + offset) * len(late) / n_late)] for turn in range(n_late)]
    return [store_is_created, *moments, *late]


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


def _writes(study: StudyFolder) -> int:
    """Return a number that changes when a search writes to one of its journals or its results."""
    paths = *study.path.glob("*.jsonl"), study.model_file, study.results_file
    return sum(path.stat().st_mtime_ns for path in paths if path.exists())


def _count_lines(study: StudyFolder) -> int:
    return study.journal().path.read_bytes().count(b"\n")


def _trials(study: StudyFolder) -> dict[int, tuple]:
    return {
        trial.number: (trial.config, trial.state, trial.fold_scores, trial.diagnostics)
        for trial in study.journal().read()
    }


def _differences(killed: StudyFolder, calm: StudyFolder, dataset: str) -> list[str]:
    X, _ = load_dataset(dataset)
    models = [load_model(study.model_file) for study in (killed, calm)]
    answers = [getattr(model, "predict_proba", model.predict)(X) for model in models]
    checks = {
        "the trials differ": _trials(killed) == _trials(calm),
        "a trial is doubled": _count_lines(killed) == _count_lines(calm),
        "the results differ": killed.read_results() == calm.read_results() | {"study": killed.name},
        "the model answers differently": np.array_equal(*answers),
        "the report is missing": killed.report_file.is_file(),
    }
    return [fault for fault, holds in checks.items() if not holds]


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


def _run_case(name: str, n_kills: int) -> Outcome:
    dataset, options = CASES[name]
    sizes = {"n_kills": n_kills, "n_trials": n_kills * _TRIALS_PER_KILL}
    with TemporaryDirectory() as folder:
        seed = list(CASES).index(name)
        return kill_and_resume(Path(folder), **sizes, dataset=dataset, options=options, seed=seed)


def run(sets: Sequence[str] = tuple(CASES), kills: int = 25, jobs: int = CORES) -> None:
    print_header(
        f"Kills of searches of {kills * _TRIALS_PER_KILL} trials",
        *("Search", "Data and options", *STAGES, "Kills", "Faults"),
    )
    all_kills, n_faults = Counter[str](), 0
    outcomes = each(_run_case, [(name, kills) for name in sets], jobs)
    for name, (landed, faults) in zip(sets, outcomes, strict=True):
        counts = *(landed[stage] for stage in STAGES), landed.total()
        print_row(name, f"`{' '.join(CASES[name]).strip()}`", *counts, "; ".join(faults) or "none")
        all_kills += landed
        n_faults += len(faults)
    counts = *(all_kills[stage] for stage in STAGES), f"**{all_kills.total()}**"
    print_row("All", "", *counts, f"**{n_faults}**")
    if n_faults:
        sys.exit(1)
