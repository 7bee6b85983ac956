"""The compiled code's own array type and argmax, against NumPy."""

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kernelsearch._svm.lanes import lane_count, load, store, zeros
from kernelsearch._svm.ranking import keep_best, position_of, rough_inverse_root
from kernelsearch._svm.views import copy, views


def test_views_index_as_arrays_do():
    @numba.njit
    def shuffle(cube, out):
        cube, out = views((cube, out))
        copy(cube[1:][1][2][1:], out[:3])
        out[3] = len(cube[1:99]) + len(cube[0][:2])

    cube, out = np.arange(60.0).reshape(3, 4, 5), np.zeros(5)
    shuffle(cube, out)
    assert_array_equal(out, [*cube[2, 2, 1:4], 4, 0])


@numba.njit
def rank(values, roots):
    values, roots = views((values, roots))
    best = zeros(values)
    for t in range(0, len(values), lane_count(values)):
        best = keep_best(best, load(values, t), t, 127)
        store(roots, t, rough_inverse_root(load(values, t)))
    return position_of(best, 127)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_ranking_finds_the_highest_merit_at_any_position(dtype):
    merits, roots = np.geomspace(1e-20, 1e20, 96, dtype=dtype), np.empty(96, dtype)
    rank(merits, roots)
    assert_allclose(roots, merits**-0.5, rtol=0.035)
    merits[:-1:3], merits[1] = -1e30, -np.inf
    for shift in range(96):
        assert rank(np.roll(merits, shift), roots) == np.roll(merits, shift).argmax()
