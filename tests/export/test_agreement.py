"""Every form of a model gives the same answers."""

import io
import os
import runpy
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kernelsearch import KernelSearchCV, KernelSearchRegressor, load_model
from kernelsearch._record.model_file import read_model
from tests.support import WRITTEN_OUT

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")
pytestmark = pytest.mark.filterwarnings("ignore:.*(training lacked|counts as a class)")

CASES = {name: ("three", {"kernels": [name]}) for name in WRITTEN_OUT} | {
    "weighted": ("three", {"geometry": ["weighted"], "kernels": ["laplacian"]}),
    "whitened": ("two", {"geometry": ["whitened"], "kernels": ["gaussian"]}),
    "rank": ("two", {"scaling": ["rank"], "learners": ["svc_l2"]}),
    "ensemble": ("three", {"preset": "best", "n_trials": 10}),
    "threshold": ("two", {"threshold": "recall=0.95"}),
    "log_loss": ("three", {"scoring": "log_loss"}),
    "cells": ("three", {"cell_size": 40, "kernels": ["rbpf"]}),
    "svr": ("value", {"preset": "classic", "learners": ["svr"]}),
    "ridge": ("value", {"preset": "classic", "learners": ["ridge"]}),
    "ensemble of values": ("value", {"n_trials": 10}),
    "cells of values": ("value", {"cell_size": 40}),
}
# MLflow takes seconds for each model.
SERVED = ("weighted", "whitened", "ensemble", "threshold", "ensemble of values", "cells")


def run_onnx(path, rows):
    feed = {name: rows[[name]].to_numpy(float) for name in ("length", "mass (g)")}
    feed |= {name: rows[[name]].fillna("").to_numpy(object) for name in ("colour", "site")}
    return onnxruntime.InferenceSession(path).run(None, feed)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """Logs a model file to a store, and returns what MLflow loads from there."""
    import mlflow

    from kernelsearch._tracking.model import ModelLogger

    folder = tmp_path_factory.mktemp("served")
    uri = f"sqlite:///{folder}/mlflow.db"
    client = mlflow.MlflowClient(uri, uri)
    experiment = client.create_experiment("agreement", str(folder / "files"))

    def serve(file):
        run = client.create_run(experiment).info.run_id
        with mock.patch.dict(os.environ):
            mlflow.set_tracking_uri(uri)
            try:
                return mlflow.pyfunc.load_model(ModelLogger(client, experiment, run).log(file, "s"))
            finally:
                mlflow.set_tracking_uri(None)

    return serve


@pytest.mark.parametrize("case", CASES)
def test_every_form_of_a_model_agrees(cli, workdir, no_report, table_for, served, case):
    kind, options = CASES[case]
    train, new = table_for(kind), table_for(kind, 1000, seed=1).drop(columns="target")
    new.loc[:20, "colour"] = "mauve"
    new.loc[30:31, "length"] = [-5, 50]
    new.iloc[:, ::-1].to_csv("new.csv", index=False)
    estimator = KernelSearchRegressor if kind == "value" else KernelSearchCV
    common = {"n_trials": 3, "prune": False, "study": "studies/s", "random_state": 0}
    search = estimator(**common | options)
    expected = search.fit(train.iloc[:, :-1], train["target"]).predict(new)
    for name in ("s.npz", "s.onnx", "s.py"):
        cli("export", "s", "-o", name)

    printed = cli("predict", "s.npz", "new.csv", *[] if kind == "value" else ["--proba"]).stdout
    printed = pd.read_csv(io.StringIO(printed), keep_default_na=False)
    from_onnx = run_onnx("s.onnx", new)
    answers = [load_model("s.npz").predict(new), printed.pop("prediction"), from_onnx[0]]
    if case in SERVED:
        answers.append(served(workdir / "s.npz").predict(new))

    model = read_model(workdir / "s.npz")
    assert len(model.members) > 1 or "ensemble" not in case
    assert {node.domain for node in onnx.load("s.onnx").graph.node} <= {"", "ai.onnx.ml"}
    assert run_onnx("s.onnx", new[:1])[0].shape == (1,)
    if kind == "value":
        assert expected.std() > 10
        for found in answers:
            assert_allclose(found, expected, rtol=1e-7)
    else:
        assert set(expected) == set(train["target"])
        for found in answers:
            assert_array_equal(found, expected)
        assert list(printed) == [f"probability_{label}" for label in search.classes_]
        for found in (load_model("s.npz").predict_proba(new), printed, from_onnx[1]):
            assert_allclose(found, search.predict_proba(new), atol=1e-6)
    if "cell_size" not in options:  # scikit-learn has no cells.
        assert_script_agrees("s.py", model.encode(new), expected)


def assert_script_agrees(path, coded, expected):
    """The two solvers stop at different points within the same tolerance."""
    script = runpy.run_path(path)
    found = script["model"].predict(coded)
    if "labels" in script:
        assert np.mean(np.array(script["labels"])[found] == expected) >= 0.995
    else:
        assert np.quantile(np.abs(found - expected), 0.995) < 0.01 * expected.std()
