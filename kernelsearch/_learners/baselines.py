"""Untuned scikit-learn models that a search is compared with. They are never the model.

Their cost is bounded by size and not by the clock, so that their scores can be repeated.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from kernelsearch._data.target import Classes, Outputs
from kernelsearch._learners.config import Axis, Config
from kernelsearch._learners.contract import Fitted, Learner
from kernelsearch._learners.machines import Constant
from kernelsearch._svm.problem import Limits
from kernelsearch._transforms.contract import Rows
from kernelsearch._transforms.relevance import some_of

BASELINE_TITLES = {
    "linear": "a regularised linear model",
    "forest": "a random forest",
    "boosting": "gradient boosting",
}
MOST_BASELINE_ROWS = {"linear": 200_000, "forest": 20_000, "boosting": 300_000}
# Boosting builds a tree for each class in each round, and each tree looks at every feature.
_MOST_CLASSES_TIMES_FEATURES = 2500
_MOST_FEATURES_PER_SPLIT = 20


@dataclass(frozen=True)
class Baseline(Learner):
    """``name`` is a key of ``BASELINE_TITLES``."""

    seed: int = 0

    gives_probabilities = True

    @property
    def axes(self) -> tuple[Axis, ...]:
        return ()

    def suits(self, sample: Rows) -> bool:
        """Tell whether it can be fitted on such rows, in a small share of the search's time."""
        if self.name != "boosting":
            return True
        n_responses = sample.target.responses().shape[1]
        n_trees = 1 if n_responses == 2 else n_responses
        is_dense = isinstance(sample.X, np.ndarray)
        return is_dense and n_trees * sample.X.shape[1] <= _MOST_CLASSES_TIMES_FEATURES

    def fit(self, train: Rows, config: Config, limits: Limits) -> Fitted:
        rows = some_of(np.arange(len(train.target)), MOST_BASELINE_ROWS[self.name])
        target = train.target.take(rows)
        n_classes = len(target.classes) if isinstance(target, Classes) else None
        if n_classes and np.ptp(target.values) == 0:
            return Fitted(Constant(int(target.values[0]), n_classes), train)
        estimator = self._regressor(train.X.shape[1]) if n_classes is None else self._classifier()
        if self.name == "boosting" and n_classes and min(np.bincount(target.values)) < 2:
            estimator.set_params(early_stopping=False)  # It could not split a class of one row.
        # The search's own threads already fill the cores.
        with threadpool_limits(1, user_api="openmp"):
            estimator.fit(train.X[rows], target.values, sample_weight=target.costs())
        return Fitted(_Estimator(estimator, n_classes), train)

    def _classifier(self) -> Any:
        from sklearn import ensemble, linear_model

        return {
            "linear": linear_model.LogisticRegression(max_iter=1000),
            "forest": ensemble.RandomForestClassifier(random_state=self.seed),
            "boosting": ensemble.HistGradientBoostingClassifier(random_state=self.seed),
        }[self.name]

    def _regressor(self, n_features: int) -> Any:
        from sklearn import ensemble, linear_model

        # With every feature at every split, the default, wide tables would take minutes.
        per_split = min(n_features, _MOST_FEATURES_PER_SPLIT)
        return {
            "linear": linear_model.Ridge(),
            "forest": ensemble.RandomForestRegressor(
                max_features=per_split, random_state=self.seed
            ),
            "boosting": ensemble.HistGradientBoostingRegressor(random_state=self.seed),
        }[self.name]


@dataclass(frozen=True, eq=False)
class _Estimator:
    estimator: Any
    n_classes: int | None

    def outputs(self, X: Any) -> Outputs:
        with threadpool_limits(1, user_api="openmp"):
            if self.n_classes is None:
                return Outputs(self.estimator.predict(X))
            probabilities = np.zeros((X.shape[0], self.n_classes))
            probabilities[:, self.estimator.classes_] = self.estimator.predict_proba(X)
        return Outputs.from_probabilities(probabilities)
