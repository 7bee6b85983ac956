import numpy as np
import pytest
from sklearn.utils.class_weight import compute_class_weight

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
        weights = compute_class_weight(class_weight, classes=np.unique(train.y), y=train.y)
        return solve(train, kernel, C * weights, solver, Limits(**limits))

    return run


@pytest.fixture(scope="session")
def waves():
    """Return a maker of a noisy regression: rows, their values, and unseen rows."""

    def make(n_rows=150, n_features=4, seed=0):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(2 * n_rows, n_features))
        values = np.sin(2 * X[:, 0]) + X[:, -1] / 2 + rng.normal(0, 0.2, len(X))
        return X[:n_rows], values[:n_rows], X[n_rows:]

    return make
