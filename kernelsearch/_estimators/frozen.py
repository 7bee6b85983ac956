"""A search's ``best_estimator_``, where that is no single SVC."""

from typing import Any, NoReturn, Self

from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from kernelsearch._errors import KernelSearchError
from kernelsearch._model.deployed import DeployedClassifier, DeployedRegressor


class _Frozen(BaseEstimator):
    """What scikit-learn's scorers and inspection tools ask of a fitted estimator."""

    def fit(self, X: Any, y: Any) -> NoReturn:
        """Refuse, since doing nothing would let cross-validation score it on its training rows."""
        raise KernelSearchError(
            "This model was chosen and weighted by a search, and cannot be fitted alone. "
            "Fit the search itself."
        )

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {}

    def __sklearn_clone__(self) -> Self:
        return self


class FrozenClassifier(DeployedClassifier, ClassifierMixin, _Frozen):
    pass


class FrozenRegressor(DeployedRegressor, RegressorMixin, _Frozen):
    pass
