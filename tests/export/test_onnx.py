import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kernelsearch import KernelFamily, KernelSearchCV, load_model
from kernelsearch._errors import KernelSearchError
from tests.support import WRITTEN_OUT, blobs, messy_table

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")
onnx_file = pytest.importorskip("kernelsearch._export.onnx_file")


@pytest.mark.parametrize("kernel", WRITTEN_OUT)
def test_estimator_model_file_predict_and_onnxruntime_agree(cli, workdir, no_report, kernel):
    train, new = messy_table(), messy_table(1000, seed=1).drop(columns="species")
    new.loc[:20, "colour"] = "mauve"
    train.to_csv("train.csv", index=False)
    new.iloc[:, ::-1].to_csv("new.csv", index=False)
    search = KernelSearchCV(kernels=[kernel], n_trials=3).fit(train.iloc[:, :-1], train["species"])
    cli("optimize", "--dataset", "train.csv", "--kernels", kernel, "--trials", 3, "--no-tracking")
    cli("export", "train", "--format", "model")
    cli("export", "train", "--format", "onnx")

    printed = cli("predict", "train.npz", "new.csv", "--proba").stdout
    printed = pd.read_csv(io.StringIO(printed), keep_default_na=False)
    feed = {name: new[[name]].to_numpy(float) for name in ("length", "mass (g)")}
    feed |= {name: new[[name]].fillna("").to_numpy(object) for name in ("colour", "site")}
    labels, probabilities = onnxruntime.InferenceSession("train.onnx").run(None, feed)

    expected = search.predict(new)
    assert len(set(expected)) == 3
    assert_array_equal(load_model("train.npz").predict(new), expected)
    assert_array_equal(printed.pop("prediction"), expected)
    assert np.mean(labels == expected) >= 0.999
    assert list(printed) == [f"probability_{label}" for label in search.classes_]
    assert_allclose(printed, search.predict_proba(new), atol=1e-6)
    assert_allclose(probabilities, search.predict_proba(new), atol=1e-5)
    assert {node.domain for node in onnx.load("train.onnx").graph.node} <= {"", "ai.onnx.ml"}


@pytest.fixture(scope="module")
def own_model():
    def formula(d, gamma):
        return np.minimum(1.0, np.maximum(0.0, np.abs(1 + np.sqrt(gamma * d)) ** -1.5))

    family = KernelFamily("own", "sqeuclidean", formula)
    return KernelSearchCV(kernels=[family], n_trials=1).fit(*blobs(100, 2))


def test_a_table_of_numbers_is_one_input_also_for_an_own_family(own_model, tmp_path):
    X = blobs(200, 2, seed=1)[0]
    onnx_file.write_onnx(tmp_path / "own.onnx", own_model._parts, X)

    labels, _ = onnxruntime.InferenceSession(tmp_path / "own.onnx").run(None, {"X": X})

    assert_array_equal(labels, own_model.predict(X))


def test_nothing_is_written_if_onnxruntime_disagrees(own_model, tmp_path, monkeypatch):
    monkeypatch.setitem(onnx_file.build_onnx.__globals__["_OPERATORS"], "sqrt", "Abs")

    with pytest.raises(KernelSearchError, match="onnxruntime differs from the model"):
        onnx_file.write_onnx(tmp_path / "own.onnx", own_model._parts, blobs(200, 2)[0])
    assert not list(tmp_path.iterdir())
