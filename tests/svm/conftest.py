import numpy as np
import pytest

from kernelsearch._svm.problem import Limits, TrainingSet
from kernelsearch._svm.solvers import solve


@pytest.fixture(scope="session")
def blobs():
    """Return a maker of overlapping classes of unequal size: training set and unseen rows."""

    def make(n_rows=200, n_classes=3, n_features=5, seed=0):
        rng = np.random.default_rng(seed)
        y = np.resize([0, *range(n_classes)], 2 * n_rows)
        centres = rng.normal(size=(n_classes, n_features)) * 2 / np.sqrt(n_features)
        X = centres[y] + rng.normal(size=(2 * n_rows, n_features))
        return TrainingSet.sort(X[:n_rows], y[:n_rows]), X[n_rows:]

    return make


@pytest.fixture(scope="session")
def fit():
    def run(train, kernel, C=1.0, solver="fast", class_weight=None, **limits):
        costs = C * train.class_weights(class_weight)
        return solve(train, kernel, costs, solver, Limits(**limits))

    return run
