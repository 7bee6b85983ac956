"""A search's trials in the form of ``GridSearchCV.cv_results_``."""

from typing import Any

import numpy as np
from scipy.stats import rankdata

from kernelsearch._evaluation.trial import DIAGNOSTICS
from kernelsearch._selection.verdict import Verdict


def cv_results(verdict: Verdict) -> dict[str, Any]:
    """A fold that did not run is NaN, and so is the mean of its trial, which ranks last."""
    trials = verdict.trials
    scores = np.full((len(trials), len(verdict.tuning.folds)), np.nan)
    for row, trial in zip(scores, trials, strict=True):
        row[: len(trial.fold_scores)] = trial.fold_scores
    means = np.array([trial.cv_score for trial in trials])
    params = [dict(trial.config) for trial in trials]
    names = dict.fromkeys(name for values in params for name in values)
    return {
        "params": params,
        **{
            f"param_{name}": np.array([values.get(name) for values in params], dtype=object)
            for name in names
        },
        **{f"split{fold}_test_score": column for fold, column in enumerate(scores.T)},
        "mean_test_score": means,
        "std_test_score": scores.std(axis=1),
        "rank_test_score": rankdata(np.nan_to_num(-means.round(12), nan=np.inf), "min").astype(int),
        "mean_fit_time": np.array([t.seconds / max(len(t.fold_scores), 1) for t in trials]),
        "trial": np.array([trial.number for trial in trials]),
        "state": np.array([trial.state for trial in trials], dtype=object),
        **{key: np.array([t.diagnostics.get(key) for t in trials], float) for key in DIAGNOSTICS},
    }
