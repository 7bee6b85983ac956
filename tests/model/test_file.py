import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from kernelsearch import KernelFamily, KernelSearchCV, KernelSearchRegressor, _files, load_model
from kernelsearch._errors import KernelSearchError
from tests.support import WRITTEN_OUT, blobs, messy_table, waves

LABELS = st.one_of(
    st.lists(kind, min_size=2, max_size=4, unique=True)
    for kind in (
        st.integers(-(2**40), 2**40),
        st.text(st.characters(exclude_categories=["C"])),
        st.booleans(),
    )
)


@pytest.fixture(scope="module")
def table():
    return messy_table().drop(columns="species")


@pytest.fixture(scope="module")
def search(table):
    return KernelSearchCV(kernels=["laplacian"], n_trials=1).fit(table, messy_table()["species"])


@pytest.fixture
def path(search, tmp_path):
    search.save_model(tmp_path / "model.npz")
    return tmp_path / "model.npz"


def rewrite(path, header=None, **changes):
    with np.load(path) as stored:
        arrays = dict(stored)
    content = json.loads(arrays["header"].tobytes()) | (header or {})
    arrays["header"] = np.frombuffer(json.dumps(content).encode(), np.uint8)
    np.savez(path, **arrays | {name: change(arrays[name]) for name, change in changes.items()})


@settings(max_examples=20)
@given(
    kernel=st.sampled_from(list(WRITTEN_OUT)),
    scaling=st.sampled_from(["standard", "minmax", "symmetric"]),
    labels=LABELS,
    seed=st.integers(0, 99),
)
def test_a_model_survives_its_file(tmp_path_factory, kernel, scaling, labels, seed):
    path, X = tmp_path_factory.mktemp("model") / "any name", messy_table(60, seed).iloc[:, :-1]
    y = pd.Series([labels[row % len(labels)] for row in range(60)])
    search = KernelSearchCV(kernels=[kernel], scaling=[scaling], n_trials=1, cv=2).fit(X, y)

    search.save_model(path)
    model, X_new = load_model(path), messy_table(40, seed + 1)

    assert model.classes_.tolist() == sorted(labels)
    assert_array_equal(model.predict(X_new), search.predict(X_new))
    assert_allclose(model.predict_proba(X_new), search.predict_proba(X_new))


def test_the_file_holds_only_support_vectors_and_plain_arrays(search, table, path):
    with np.load(path, allow_pickle=False) as stored:
        assert {stored[name].dtype.kind for name in stored} == {"u", "i", "f"}
        assert_array_equal(stored["support_vectors"], search.best_estimator_[-1].support_vectors_)
        assert 0 < len(stored["support_vectors"]) < len(table)
        assert b"sklearn" not in stored["header"].tobytes()


def test_a_plain_svcs_file_has_the_layout_of_version_1(path):
    def layout(file):
        with np.load(file) as stored:
            arrays = {name: (stored[name].dtype, stored[name].ndim) for name in stored}
            return arrays, json.loads(stored["header"].tobytes())

    arrays, header = layout(path)
    old_arrays, old = layout(
        Path(__file__).parents[1] / "promises/format-1/studies/birds/model.npz"
    )

    assert arrays == old_arrays
    assert header["format"] == 1
    assert all(type(header[key]) is type(value) for key, value in old.items())
    assert header["config"].keys() == old["config"].keys()
    assert header["schema"].keys() == old["schema"].keys()


def test_columns_are_matched_by_name(search, table, path):
    model, shuffled = load_model(path), table.iloc[:, ::-1].assign(extra=1)

    assert_array_equal(model.predict(shuffled), search.predict(table))
    assert set(model.predict(table.assign(colour="unseen", length=np.nan))) <= set(model.classes_)
    assert model.predict_proba(table[:0]).shape == (0, 3)
    with pytest.raises(KernelSearchError, match="missing: 'colour'"):
        model.predict(table.drop(columns="colour"))


def test_an_own_family_is_stored_without_its_code(tmp_path):
    X, y = blobs()
    family = KernelFamily("root", "sqeuclidean", lambda d, gamma: (1 + gamma * d) ** -0.5)
    search = KernelSearchCV(kernels=[family], n_trials=1).fit(X, y)

    search.save_model(tmp_path / "model.npz")

    assert_allclose(load_model(tmp_path / "model.npz").predict_proba(X), search.predict_proba(X))


def test_a_formula_that_cannot_be_stored_is_refused(tmp_path):
    family = KernelFamily(
        "where", "euclidean", lambda d, gamma: np.where(d < 1e9, np.exp(-gamma * d), 0)
    )
    search = KernelSearchCV(kernels=[family], n_trials=1).fit(*blobs())

    with pytest.raises(KernelSearchError, match="'where' cannot be stored"):
        search.save_model(tmp_path / "model.npz")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"header": {"format": 3}}, "format 3, from a newer kernelsearch"),
        ({"header": {"formula": [["input", [], 0], ["load", [0], 0]]}}, "formula is not valid"),
        ({"header": {"labels": ["one", "two"]}}, "damaged"),
        ({"header": {"content": "study data"}}, "it holds study data"),
        ({"support_vectors": lambda array: array[:, 1:]}, "expected 8 features, not 9"),
        ({"n_support": lambda array: array + 1}, "do not add up"),
        ({"numeric": lambda array: array + 50}, "index 50 is out of bounds"),
        ({"intercepts": lambda array: array * np.nan}, "intercepts is not finite"),
        ({"slopes": lambda array: array.astype(object)}, "allow_pickle=False"),
    ],
)
def test_an_altered_file_is_refused_with_its_cause(path, change, cause):
    rewrite(path, **change)
    with pytest.raises(KernelSearchError, match=cause):
        load_model(path)


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_no_array_of_a_richer_model_can_be_cut_unnoticed(tmp_path, task):
    path, (X, y) = tmp_path / "model.npz", blobs() if task == "classification" else waves()
    estimator = KernelSearchCV if task == "classification" else KernelSearchRegressor
    options = {"scaling": ["rank"], "geometry": ["whitened"], "select": "best", "cell_size": 60}
    search = estimator(kernels=["gaussian"], n_trials=1, **options).fit(X, y)
    search.save_model(path)
    whole = path.read_bytes()
    with np.load(path) as stored:
        # Any number of residuals is valid.
        names = [n for n in stored if len(stored[n]) and not n.endswith(("header", "residuals"))]

    assert_array_equal(load_model(path).predict(X), search.predict(X))
    for name in names:
        path.write_bytes(whole)
        rewrite(path, **{name: lambda array: array[:-1]})
        with pytest.raises(KernelSearchError, match="damaged"):
            load_model(path)
            pytest.fail(f"{name} was cut")


@pytest.mark.parametrize(
    "damage",
    [lambda b: b[:-100], lambda b: b[:3000] + b"?" * 9 + b[3009:], lambda b: b"", pickle.dumps],
    ids=["cut", "overwritten", "empty", "pickle"],
)
def test_a_damaged_file_is_refused(path, damage):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(KernelSearchError, match="damaged, or is not a model file"):
        load_model(path)


def test_a_file_that_unpacks_past_the_limit_is_refused(path, monkeypatch):
    monkeypatch.setattr(_files, "MAX_ARCHIVE_BYTES", 10**6)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding.npy", bytes(10**6))

    with pytest.raises(KernelSearchError, match="unpacks to more than the limit"):
        load_model(path)
