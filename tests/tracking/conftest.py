import os
import shutil
import socket
import subprocess
import sys
import uuid
import warnings
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import psutil
import pytest

from kernelsearch._engine.plan import plan_study
from kernelsearch._evaluation.evaluator import Evaluator, FoldResult
from kernelsearch._learners.config import Config
from kernelsearch._record.folder import StudyFolder
from kernelsearch._record.header import write_header
from kernelsearch._record.opening import in_folder
from kernelsearch._record.settings import SearchSettings
from kernelsearch._tracking.environment import mlflow_environment
from tests.support import run_stored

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
    settings = SearchSettings(
        dataset=str(root / "plants.csv"),
        folds=N_FOLDS,
        categorical="site",
        trials=len(TRIALS),
        baselines=False,
        tracking=False,
    )
    with warnings.catch_warnings(action="ignore"):
        plan = plan_study(settings)
    folder, evaluator = (
        StudyFolder(root / "plants"),
        Evaluator(plan.task, plan.toolkit, plan.budget),
    )
    failure = FoldResult(0.1, "No ![luck](x.png) with <b>cauchy_laplace</b>.")
    with in_folder(folder.path, plan.header, plan.task):
        for number, (kernel, gamma, C, n_folds) in enumerate(TRIALS):
            config = Config(kernel=kernel, gamma=gamma, degree=None, C=C, scaling="standard")
            results = [evaluator.evaluate(config, fold) for fold in range(n_folds)]
            trial = plan.space.listed(number, config).finish(plan.task, results or [failure])
            folder.journal().append(trial)
    with warnings.catch_warnings(action="ignore"):
        listed = [trial.config for trial in folder.journal().read()]
        run_stored(replace(plan, grid=listed), folder.path)
    folder.report_file.write_text("the report")
    return folder


@pytest.fixture(scope="session")
def copy_study(original_study):
    def copy(path):
        folder = StudyFolder(shutil.copytree(original_study.path, path))
        write_header(folder.header_file, replace(folder.read_header(), id=uuid.uuid4().hex))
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
        trials = sorted(folder.journal().read(), key=lambda trial: trial.number)
        for trial, child in zip(trials, children, strict=True):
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
