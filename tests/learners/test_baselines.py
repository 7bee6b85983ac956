import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn import ensemble, linear_model
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from tests.support import blobs, search, waves

ONE_TRIAL = {"baselines": True, "trials": 1, "folds": 2, "preset": "classic"}
CLASSIFIERS = {
    "linear": linear_model.LogisticRegression(),
    "forest": ensemble.RandomForestClassifier(random_state=3),
    "boosting": ensemble.HistGradientBoostingClassifier(random_state=3),
}
REGRESSORS = {
    "linear": linear_model.Ridge(),
    "forest": ensemble.RandomForestRegressor(random_state=3),
    "boosting": ensemble.HistGradientBoostingRegressor(random_state=3),
}


@pytest.mark.parametrize(
    ("data", "task", "metric", "references"),
    [
        (blobs(120, 3), "classification", "accuracy", CLASSIFIERS),
        (blobs(120, 2), "classification", "roc_auc", CLASSIFIERS),
        (waves(120), "regression", "neg_mean_absolute_error", REGRESSORS),
    ],
    ids=["accuracy", "roc_auc", "mae"],
)
def test_baselines_are_scikit_learns_defaults_on_the_same_folds(data, task, metric, references):
    verdict = search(*data, task=task, metric=metric, seed=3, **ONE_TRIAL)

    assert [baseline.name for baseline in verdict.baselines] == list(references)
    assert len(verdict.trials) == 1
    for baseline in verdict.baselines:
        pipeline = make_pipeline(StandardScaler(), references[baseline.name])
        with threadpool_limits(1):
            expected = cross_val_score(pipeline, *data, cv=verdict.task.folds, scoring=metric)
        assert baseline.score == pytest.approx(expected.mean(), abs=1e-4)


def test_boosting_is_left_out_on_sparse_rows():
    X, y = blobs(60, 2)
    verdict = search(csr_array(np.maximum(X, 0)), y, **ONE_TRIAL)
    assert [baseline.name for baseline in verdict.baselines] == ["linear", "forest"]
