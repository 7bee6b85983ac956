import pickle

import pytest
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.inspection import permutation_importance
from sklearn.metrics import get_scorer

from kernelsearch import KernelSearchCV, KernelSearchRegressor
from tests.support import blobs, waves


@pytest.mark.parametrize(
    ("search", "table", "is_its_kind", "metric"),
    [
        (KernelSearchCV(n_trials=4, select="ensemble"), blobs(60, 2), is_classifier, "roc_auc"),
        (KernelSearchRegressor(n_trials=4), waves(60), is_regressor, "neg_mean_absolute_error"),
    ],
)
def test_an_ensemble_works_with_scikit_learns_tools_but_refuses_a_fit(
    search, table, is_its_kind, metric
):
    best, scorer = (
        pickle.loads(pickle.dumps(search.fit(*table).best_estimator_)),
        get_scorer(metric),
    )

    assert is_its_kind(best)
    assert best.score(*table) == pytest.approx(search.score(*table))
    assert scorer(best, *table) == pytest.approx(scorer(search, *table))
    assert permutation_importance(best, *table, random_state=0).importances_mean[:2].sum() > 0
    assert "kernelsearch model" in best._repr_html_()
    with pytest.raises(ValueError, match="Fit the search itself"):
        clone(best).fit(*table)
