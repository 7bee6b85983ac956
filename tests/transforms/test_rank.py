import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import rankdata

from kernelsearch._data.target import Numbers
from kernelsearch._transforms.contract import Rows, apply_steps
from kernelsearch._transforms.scaling import SCALINGS


def ranked(train, new):
    return apply_steps(SCALINGS["rank"].fit(Rows(train, Numbers("y", np.zeros(len(train))))), new)


@settings(max_examples=30)
@given(seed=st.integers(0, 10**6), n_rows=st.integers(2, 500))
def test_values_become_their_quantiles_with_ties_at_mid_rank(seed, n_rows):
    rng = np.random.default_rng(seed)
    X = np.c_[rng.lognormal(0, 3, n_rows), rng.integers(3, size=n_rows), np.ones(n_rows)]

    expected = (rankdata(X, axis=0) - 0.5) / n_rows

    # Up to 64 rows, each is a knot.
    assert_allclose(ranked(X, X), expected, atol=1e-12 if n_rows <= 64 else 1 / 50)


def test_new_values_keep_their_order_within_the_training_range_and_gaps_are_the_median():
    train = np.array([[1.0], [2.0], [4.0], [8.0], [1000.0]])
    new = np.array([[-1e300], [1.0], [3.0], [np.nan], [1000.0], [1e300]])

    assert_allclose(ranked(train, new)[:, 0], [0.1, 0.1, 0.4, 0.5, 0.9, 0.9])
