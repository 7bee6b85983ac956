"""On the named sets, a configuration scores what it scored in version 1.0."""

import pytest

from tests.support import config, plan_of_file, run_trials

# The fold scores are those that version 1.0 gave.
MEASURED = [
    ("heart", {}, config("linear", None, 0.1), [0.8333, 0.8333, 0.7963, 0.8704, 0.8333]),
    (
        "heart",
        {"metric": "roc_auc"},
        config("cauchy", 0.2, 3, scaling="minmax"),
        [0.9333, 0.9278, 0.8056, 0.925, 0.9333],
    ),
    (
        "heart",
        {"metric": "mcc"},
        config("polynomial", 0.02, 1, degree=3, scaling="symmetric"),
        [0.7031, 0.7, 0.5096, 0.775, 0.7391],
    ),
    (
        "zoo",
        {"metric": "f1_macro"},
        config("rbpf", 0.1, 10, degree=2, scaling="minmax"),
        [0.7381, 1.0, 1.0, 0.8413, 0.8286],
    ),
    ("cmc", {}, config("cauchy_laplace", 0.05, 2), [0.4746, 0.5186, 0.4949, 0.5102, 0.5204]),
    (
        "cmc",
        {"metric": "balanced_accuracy", "class_weight": "balanced"},
        config("gaussian", 0.05, 5),
        [0.536, 0.5429, 0.5474, 0.5271, 0.5384],
    ),
    (
        "segment",
        {},
        config("laplacian", 0.3, 50, scaling="minmax"),
        [0.961, 0.9805, 0.9762, 0.9913, 0.9848],
    ),
]


@pytest.mark.parametrize(
    ("dataset", "settings", "chosen", "scores"), MEASURED, ids=[row[2].family for row in MEASURED]
)
def test_fold_scores_are_those_of_the_first_release(dataset, settings, chosen, scores):
    [trial] = run_trials(plan_of_file(dataset, configs=[dict(chosen)], **settings))

    # On another processor, a row that lies within the solver's tolerance may change sides.
    assert trial.fold_scores == pytest.approx(scores, abs=0.005)
    assert trial.cv_score == pytest.approx(sum(scores) / 5, abs=0.0015)
