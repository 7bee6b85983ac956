import numpy as np
import pytest
from numpy.testing import assert_array_equal

from kernelsearch import KernelSVC
from kernelsearch._svm.limits import Limits


@pytest.mark.parametrize("n_features", [4, 70])
@pytest.mark.parametrize("counts", [(3, 14, 9, 7, 28, 6, 3), (5, 5, 5, 40, 60), (20, 23)])
def test_a_fit_ignores_what_its_scratch_memory_held(monkeypatch, counts, n_features):
    y = np.repeat(np.arange(len(counts)), counts)
    X = np.random.default_rng(0).normal(size=(len(y), n_features))
    borrow = Limits.borrow

    def decisions(leftover):
        def borrow_used(*arguments):
            arrays = borrow(*arguments)
            for array in arrays:
                array[:] = leftover
            return arrays

        monkeypatch.setattr(Limits, "borrow", borrow_used)
        return KernelSVC(kernel="gaussian", gamma=1, C=10).fit(X, y).decision_function(X)

    for leftover in (np.nan, -np.nan, np.inf):
        assert_array_equal(decisions(leftover), decisions(0))
