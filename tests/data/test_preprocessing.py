import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler

from kernelsearch._data.schema import Column, Schema
from kernelsearch._data.target import Numbers
from kernelsearch._transforms.contract import apply_steps, coded_rows
from kernelsearch._transforms.scaling import SCALINGS

SCALERS = {
    "standard": StandardScaler(),
    "minmax": MinMaxScaler(),
    "symmetric": MinMaxScaler((-1, 1)),
    "none": "passthrough",
}


@pytest.mark.parametrize("scaling", SCALERS)
def test_matches_scikit_learn_on_new_rows(scaling):
    rng = np.random.default_rng(0)
    X = rng.normal(5, 3, (80, 5))
    X[:, 1] = rng.integers(3, size=80)
    X[rng.random(X.shape) < 0.15] = np.nan
    X[:50, 3] = 0.1  # Constant in training.
    X[:50, 4] = np.nan  # Empty in training.
    X[-2:, 1] = [3, -1]  # Unseen in training, and unknown to the schema.
    schema = Schema((Column("a"), Column("b", tuple("wxyz")), *map(Column, "cde")))
    imputer = SimpleImputer(strategy="median", keep_empty_features=True)
    reference = make_column_transformer(
        (make_pipeline(imputer, SCALERS[scaling]), [0, 2, 3, 4]),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), [1]),
    ).fit(X[:50])
    before = X.copy()

    steps = SCALINGS[scaling].fit(coded_rows(schema, X[:50], Numbers("y", np.arange(50.0))))
    ours = apply_steps(steps, X)

    assert_allclose(ours, reference.transform(X), atol=1e-12)
    assert_allclose(X, before)
