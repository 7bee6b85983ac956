import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

from kernelsearch import KernelFamily, KernelSearchCV
from kernelsearch._errors import KernelSearchError
from kernelsearch._learners.machines import Constant
from kernelsearch._record.model_file import read_model
from tests.support import blobs

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")

from kernelsearch._export import onnx_machine, onnx_nodes  # noqa: E402
from kernelsearch._export.onnx_file import write_onnx  # noqa: E402


@pytest.fixture
def exported(tmp_path):
    """Writes a search's model, checked on the rows ``X``, and returns it with its session."""

    def export(search, X):
        search.save_model(tmp_path / "model.npz")
        model = read_model(tmp_path / "model.npz")
        write_onnx(tmp_path / "model.onnx", model, X)
        return model, onnxruntime.InferenceSession(tmp_path / "model.onnx")

    return export


def assert_agrees(session, search, X):
    labels, probabilities = session.run(None, {"X": X})
    assert_array_equal(labels, search.predict(X))
    assert_allclose(probabilities, search.predict_proba(X), atol=1e-6)


@pytest.fixture(scope="module")
def own_search():
    def formula(d, gamma):
        return np.minimum(1.0, np.maximum(0.0, np.abs(1 + np.sqrt(gamma * d)) ** -1.5))

    family = KernelFamily("own", "sqeuclidean", formula)
    return KernelSearchCV(kernels=[family], n_trials=1).fit(*blobs(100, 2))


def test_a_table_of_numbers_is_one_input_also_for_an_own_family(own_search, exported):
    X = blobs(200, 2, seed=1)[0]

    _, session = exported(own_search, X)

    assert_agrees(session, own_search, X)
    assert [
        (end.name, end.type, end.shape) for end in session.get_inputs() + session.get_outputs()
    ] == [
        ("X", "tensor(double)", ["rows", 4]),
        ("prediction", "tensor(int64)", ["rows"]),
        ("probabilities", "tensor(double)", ["rows", 2]),
    ]


@pytest.mark.parametrize("kernel", ["tanimoto", "chi2", "gaussian"])
def test_sparse_support_vectors_and_the_other_bases(exported, kernel):
    (X, y), new = blobs(), np.maximum(blobs(300, seed=1)[0], 0)
    rows = csr_array(np.maximum(X, 0))
    search = KernelSearchCV(kernels=[kernel], n_trials=1).fit(rows, y)

    assert_agrees(exported(search, rows)[1], search, new)


def test_cells_that_lack_classes(exported):
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 3, (400, 2))
    y = np.digitize(X[:, 0], [2.0, 2.6])
    search = KernelSearchCV(kernels=["gaussian"], n_trials=1, cell_size=40).fit(X, y)

    model, session = exported(search, X)

    machines = [chain.predictor for chain in model.members[0].predictor.predictor.predictors]
    assert {1 if isinstance(m, Constant) else len(m.classes) for m in machines} >= {1, 2}
    assert_agrees(session, search, rng.uniform(-1, 4, (500, 2)))


def test_the_metadata_names_the_threshold(exported):
    X, y = blobs(100, 2)
    search = KernelSearchCV(n_trials=1, threshold=0.2).fit(X, np.array(["no", "yes"])[y])

    facts = exported(search, X)[1].get_modelmeta().custom_metadata_map

    assert {key: json.loads(value) for key, value in facts.items()} == {
        "columns": ["x0", "x1", "x2", "x3"],
        "classes": ["no", "yes"],
        "positive": "yes",
        "threshold": 0.2,
    }


def test_nothing_is_written_if_onnxruntime_disagrees(own_search, exported, tmp_path, monkeypatch):
    monkeypatch.setitem(onnx_machine._OPERATORS, "sqrt", "Abs")

    with pytest.raises(KernelSearchError, match="onnxruntime differs from the model"):
        exported(own_search, blobs(200, 2)[0])
    assert not (tmp_path / "model.onnx").exists()


def test_a_model_past_the_limit_is_refused(own_search, exported, monkeypatch):
    monkeypatch.setattr(onnx_nodes, "_MOST_BYTES", 1000)

    with pytest.raises(KernelSearchError, match="passes ONNX's limit"):
        exported(own_search, blobs(200, 2)[0])
