import json
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from kernelsearch import KernelFamily, KernelSearchCV, _files, load_model
from kernelsearch._errors import KernelSearchError
from tests.support import WRITTEN_OUT, blobs, messy_table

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
        ({"header": {"format": 2}}, "format 2, from a newer kernelsearch"),
        ({"header": {"formula": [["input", [], 0], ["load", [0], 0]]}}, "formula is not valid"),
        ({"header": {"labels": ["one", "two"]}}, "damaged"),
        ({"header": {"content": "study data"}}, "it holds study data"),
        ({"support_vectors": lambda array: array[:, 1:]}, "support_vectors has the shape"),
        ({"n_support": lambda array: array + 1}, "do not add up"),
        ({"numeric": lambda array: array + 50}, "reads columns that it does not name"),
        ({"intercepts": lambda array: array * np.nan}, "intercepts is not finite"),
        ({"slopes": lambda array: array.astype(object)}, "allow_pickle=False"),
    ],
)
def test_an_altered_file_is_refused_with_its_cause(path, change, cause):
    rewrite(path, **change)
    with pytest.raises(KernelSearchError, match=cause):
        load_model(path)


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
