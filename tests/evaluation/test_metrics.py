import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from kernelsearch._errors import KernelSearchError
from kernelsearch._evaluation.metrics import METRICS, find_metric
from tests.support import blobs, make_task

REFERENCES = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "f1_macro": lambda *pair, **options: metrics.f1_score(*pair, average="macro", **options),
    "mcc": metrics.matthews_corrcoef,
    "roc_auc": metrics.roc_auc_score,
}


@pytest.mark.parametrize("name", METRICS)
@settings(max_examples=15)
@given(seed=st.integers(0, 10**6), n_classes=st.integers(2, 5))
def test_scores_equal_scikit_learns_with_and_without_weights(name, seed, n_classes):
    rng, metric = np.random.default_rng(seed), METRICS[name]
    y = np.arange(40) % (2 if metric.needs_decisions else n_classes)
    # Whole numbers give roc_auc its ties.
    outputs, weights = rng.integers(n_classes, size=40), rng.integers(1, 4, size=40)

    weighted = metric.weighted_scores(y, outputs[None], weights[:, None] * 1.0, np.zeros(40, int))

    assert metric.score(y, outputs) == pytest.approx(REFERENCES[name](y, outputs))
    assert weighted.item() == pytest.approx(REFERENCES[name](y, outputs, sample_weight=weights))


def test_scikit_learns_name_for_mcc_is_understood():
    assert find_metric("matthews_corrcoef") is find_metric("MCC")


def test_roc_auc_refuses_three_classes():
    with pytest.raises(KernelSearchError, match="roc_auc needs two classes"):
        make_task(*blobs(), metric="roc_auc")
