import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from kernelsearch._data.loading import dataset_from_arrays, load_table
from kernelsearch._data.preprocessing import Preprocessor
from kernelsearch._model.file import read_model
from kernelsearch._report.boundary import draw_boundary
from kernelsearch._report.plane import choose_plane


def test_the_plane_follows_the_linear_discriminants():
    dataset = load_table("abe")
    plane = choose_plane(dataset)
    X, y = dataset.X[plane.rows], dataset.target.values[plane.rows]
    reference = LinearDiscriminantAnalysis().fit_transform(X, y)
    for axis in range(2):
        assert abs(np.corrcoef(plane.positions[:, axis], reference[:, axis])[0, 1]) > 0.98


@pytest.mark.parametrize("scaling", ["standard", "minmax", "none"])
def test_with_two_features_the_plane_holds_the_rows_themselves(scaling):
    X = np.random.default_rng(0).normal([5, -300], [1, 100], (40, 2))
    dataset, _ = dataset_from_arrays(X, np.arange(40) % 2)
    plane, preprocessor = choose_plane(dataset), Preprocessor.fit(X, dataset.schema, scaling)
    on_plane = plane.features(plane.positions, preprocessor)
    assert_allclose(on_plane, preprocessor.transform(X[plane.rows]), atol=1e-9)


@settings(max_examples=25)
@given(st.lists(st.sampled_from(["signal", "noise", "constant", "category", "gaps"]), max_size=5))
def test_any_mix_of_columns_has_a_finite_plane(kinds):
    rng, y = np.random.default_rng(0), np.arange(30) % 3
    columns = {
        "signal": y * 1e6,
        "noise": rng.normal(size=30),
        "constant": np.full(30, 0.1),
        "category": rng.choice(["a", "b", None], 30),
        "gaps": np.where(y == 0, np.nan, rng.normal(size=30)),
    }
    frame = pd.DataFrame({f"{k}{i}": columns[k] for i, k in enumerate(["signal", *kinds])})
    plane = choose_plane(dataset_from_arrays(frame, y)[0])
    assert plane.positions.shape == (30, 2)
    assert np.isfinite(plane.positions).all() and np.isfinite(plane.basis).all()
    assert "signal" in plane.labels[0] + plane.labels[1]


def test_a_region_is_named_where_the_model_predicts_its_class(study):
    corners = {"low left": (0, 0), "low right": (10, 0), "top": (5, 10)}
    X = np.repeat(list(corners.values()), 20, axis=0) + np.random.default_rng(0).normal(
        size=(60, 2)
    )
    table = pd.DataFrame(X, columns=["a", "b"]).assign(label=np.repeat(list(corners), 20))
    folder = study("optimize", "--trials", 1, "--kernels", "linear", table=table)
    dataset = folder.read_task().dataset
    boundary = draw_boundary(
        dataset, choose_plane(dataset), read_model(folder.model_file).classifier
    )

    where = {name.text: name for name in boundary.names}
    assert where["low left"].left < 50 < where["low right"].left
    assert where["low left"].bottom < 50 < where["top"].bottom
    assert boundary.agreement == 1
