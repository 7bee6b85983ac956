"""KernelSearchRegressor"""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin

from kernelsearch._engine.run import Outcome
from kernelsearch._estimators.frozen import FrozenRegressor
from kernelsearch._estimators.search import KernelSearch
from kernelsearch._kernels.lookup import KernelLike
from kernelsearch._model.deployed import interval_around


class KernelSearchRegressor(RegressorMixin, KernelSearch):
    """Search for the best kernel regressor, estimate its score, and fit it on all rows.

    The target is standardised inside each fold, and predictions are in its own units. Parameters
    and attributes are those of :class:`KernelSearchCV`, except for these.

    Parameters
    ----------
    cv : int, splitter or iterable of (train, test), default=5
        A number means shuffled folds, which keep groups together.
    scoring : str or callable, default="r2"
        ``"r2"``, ``"rmse"`` or ``"mae"``; or, more slowly, any other scorer. In the attributes an
        error is negative, as in scikit-learn. In ``summary_`` it is positive.
    preset : {"best", "classic"}, default="best"
    n_trials, scaling, geometry, select : default=None
        None leaves them to the preset.
    learners : list of {"svr", "ridge"}, default=None
        None means both, or on many rows ``"svr"`` alone.

    Attributes
    ----------
    best_params_ : dict
        They include the ``learner``, and for SVR ``epsilon``. That and ``C`` are meant for the
        standardised target, and kernel ridge's ``alpha`` is ``1 / C``.
    best_estimator_ : estimator
        It predicts, gives intervals and scores, but cannot be fitted again.

    Examples
    --------
    >>> from kernelsearch import KernelSearchRegressor, load_dataset
    >>> X, y = load_dataset("concrete")
    >>> search = KernelSearchRegressor(n_trials=10).fit(X[::3], y[::3])
    >>> search.predict_interval(X[:2], 0.9).shape
    (2, 2)
    """

    _task = "regression"

    def __init__(
        self,
        *,
        kernels: Sequence[KernelLike] | None = None,
        n_trials: int | None = None,
        cv: Any = 5,
        scoring: Any = "r2",
        n_jobs: int | None = -1,
        random_state: Any = 0,
        gamma: Any = None,
        C: Any = None,
        degree: Any = None,
        scaling: Sequence[str] | None = None,
        select: str | None = None,
        solver: str = "fast",
        prune: bool = True,
        timeout: float | None = None,
        tracking_uri: str | None = None,
        preset: str = "best",
        geometry: Sequence[str] | None = None,
        learners: Sequence[str] | None = None,
        cell_size: int | None = None,
        baselines: bool = False,
        nested: int | None = None,
        time: Any = None,
        preprocess: Any = None,
        memory: int | str | None = None,
        study: str | os.PathLike[str] | None = None,
        experiment: str | None = None,
        verbose: int = 0,
    ) -> None:
        self.kernels = kernels
        self.n_trials = n_trials
        self.cv = cv
        self.scoring = scoring
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.gamma = gamma
        self.C = C
        self.degree = degree
        self.scaling = scaling
        self.select = select
        self.solver = solver
        self.prune = prune
        self.timeout = timeout
        self.tracking_uri = tracking_uri
        self.preset = preset
        self.geometry = geometry
        self.learners = learners
        self.cell_size = cell_size
        self.baselines = baselines
        self.nested = nested
        self.time = time
        self.preprocess = preprocess
        self.memory = memory
        self.study = study
        self.experiment = experiment
        self.verbose = verbose

    # RegressorMixin's would always give R².
    score = KernelSearch.score

    def predict_interval(self, X: Any, level: float = 0.9) -> NDArray[np.float64]:
        """Return the low and high ends of conformal intervals, of shape (n_samples, 2)."""
        return interval_around(self.predict(X), self._model, level)

    def _best_estimator(self, outcome: Outcome) -> Any:
        return FrozenRegressor(self._model)
