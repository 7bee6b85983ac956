"""Every form of a model gives the same answers."""

import io
import runpy

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kernelsearch import KernelSearchCV, KernelSearchRegressor, load_model
from kernelsearch._record.data_file import read_data
from kernelsearch._record.folder import StudyFolder
from tests.support import WRITTEN_OUT

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")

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


def served(file, folder):
    """Return the model as MLflow loads it from a store."""
    import mlflow

    from kernelsearch._tracking.model import ModelLogger

    client = mlflow.MlflowClient(f"sqlite:///{folder}/mlflow.db")
    experiment = client.create_experiment(file.parent.parent.parent.name, str(folder / "files"))
    run = client.create_run(experiment).info.run_id
    ModelLogger(client, experiment, run).log(file, "model")
    (logged,) = client.search_logged_models([experiment])
    return mlflow.pyfunc.load_model(logged.artifact_location)


@pytest.fixture(scope="module")
def store_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("served")


@pytest.mark.parametrize("case", CASES)
def test_every_form_of_a_model_agrees(cli, workdir, no_report, table_for, store_folder, case):
    kind, options = CASES[case]
    train, new = table_for(kind), table_for(kind, 1000, seed=1).drop(columns="target")
    new.loc[:20, "colour"] = "mauve"
    new.loc[30:31, "length"] = [-5, 50]
    new.iloc[:, ::-1].to_csv("new.csv", index=False)
    estimator = KernelSearchRegressor if kind == "value" else KernelSearchCV
    search = estimator(**{"n_trials": 3, "study": "studies/s", "random_state": 0} | options)
    expected = search.fit(train.iloc[:, :-1], train["target"]).predict(new)
    cli("export", "s", "--format", "model")
    cli("export", "s", "--format", "onnx")

    printed = cli("predict", "s.npz", "new.csv", *["--proba"] * (kind != "value")).stdout
    printed = pd.read_csv(io.StringIO(printed), keep_default_na=False)
    from_onnx = run_onnx("s.onnx", new)
    answers = [load_model("s.npz").predict(new), printed.pop("prediction"), from_onnx[0]]
    if case in SERVED:
        answers.append(served(workdir / "studies/s/model.npz", store_folder).predict(new))

    assert {node.domain for node in onnx.load("s.onnx").graph.node} <= {"", "ai.onnx.ml"}
    assert ("ensemble" in repr(load_model("s.npz"))) >= ("ensemble" in case)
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
    assert_array_equal(run_onnx("s.onnx", new[:1])[0].shape, [1])


@pytest.mark.parametrize("case", ["weighted", "ensemble", "threshold", "ensemble of values"])
def test_the_snippets_model_predicts_as_the_studys(cli, workdir, no_report, table_for, case):
    kind, options = CASES[case]
    train, new = table_for(kind), table_for(kind, 1000, seed=1).drop(columns="target")
    estimator = KernelSearchRegressor if kind == "value" else KernelSearchCV
    search = estimator(**{"n_trials": 3, "study": "studies/s", "random_state": 0} | options)
    expected = search.fit(train.iloc[:, :-1], train["target"]).predict(new)
    cli("export", "s", "-o", "s.py")

    script, folder = runpy.run_path("s.py"), StudyFolder(workdir / "studies/s")
    schema = read_data(folder.data_file, folder.read_header())[0].schema
    found = script["model"].predict(schema.encode(new))

    # The two solvers stop at different points within the same tolerance.
    if kind == "value":
        assert_allclose(found, expected, atol=0.01 * expected.std())
    else:
        assert np.mean(np.array(script["labels"])[found] == expected) >= 0.995
