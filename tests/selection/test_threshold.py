import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import f1_score, precision_recall_curve, precision_score, recall_score

from kernelsearch._data.target import Classes
from kernelsearch._errors import KernelSearchError
from kernelsearch._selection.threshold import Threshold
from tests.support import blobs, make_plan, run, search, waves

FEW_TRIALS = {"kernels": "gaussian", "trials": 3}


def one_in_five(n, seed=0):
    """The rare class is the first, so that nothing can take the second for granted."""
    X, y = blobs(n, 5, seed)
    return X, (y > 0).astype(int)


@settings(max_examples=40)
@given(seed=st.integers(0, 10**6), level=st.floats(0.05, 1))
def test_a_goal_is_met_at_the_least_cost_on_scikit_learns_curve(seed, level):
    rng, y = np.random.default_rng(seed), np.arange(60) % 3 == 0
    chances, weights = (rng.integers(1, 15, 60) + 5 * y) / 20, rng.uniform(0.1, 2, 60)
    truth = Classes("y", y.astype(int), ("no", "yes"), weights=weights)
    precisions, recalls, _ = precision_recall_curve(y, chances, sample_weight=weights)
    precisions, recalls = precisions[:-1] + 1e-12, recalls[:-1] + 1e-12

    def recall_at(goal):
        cut = Threshold(goal, level).probability(truth, chances, None)
        return recall_score(y, chances >= cut, sample_weight=weights)

    assert recall_at("recall") == pytest.approx(recalls[recalls >= level].min())
    is_precise = precisions >= min(level, precisions.max() - 1e-12)
    assert recall_at("precision") == pytest.approx(recalls[is_precise].max())


@pytest.mark.parametrize("more", [{}, {"class_weight": "balanced"}, {"select": "ensemble"}])
def test_a_recall_holds_on_new_rows_whose_labels_agree_with_their_probabilities(more):
    outcome = run(make_plan(*one_in_five(800), threshold="recall=0.8", **FEW_TRIALS, **more))
    X, y = one_in_five(5000, seed=1)

    outputs, verdict = outcome.model.outputs(X), outcome.verdict

    says_rare = outputs.predictions == 0
    assert (says_rare == (outputs.probabilities()[:, 0] >= outcome.model.threshold)).all()
    assert verdict.recall["0"] == pytest.approx(0.8, abs=0.01)
    assert recall_score(y == 0, says_rare) == pytest.approx(0.8, abs=0.07)
    assert precision_score(y == 0, says_rare) == pytest.approx(verdict.precision["0"], abs=0.07)


def test_the_best_threshold_is_as_good_as_any_and_its_estimate_allows_for_the_choice():
    verdict = search(*one_in_five(400), threshold="best", metric="f1", **FEW_TRIALS)
    is_rare, outputs = verdict.task.truth.values == 0, verdict.choice.outputs

    precision, recall, _ = precision_recall_curve(is_rare, outputs.probabilities()[:, 0])

    score = f1_score(is_rare, outputs.predictions == 0)
    assert score == pytest.approx(
        max(2 * precision * recall / (precision + recall + 1e-12)), abs=0.01
    )
    assert verdict.estimate.score < score


def test_a_precision_out_of_reach_draws_a_warning():
    X, y = one_in_five(300)
    # Each row has a twin of the common class, so no rows are more than half rare.
    groups = np.tile(np.arange(300), 2)
    verdict = search(
        np.r_[X, X], np.r_[y, np.ones(300, int)], groups, threshold="precision=0.9", **FEW_TRIALS
    )

    assert any("No threshold gives a precision of 90%" in text for text in verdict.warnings)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (blobs(), {"threshold": 0.3}, "needs two classes, but .* has 3"),
        (waves(), {"threshold": 0.3, "task": "regression"}, "is a number"),
        (blobs(150, 2), {"threshold": "best", "metric": "roc_auc"}, "same at every threshold"),
        (blobs(150, 2), {"threshold": "recall=1.5"}, "such as 0.3, recall=0.9"),
        (blobs(150, 2), {"threshold": "nan"}, "such as 0.3, recall=0.9"),
    ],
)
def test_a_threshold_without_meaning_is_refused_before_the_search(data, options, message):
    with pytest.raises(KernelSearchError, match=message):
        make_plan(*data, **options)
