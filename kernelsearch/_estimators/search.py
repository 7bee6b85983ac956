"""KernelSearchCV"""

import math
import os
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import check_cv
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from kernelsearch._data.dataset import Dataset
from kernelsearch._data.loading import dataset_from_arrays
from kernelsearch._data.preprocessing import DEFAULT_SCALINGS
from kernelsearch._errors import KernelSearchError
from kernelsearch._estimators.preprocess import Preprocess
from kernelsearch._estimators.results import cv_results
from kernelsearch._estimators.svc import KernelSVC
from kernelsearch._estimators.tracking import log_search
from kernelsearch._evaluation.folds import Fold, make_folds
from kernelsearch._evaluation.metrics import find_metric
from kernelsearch._evaluation.trial import Config
from kernelsearch._kernels.builtin import FAMILIES
from kernelsearch._kernels.family import KernelFamily
from kernelsearch._kernels.lookup import find_families
from kernelsearch._model.file import write_model
from kernelsearch._model.model import Classifier, ModelParts
from kernelsearch._model.refit import calibration_of, start_calibration
from kernelsearch._record.folder import task_of
from kernelsearch._record.settings import SearchSettings
from kernelsearch._search.loop import run_trials
from kernelsearch._search.space import Space
from kernelsearch._search.tpe import Tpe
from kernelsearch._search.workers import Threads
from kernelsearch._selection.verdict import judge, warn_of_failures

_SHARED_WITH_SETTINGS = ("gamma", "C", "degree", "scaling", "class_weight", "select", "solver")


class KernelSearchCV(ClassifierMixin, BaseEstimator):
    """Search kernel family, gamma, degree, C and scaling, and refit the choice on all rows.

    It takes raw arrays or frames, with gaps and categories, and writes nothing to disk unless
    ``tracking_uri`` is given.

    Parameters
    ----------
    kernels : list of str or KernelFamily, default=None
        The families to search. None means the seven built-in ones.
    n_trials : int, default=100
    cv : int, splitter or iterable of (train, test), default=5
        A number means shuffled stratified folds, which keep groups together.
    scoring : {"accuracy", "balanced_accuracy", "f1_macro", "mcc", "roc_auc"}, default="accuracy"
    n_jobs : int or None, default=-1
        Threads, counted as in scikit-learn. The result does not depend on them.
    random_state : int, RandomState or None, default=0
    gamma, C, degree : value or (low, high), default=None
        Absolute values. None means a range that suits the data.
    scaling : list of {"standard", "minmax", "symmetric", "none"}, default=("standard", "minmax")
    class_weight : "balanced" or None, default=None
    select : {"best", "smoothest"}, default="best"
        ``"smoothest"`` takes the least bend within one standard error of the best score.
    solver : {"fast", "sklearn"}, default="fast"
    prune : bool, default=True
        Whether hopeless trials are stopped after their first folds.
    timeout : float, default=None
        Seconds after which the search ends with the trials that it has. The refit comes on top.
    tracking_uri : str, default=None
        An MLflow store to log the search to, such as ``"sqlite:///mlflow.db"``.

    Attributes
    ----------
    estimate_ : dict
        What to expect on new data: ``score``, ``low``, ``high`` and ``method``. Report this.
    best_score_ : float
        The chosen trial's mean score on the folds. It is optimistic.
    best_params_ : dict
        ``kernel``, ``gamma``, ``degree``, ``C`` and ``scaling``; None where the family has none.
    best_estimator_ : Pipeline
        The steps ``preprocess`` and ``svc``, a ``KernelSVC``, fitted on all rows.
    best_index_ : int
        The chosen trial's row in ``cv_results_``.
    cv_results_ : dict of arrays
        As in ``GridSearchCV``, with the ``trial`` number, its ``state`` and its diagnostics.
    study_ : optuna.Study
    classes_, n_features_in_, feature_names_in_, n_splits_
        As in ``GridSearchCV``.

    Examples
    --------
    >>> from kernelsearch import KernelSearchCV, load_dataset
    >>> search = KernelSearchCV(n_trials=30).fit(*load_dataset("heart"))
    >>> search.estimate_["score"] <= search.best_score_
    True
    """

    def __init__(
        self,
        *,
        kernels: Sequence[str | KernelFamily] | None = None,
        n_trials: int = 100,
        cv: Any = 5,
        scoring: str = "accuracy",
        n_jobs: int | None = -1,
        random_state: Any = 0,
        gamma: Any = None,
        C: Any = None,
        degree: Any = None,
        scaling: Sequence[str] = DEFAULT_SCALINGS,
        class_weight: str | None = None,
        select: str = "best",
        solver: str = "fast",
        prune: bool = True,
        timeout: float | None = None,
        tracking_uri: str | None = None,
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
        self.class_weight = class_weight
        self.select = select
        self.solver = solver
        self.prune = prune
        self.timeout = timeout
        self.tracking_uri = tracking_uri

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Search on ``X`` and its labels ``y``. Rows that share a group stay in one fold."""
        settings = self._settings()
        is_one = isinstance(self.kernels, str | KernelFamily)
        families = find_families([self.kernels] if is_one else self.kernels)  # type: ignore[list-item]
        space = Space(families, settings.scaling, settings.gamma, settings.C, settings.degree)
        validate_data(self, X, y, skip_check_array=True)
        if np.asarray(y).ndim != 1:
            y = column_or_1d(y, warn=True)
        dataset, labels = dataset_from_arrays(X, y, groups)
        task = task_of(dataset, self._folds(dataset, settings, X, y, groups), settings)
        space.check_families(task)

        deadline = time.monotonic() + (settings.timeout or math.inf)
        strategy = Tpe(task, space, prune=settings.prune)
        with closing(Threads(task, jobs=settings.jobs)) as threads:
            trials = run_trials(
                task,
                strategy,
                threads,
                n_trials=settings.trials,
                should_stop=lambda: time.monotonic() > deadline,
            )
            finished = list(trials)
        strategy.wind_up(finished)
        verdict = judge(task, finished, settings.select)
        warn_of_failures(verdict.trials)
        space.warn_if_on_edge(verdict.best)

        config = verdict.chosen.config
        with closing(Threads(task, jobs=settings.jobs)) as threads:
            evidence = start_calibration(
                threads.evaluator, threads.pool, space.kernel(config), config
            )
            self.best_estimator_ = self._pipeline(dataset, space, config, settings)
            self.best_estimator_.fit(X, labels[dataset.target.values])
            calibration = calibration_of(evidence, len(labels))
        preprocess, svc = self.best_estimator_.named_steps.values()
        classifier = Classifier(preprocess.preprocessor_, svc._machine)
        self._parts = ModelParts(
            dataset.schema, dataset.target.name, labels, config, classifier, calibration
        )
        self.classes_ = labels
        self.estimate_ = asdict(verdict.estimate)
        self.best_score_ = verdict.chosen.cv_score
        self.best_params_ = asdict(config)
        self.best_index_ = verdict.trials.index(verdict.chosen)
        self.cv_results_ = cv_results(verdict)
        self.study_ = strategy.study
        self.n_splits_ = len(task.folds)
        if self.tracking_uri is not None:
            log_search(self.tracking_uri, settings, space, verdict, self._parts)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's label: the class that wins most pairs, the first of them in a tie."""
        rows = self._encode(X)
        return self.classes_[self._parts.classifier.predict(rows)]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return probabilities calibrated on out-of-fold decisions, in the order of ``classes_``.

        ``predict`` does not consult them, so near a boundary the likeliest class may be another.
        """
        rows = self._encode(X)
        return self._parts.probabilities(rows)

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Return shape (n_samples,) for two classes, else (n_samples, n_classes), as ``SVC``."""
        rows = self._encode(X)
        return self._parts.classifier.class_scores(rows)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the ``scoring`` metric on ``X`` and ``y``."""
        from sklearn.metrics import get_scorer

        scorer = get_scorer(find_metric(self.scoring or "accuracy").sklearn_name)
        return float(scorer(self, X, y, sample_weight=sample_weight))

    def save_model(self, path: str | os.PathLike[str]) -> None:
        """Write the model file that ``load_model`` and ``kernelsearch predict`` read."""
        check_is_fitted(self, "best_estimator_")
        write_model(Path(path), self._parts)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _encode(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self, "best_estimator_")
        if isinstance(X, np.ndarray) and X.ndim == 2 and not hasattr(self, "feature_names_in_"):
            validate_data(self, X, skip_check_array=True, reset=False)
        return self._parts.schema.encode(X)

    def _settings(self) -> SearchSettings:
        """Check the parameters as those of a study are checked."""
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        if callable(self.scoring):
            raise KernelSearchError("scoring takes a metric's name, such as 'f1_macro'.")
        values = {
            name: getattr(self, name) for name in (*_SHARED_WITH_SETTINGS, "prune", "timeout")
        }
        values |= {"dataset": "data", "trials": self.n_trials, "seed": seed}
        values |= {"metric": self.scoring or "accuracy", "jobs": effective_n_jobs(self.n_jobs)}
        return SearchSettings.parse(
            values | ({"folds": self.cv} if isinstance(self.cv, Integral) else {})
        )

    def _folds(
        self, dataset: Dataset, settings: SearchSettings, X: Any, y: Any, groups: Any
    ) -> list[Fold]:
        if self.cv is None or isinstance(self.cv, Integral):
            return make_folds(dataset, settings.folds, 1, settings.seed)
        rows = np.arange(len(dataset.target.values))
        splits = check_cv(self.cv).split(X, y, groups)
        return [Fold(rows[train], rows[validation]) for train, validation in splits]

    def _pipeline(
        self, dataset: Dataset, space: Space, config: Config, settings: SearchSettings
    ) -> Pipeline:
        family = space.family(config.kernel)
        svc = KernelSVC(
            kernel=family.name if family in FAMILIES else family,
            C=config.C,
            class_weight=settings.class_weight,
            solver=settings.solver,
            **{name: getattr(config, name) for name in family.parameters},
        )
        return Pipeline([("preprocess", Preprocess(dataset.schema, config.scaling)), ("svc", svc)])
