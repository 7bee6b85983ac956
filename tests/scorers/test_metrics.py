from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn import metrics

from kernelsearch._data.target import Classes, Numbers, Outputs
from kernelsearch._errors import KernelSearchError
from kernelsearch._scorers.lookup import SCORERS, find_scorer, scorer_for
from tests.support import blobs, make_task, waves

N_ROWS = 40
REFERENCES = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "f1_macro": partial(metrics.f1_score, average="macro"),
    "f1": metrics.f1_score,
    "mcc": metrics.matthews_corrcoef,
    "roc_auc": partial(metrics.roc_auc_score, multi_class="ovr"),
    "average_precision": metrics.average_precision_score,
    "log_loss": metrics.log_loss,
    "r2": metrics.r2_score,
    "rmse": metrics.root_mean_squared_error,
    "mae": metrics.mean_absolute_error,
}


def random_case(name, rng, n_classes):
    """Return a target, outputs with many ties, and scikit-learn's figure under any weights."""
    scorer, options = SCORERS[name], {}
    if scorer.task == "regression":
        unit = 10.0 ** rng.integers(-6, 12)
        y, answers = unit * (1000 + rng.integers(9, size=(2, N_ROWS)))
        truth, outputs = Numbers("y", y), Outputs(answers)
    else:
        n_classes = 2 if scorer.is_two_class else n_classes
        y, positive = np.arange(N_ROWS) % n_classes, int(rng.integers(2))
        truth = Classes("y", y, tuple("abcde"[:n_classes]), positive=positive)
        # A few rows of scores, each many times.
        scores = rng.normal(size=(6, n_classes))[rng.integers(6, size=N_ROWS)]
        chances = softmax(scores, axis=1)
        outputs = Outputs(
            chances.argmax(axis=1), np.diff(scores)[:, 0] if n_classes == 2 else scores
        )
        answers = chances if scorer.needs in ("scores", "probabilities") else outputs.predictions
        if scorer.is_two_class:
            options = {"pos_label": positive}
        if scorer.needs == "scores" and n_classes == 2:
            answers = chances[:, options.get("pos_label", 1)]
    return truth, outputs, lambda w: REFERENCES[name](y, answers, sample_weight=w, **options)


@pytest.mark.parametrize("name", SCORERS)
@settings(max_examples=12)
@given(seed=st.integers(0, 10**6), n_classes=st.integers(2, 5))
def test_scores_equal_scikit_learns_with_weights_ties_and_resampling(name, seed, n_classes):
    rng = np.random.default_rng(seed)
    truth, outputs, reference = random_case(name, rng, n_classes)
    scorer, weights, counts = (
        scorer_for(name, truth),
        rng.random(N_ROWS),
        rng.poisson(2, (N_ROWS, 2)),
    )
    weights[rng.integers(N_ROWS, size=3)] = 0
    weighted = replace(truth, weights=weights)

    resampled = scorer.resampled(
        weighted, [outputs], counts.astype(np.float32), np.zeros(N_ROWS, int)
    )

    assert scorer.shown(scorer.score(truth, outputs)) == pytest.approx(reference(None))
    assert scorer.shown(scorer.score(weighted, outputs)) == pytest.approx(reference(weights))
    expected = [reference(weights * column) for column in counts.T]
    assert scorer.shown(resampled[0]) == pytest.approx(
        expected, rel=1e-4, abs=1e-5 * max(np.abs(expected)) + 1e-6
    )


@pytest.mark.parametrize("name", SCORERS)
def test_scikit_learns_name_is_understood_and_has_the_same_sign(name):
    scorer = SCORERS[name]
    assert find_scorer(scorer.sklearn_name) is find_scorer(name.upper()) is scorer
    assert scorer.sklearn_name in metrics.get_scorer_names()
    assert scorer.sklearn_name.startswith("neg_") == (scorer.sign < 0)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SCORERS)
def test_rows_without_any_weight_have_no_score(name):
    truth, outputs, _ = random_case(name, np.random.default_rng(0), 2)
    assert np.isnan(SCORERS[name].score(replace(truth, weights=np.zeros(N_ROWS)), outputs))


def test_an_auc_compares_only_rows_that_one_model_scored():
    truth = Classes("y", np.arange(8) % 2, ("no", "yes"))
    fold_of = np.arange(8) // 4
    outputs = Outputs(truth.values, truth.values + 10.0 * fold_of)

    assert SCORERS["roc_auc"].resampled(truth, [outputs], np.ones((8, 1)), fold_of).item() == 1


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        (blobs(), {"metric": "f1"}, "f1 needs two classes"),
        (blobs(), {"metric": "average_precision"}, "average_precision needs two classes"),
        (blobs(), {"metric": "rmse"}, "rmse is a metric for regression"),
        (waves(), {"metric": "mcc", "task": "regression"}, "one of r2, rmse, mae"),
    ],
)
def test_a_metric_that_does_not_suit_the_target_is_refused(data, settings, message):
    with pytest.raises(KernelSearchError, match=message):
        make_task(*data, **settings)
