import base64
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from kernelsearch._data.arrays import dataset_from_arrays
from kernelsearch._data.loading import load_table
from kernelsearch._report.boundary import boundaries_of
from kernelsearch._report.drawing import house_style
from kernelsearch._report.plane import choose_plane
from tests.support import make_plan, run

pytestmark = pytest.mark.filterwarnings("ignore:One column alone|Duplicate rows")


def test_the_plane_follows_the_linear_discriminants():
    dataset = load_table("abe")
    plane = choose_plane(dataset)
    X, y = dataset.X[plane.rows], dataset.target.values[plane.rows]
    reference = LinearDiscriminantAnalysis().fit_transform(X, y)
    for axis in range(2):
        assert abs(np.corrcoef(plane.positions[:, axis], reference[:, axis])[0, 1]) > 0.98


def test_with_two_features_the_plane_holds_the_rows_themselves():
    X = np.random.default_rng(0).normal([5, -300], [1, 100], (40, 2))
    dataset, _ = dataset_from_arrays(X, np.arange(40) % 2)
    plane = choose_plane(dataset)
    assert plane.is_whole
    assert_allclose(plane.coded(plane.positions), X[plane.rows], atol=1e-9)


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
    assert any("signal" in trend.feature for trends in plane.axes for trend in trends)


@pytest.mark.parametrize("select", ["best", "ensemble"])
def test_a_region_is_named_where_the_model_predicts_its_class(select):
    corners = {"left": (0, 0), "right": (10, 0), "top": (5, 10)}
    noise = np.random.default_rng(0).normal(size=(60, 2))
    X, y = np.repeat(list(corners.values()), 20, axis=0) + noise, np.repeat(list(corners), 20)
    outcome = run(make_plan(X, y, trials=2, kernels=["linear"], select=select))
    with house_style():
        (boundary,) = boundaries_of(outcome.verdict, outcome.model, {})

    svg = ElementTree.fromstring(base64.b64decode(boundary.picture.uri.partition(",")[2]))
    texts = svg.iterfind(".//*[@id='axes_1']//{*}text")
    names = {text.text: text for text in texts if text.text in corners}
    x, y = ({name: float(text.get(axis)) for name, text in names.items()} for axis in "xy")
    assert x["left"] < x["top"] < x["right"]
    assert y["top"] < min(y["left"], y["right"])
    assert boundary.agreement == 1
