import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.calibration import calibration_curve

from kernelsearch._report import curves
from tests.report.pages import report_of, texts_in
from tests.support import blobs


@pytest.fixture(scope="module", params=["0", "1"])
def binary(request):
    X, y = blobs(240, 4)
    options = {"kernels": ["linear"], "trials": 1, "threshold": "recall=0.8"}
    return report_of(X, (y == 0) * 1, positive=request.param, **options)


def members_and_chances(report):
    truth, outputs = report.verdict.task.truth, report.verdict.choice.outputs
    return truth.values == truth.positive, outputs.probabilities()[:, truth.positive]


def test_the_areas_in_the_legends_are_scikit_learns(binary):
    truth, data = binary.verdict.task.truth, members_and_chances(binary)
    label = truth.classes[truth.positive]
    auc, precision = metrics.roc_auc_score(*data), metrics.average_precision_score(*data)
    assert auc > 0.75
    assert f"{label} (AUC {auc:.3f})" in texts_in(binary.figures["ROC curve"])
    assert f"{label} (AP {precision:.3f})" in texts_in(binary.figures["Precision against recall"])


def test_the_ring_marks_the_thresholds_recall_and_precision(binary):
    (ranking,) = curves.rankings_of(binary.verdict, binary.verdict.task.truth)
    is_member, chances = members_and_chances(binary)
    says_yes = chances >= binary.verdict.choice.threshold
    expected = [f(is_member, says_yes) for f in (metrics.recall_score, metrics.precision_score)]
    assert_allclose(curves.precision_recall(ranking).point, expected)
    assert_allclose(curves.roc(ranking).point, [says_yes[~is_member].mean(), expected[0]])


def test_the_calibration_curve_is_scikit_learns(binary):
    (ranking,) = curves.rankings_of(binary.verdict, binary.verdict.task.truth)
    shares, means = calibration_curve(*members_and_chances(binary), n_bins=10, strategy="quantile")
    assert_allclose(curves.calibration(ranking)[:2], [means, shares], atol=1e-6)


def test_a_weight_counts_as_that_many_rows():
    rng = np.random.default_rng(0)
    scores, weights = rng.random(50), rng.integers(1, 4, 50)
    arrays = rng.random(50) < scores, scores > 0.5, scores, scores
    weighted = curves.Ranking(0, *arrays, weights)
    repeated = curves.Ranking(0, *(a.repeat(weights) for a in arrays), np.ones(weights.sum()))
    for curve in (curves.roc, curves.precision_recall):
        assert_allclose(curve(weighted).area, curve(repeated).area)
        assert_allclose(curve(weighted).point, curve(repeated).point)
