import os
import shutil
import socket
import subprocess
import sys
import uuid
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import psutil
import pytest

from kernelsearch._data.loading import load_table
from kernelsearch._evaluation.aggregate import Candidate, aggregate
from kernelsearch._evaluation.evaluator import Evaluator, FoldResult
from kernelsearch._evaluation.folds import make_folds
from kernelsearch._evaluation.trial import Config
from kernelsearch._files import as_json
from kernelsearch._kernels.family import Kernel
from kernelsearch._kernels.lookup import find_family
from kernelsearch._model.file import write_model
from kernelsearch._model.model import typed_labels
from kernelsearch._model.refit import Refit
from kernelsearch._record.folder import Header, StudyFolder, task_of
from kernelsearch._record.results import stored_verdict, summarise
from kernelsearch._record.settings import SearchSettings
from kernelsearch._tracking.environment import mlflow_environment

N_FOLDS = 3
# Each trial's kernel, gamma, C and number of folds: 3 is complete, 1 is pruned and 0 has failed.
TRIALS = [
    ("linear", None, 9.0, 3),
    ("gaussian", 0.3, 10.0, 3),
    ("laplacian", 0.2, 10.0, 1),
    ("gaussian", 50.0, 10.0, 0),
    ("cauchy", 0.5, 100.0, 3),
    ("gaussian", 30.0, 20.0, 3),
]


def write_table(path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "length (cm)": rng.normal(size=90),
            "colour": rng.choice(["red", "grün", "blue"], 90),
            "site": rng.integers(1, 4, 90),
        }
    )
    is_odd = (table["length (cm)"].abs() > 0.7) ^ (table["site"] == 2)
    table["class"] = np.where(is_odd, "<b>odd</b> [1]", "even, 50%")
    table.loc[::11, "length (cm)"] = None
    table.to_csv(path, index=False)


@pytest.fixture(scope="session")
def original_study(tmp_path_factory):
    """A finished study with categories, gaps, odd labels and a trial in each state."""
    root = tmp_path_factory.mktemp("original")
    write_table(root / "plants.csv")
    settings = SearchSettings(dataset="plants.csv", folds=N_FOLDS, categorical="site", trials=6)
    with warnings.catch_warnings(action="ignore"):
        dataset = load_table(str(root / "plants.csv"), categorical=["site"])
    task = task_of(dataset, make_folds(dataset, N_FOLDS, 1, 0), settings)
    folder = StudyFolder(root / "plants")
    folder.create(Header(settings, dataset.name, dataset.fingerprint), task)
    evaluator = Evaluator(task, memory=10**8, n_threads=1)
    kernels = []
    for number, (name, gamma, C, n_folds) in enumerate(TRIALS):
        kernels.append(kernel := Kernel(find_family(name), gamma))
        results = [evaluator.evaluate(kernel, C, "standard", fold) for fold in range(n_folds)]
        candidate = Candidate(number, Config(name, gamma, None, C, "standard"), kernel, {})
        failure = FoldResult(0.1, "No ![luck](x.png) with <b>cauchy_laplace</b>.")
        folder.journal.append(aggregate(task, candidate, results or [failure]))
    verdict = stored_verdict(folder)
    folder.results_file.write_text(as_json(summarise(folder.name, verdict)))
    for path in (*folder.config_files.values(), folder.report_file):
        path.write_text(f"the content of {path.name}")
    chosen = kernels[verdict.best.number], verdict.best.config
    with ThreadPoolExecutor(1) as pool:
        parts = Refit(evaluator, pool, *chosen).parts(typed_labels(dataset.target.classes))
    write_model(folder.model_file, parts)
    return folder


@pytest.fixture(scope="session")
def copy_study(original_study):
    def copy(path):
        folder = StudyFolder(shutil.copytree(original_study.path, path))
        folder.write_header(replace(folder.read_header(), id=uuid.uuid4().hex))
        return folder

    return copy


class Store:
    """A tracking store, as MLflow's own client sees it."""

    def __init__(self, uri):
        from mlflow import MlflowClient

        self.uri, self.client = uri, MlflowClient(uri)

    def runs(self, folder):
        """Return the study's parent runs, and its other runs in the order of their trials."""
        experiments = [found.experiment_id for found in self.client.search_experiments()]
        query = f"tags.`kernelsearch.study` = '{folder.read_header().id}'"
        runs = self.client.search_runs(experiments, query)
        children = [run for run in runs if "mlflow.parentRunId" in run.data.tags]
        children.sort(key=lambda run: int(run.data.tags["kernelsearch.trial"]))
        return [run for run in runs if run not in children], children

    def check(self, folder, status="FINISHED"):
        """Assert that there is one parent and one whole child a trial, and return them."""
        (parent,), children = self.runs(folder)
        assert parent.info.status == status
        for trial, child in zip(folder.journal.read(), children, strict=True):
            assert child.data.tags["kernelsearch.trial"] == str(trial.number)
            assert child.data.tags["mlflow.parentRunId"] == parent.info.run_id
            assert child.info.status == ("FAILED" if trial.state == "failed" else "FINISHED")
            history = self.client.get_metric_history(child.info.run_id, "fold_score")
            assert sorted((m.step, m.value) for m in history) == list(enumerate(trial.fold_scores))
        return parent, children


@pytest.fixture(scope="session")
def store_at():
    return Store


@pytest.fixture(autouse=True)
def _own_mlflow_state():
    """Opening a store sets MLflow's global URI and some variables."""
    import mlflow

    with mock.patch.dict(os.environ):
        for name in ("MLFLOW_EXPERIMENT_NAME", "MLFLOW_EXPERIMENT_ID"):
            os.environ.pop(name, None)
        yield
        mlflow.set_tracking_uri(None)


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    from kernelsearch._tracking.store import _create_if_missing

    path = tmp_path_factory.mktemp("empty") / "mlflow.db"
    _create_if_missing(path)
    return path


@pytest.fixture
def study(workdir, copy_study, empty_database):
    """A study in the working folder, beside an empty store."""
    shutil.copy(empty_database, workdir)
    return copy_study(workdir / "studies" / "plants")


@pytest.fixture
def store(study, workdir):
    return Store(f"sqlite:///{workdir / 'mlflow.db'}")


@pytest.fixture(scope="session")
def log():
    """Do in this process what the follower does in its own."""
    from kernelsearch._tracking.address import Address
    from kernelsearch._tracking.experiment import experiment_for_run
    from kernelsearch._tracking.store import open_store
    from kernelsearch._tracking.view import StudyView

    def log(folder, uri=None, wrap=lambda client: client):
        client = wrap(open_store(Address.resolve(uri)))
        view = StudyView(client, folder, experiment_for_run(client, folder))
        view.start()
        list(view.log_new_trials())
        return view.finish("FINISHED")

    return log


@pytest.fixture(scope="session")
def running_mlflow(wait_until):
    """Run one of MLflow's commands that listen on a port."""

    @contextmanager
    def run(port, *arguments):
        command = [sys.executable, "-m", "mlflow", *arguments, "--workers", "1", "--port", port]
        environment = mlflow_environment()
        environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
        server = psutil.Popen(list(map(str, command)), env=environment, stdout=subprocess.DEVNULL)

        def is_listening():
            assert server.poll() is None
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        try:
            wait_until(is_listening)
            yield
        finally:
            for process in [server, *server.children(recursive=True)]:
                process.kill()
            server.wait()

    return run
