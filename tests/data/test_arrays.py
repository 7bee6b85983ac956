import hashlib

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from kernelsearch._data import dataset as dataset_module
from kernelsearch._data.loading import dataset_from_arrays
from kernelsearch._errors import KernelSearchError

RNG = np.random.default_rng(0)
X = RNG.normal(size=(30, 3))
Y = np.arange(30) % 2
COLUMNS = {"a": X[:, 0], "b": X[:, 1], "colour": ["red", "red", None, "blue", "green"] * 6}


@pytest.mark.parametrize("library", [pa.table, pl.DataFrame, pd.DataFrame])
def test_tables_of_any_library_match_by_name(library):
    data, _ = dataset_from_arrays(library(COLUMNS), Y)
    assert data.fingerprint == dataset_from_arrays(pd.DataFrame(COLUMNS), Y)[0].fingerprint
    assert_array_equal(data.schema.encode(library(dict(reversed(COLUMNS.items())))), data.X)


@pytest.mark.parametrize("form", [sparse.coo_matrix, sparse.csc_array, sparse.dok_array])
def test_sparse_rows_stay_sparse_and_hash_as_dense(form, monkeypatch):
    dense = np.where(X > -0.8, X, 0).astype(np.float32)
    whole = dataset_from_arrays(dense, Y)[0].fingerprint
    monkeypatch.setattr(dataset_module, "_BLOCK_CELLS", 7)
    data, _ = dataset_from_arrays(form(dense), Y)
    for coded in (data.X, data.schema.encode(form(dense))):
        assert (type(coded), coded.dtype) == (sparse.csr_array, np.float64)
        assert_array_equal(coded.toarray(), dense)
    assert data.fingerprint == whole


def test_wide_sparse_rows_pass_the_dense_limits():
    wide = sparse.random_array((2000, 100_000), density=1e-4, format="csr", rng=0)
    data, _ = dataset_from_arrays(wide, np.arange(2000) % 2)
    assert data.X.nnz == wide.nnz
    assert dataset_from_arrays(wide * 2, data.target.values)[0].fingerprint != data.fingerprint
    with pytest.raises(KernelSearchError, match=r"X has 5 features.*expecting 100000"):
        data.schema.encode(wide[:, :5])


def test_fingerprint_is_the_one_that_stored_studies_hold():
    rows = np.array([[-0.0, np.nan], [1.5, 2]])
    digest = hashlib.sha256(b"([('x0', None), ('x1', None)], ('0', '1'))")
    digest.update(np.array([0, np.inf, 1.5, 2], "<f8").tobytes())
    digest.update(np.array([0, 1], "<i8").tobytes())
    assert dataset_from_arrays(rows, [0, 1])[0].fingerprint == digest.hexdigest()[:16]


def test_fingerprint_covers_all_that_a_search_depends_on():
    y, codes = RNG.uniform(size=30), np.arange(30) // 3
    changes = [{}, {"y": y / 2}, {"groups": codes}, {"time": codes}, {"weights": codes}]
    changes += [{"raw": True}, {"raw": True, "X": X + 1}]
    made = [dataset_from_arrays(**{"X": X, "y": y} | c, task="regression") for c in changes]
    assert len({data.fingerprint for data, _ in made}) == len(changes)
    assert all(labels is None for _, labels in made)


@pytest.mark.parametrize(
    ("rows", "names"),
    [
        ([f"text {i}" for i in range(30)], ["x0"]),
        ([{"a": i} for i in range(30)], ["x0"]),
        ([["word"] * (i + 1) for i in range(30)], ["x0"]),
        (RNG.normal(size=(30, 4, 4)), ["x0"]),
        (pd.DataFrame(COLUMNS), ["a", "b", "colour"]),
        (X.tolist(), ["x0", "x1", "x2"]),
    ],
)
def test_raw_rows_are_kept_as_passed(rows, names):
    data, _ = dataset_from_arrays(rows, Y, raw=True)
    assert data.X is rows
    assert (data.is_raw, data.schema.names, data.schema.is_numeric) == (True, names, True)
    assert len(data.subset(np.array([3, 5])).X) == 2


def test_time_is_a_column_or_an_array():
    days = pd.Timestamp("2024-01-01", tz="UTC") + pd.to_timedelta(np.arange(30)[::-1] // 2, "D")
    named, _ = dataset_from_arrays(pd.DataFrame(COLUMNS | {"when": days}), Y, time="when")
    given, _ = dataset_from_arrays(pd.DataFrame(COLUMNS), Y, time=days)
    assert_array_equal(named.times, np.arange(30)[::-1] // 2)
    assert (named.ignored, named.fingerprint) == ({"when": "time"}, given.fingerprint)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": np.empty((30, 0))}, r"0 feature\(s\) \(shape=\(30, 0\)\) while a minimum of 1 is"),
        ({"X": np.empty((0, 3)), "y": []}, r"0 sample\(s\)"),
        ({"X": sparse.csr_array(np.where(X > 1, np.nan, X))}, "no NaN"),
        ({"y": None}, "requires y to be passed, but the target y is None"),
        ({"y": X[:, 0]}, "continuous.*KernelSearchRegressor"),
        ({"y": np.full(30, np.inf), "task": "regression"}, "infinity"),
        ({"y": np.ones(30), "task": "regression"}, "only one value"),
        ({"y": ["a", "b"] * 15, "task": "regression"}, "holds words"),
        ({"weights": np.ones((30, 2))}, "sample_weight needs a value for each"),
        ({"weights": np.zeros(30)}, "weights.*all zero"),
        ({"weights": Y}, "Only one class"),
        ({"time": "when"}, "Unknown column 'when'"),
    ],
)
def test_refusal(arguments, message):
    with pytest.raises(KernelSearchError, match=message):
        dataset_from_arrays(**{"X": X, "y": Y} | arguments)
