import numpy as np
import pytest
from scipy.special import softmax
from sklearn.calibration import _sigmoid_calibration
from sklearn.metrics import log_loss

from kernelsearch import KernelSearchCV
from kernelsearch._model.coupling import Evidence, couple, fit_sigmoids
from tests.support import blobs


def test_each_pairs_sigmoid_equals_scikit_learns():
    rng = np.random.default_rng(0)
    pairs, is_first = np.arange(900) % 3, rng.random(900) < 0.3
    decisions = (is_first + rng.normal(size=900)) * np.array([1, 0.01, 50])[pairs]

    slopes, offsets = fit_sigmoids(Evidence(pairs, decisions, is_first, np.ones(900)), 3)

    for pair in range(3):
        a, b = _sigmoid_calibration(decisions[pairs == pair], is_first[pairs == pair])
        assert (slopes[pair], offsets[pair]) == pytest.approx((-a, -b), rel=0.01)


def test_coupling_recovers_probabilities_from_their_exact_pairwise_odds():
    truth, pairs = np.array([0.1, 0.2, 0.3, 0.4]), np.array(np.triu_indices(4, 1))
    log_odds = np.log(truth[pairs[0]] / truth[pairs[1]])

    coupled = couple(log_odds[None], pairs)

    assert coupled[0] == pytest.approx(truth)


def test_probabilities_are_near_the_true_ones_and_predict_keeps_to_the_vote():
    labels = np.array(["c", "a", "b"])
    (X, y), (X_new, y_new) = blobs(600), blobs(3000, seed=1)
    search = KernelSearchCV(kernels=["gaussian"], n_trials=3).fit(X, labels[y])
    true = softmax(1.5 * X_new[:, [1, 2, 0]], axis=1)

    found, predicted = search.predict_proba(X_new), search.predict(X_new)

    assert list(search.classes_) == ["a", "b", "c"]
    assert found.sum(axis=1) == pytest.approx(1)
    assert log_loss(labels[y_new], found) < log_loss(labels[y_new], true) + 0.06
    assert (predicted == search.best_estimator_.predict(X_new)).all()
    differs = search.classes_[found.argmax(axis=1)] != predicted
    assert differs.mean() < 0.05
    assert found[differs].max() < 0.65
