"""KernelSearchCV"""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.metrics import average_precision_score, f1_score, make_scorer
from sklearn.pipeline import Pipeline

from kernelsearch._data.target import Classes
from kernelsearch._engine.inputs import Inputs
from kernelsearch._engine.run import Outcome
from kernelsearch._estimators.frozen import FrozenClassifier
from kernelsearch._estimators.preprocess import Preprocess
from kernelsearch._estimators.search import KernelSearch
from kernelsearch._estimators.svc import KernelSVC
from kernelsearch._kernels.builtin import FAMILIES
from kernelsearch._kernels.lookup import KernelLike
from kernelsearch._learners.classifiers import SolvedClassifier
from kernelsearch._record.settings import SearchSettings
from kernelsearch._scorers.lookup import SCORERS
from kernelsearch._transforms.scaling import DEFAULT_SCALINGS


class KernelSearchCV(ClassifierMixin, KernelSearch):
    """Search for the best kernel classifier, estimate its score, and fit it on all rows.

    It takes raw arrays or frames, with gaps and categories, and sparse rows. It writes nothing to
    disk unless ``study`` or ``tracking_uri`` is given.

    Parameters
    ----------
    kernels : list of str, KernelFamily or callable, default=None
        The families to search. None means the seven usual ones. With ``"precomputed"``, ``X`` is
        a square kernel matrix.
    n_trials : int, default=100
    cv : int, splitter or iterable of (train, test), default=5
        A number means shuffled stratified folds, which keep groups together.
    scoring : str or callable, default="accuracy"
        ``"accuracy"``, ``"balanced_accuracy"``, ``"f1_macro"``, ``"mcc"``, ``"roc_auc"``,
        ``"average_precision"``, ``"f1"`` or ``"log_loss"``; or, more slowly, any other scorer.
    n_jobs : int or None, default=-1
        Threads, counted as in scikit-learn. The result does not depend on them.
    random_state : int, RandomState or None, default=0
    gamma, C, degree : value or (low, high), default=None
        Absolute values. None means a range that suits the data.
    scaling : list of str, default=("standard", "minmax")
        From ``"standard"``, ``"minmax"``, ``"symmetric"``, ``"none"`` and ``"rank"``.
    class_weight : "balanced", dict or None, default=None
    select : {"best", "smoothest", "ensemble"}, default="best"
        ``"smoothest"`` takes the least bend within one standard error of the best score, and
        ``"ensemble"`` a weighted average of a few trials.
    solver : {"fast", "sklearn"}, default="fast"
    prune : bool, default=True
        Whether hopeless trials are stopped after their first folds.
    timeout : float, default=None
        Seconds after which the search ends with the trials that it has. The refit comes on top.
    tracking_uri : str, default=None
        An MLflow store to log the search to, such as ``"sqlite:///mlflow.db"``.
    preset : {"classic", "best"}, default="classic"
        ``"best"`` sets ``scaling``, ``geometry``, ``learners``, ``select`` and ``cell_size`` to all
        that measurably helps, wherever they are at their defaults.
    geometry : list of {"plain", "weighted", "whitened"}, default=None
        What is learnt about the features after their scaling. None means nothing.
    learners : list of {"svc", "svc_l2"}, default=None
        None means ``"svc"``.
    cell_size : int, default=None
        Fit a machine in each region of about this many rows.
    positive : label, default=None
        The class that a threshold or a two-class metric means. None means the rarer one, or for
        ``"f1"`` and ``"average_precision"`` the label 1 if there is one, as in scikit-learn.
    threshold : float or str, default=None
        Where a two-class model says yes: a probability, ``"recall=0.9"``, ``"precision=0.8"`` or
        ``"best"``.
    baselines : bool, default=False
        Whether to score an untuned linear model, forest and boosting on the same folds.
    nested : int, default=None
        Repeat the whole search inside this many outer folds, for the estimate.
    time : str or array, default=None
        A column of ``X``, or a value for each row. Each fold then trains on the past, and is scored
        on what follows.
    preprocess : transformer, default=None
        Fitted on ``X`` as it is, inside each training fold and before the scaling.
    memory : int or str, default=None
        Such as ``"2GB"``. None means a quarter of the machine's, up to 8 GB.
    study : str or path-like, default=None
        A folder in which the search is stored, and from which it resumes. The data set, and in
        MLflow the model, take the folder's name.
    experiment : str, default=None
        The MLflow experiment. None means ``MLFLOW_EXPERIMENT_NAME``, or the data set's name.
    verbose : int, default=0
        Whether to show progress.

    Attributes
    ----------
    estimate_ : dict
        What to expect on new data: ``score``, ``low``, ``high`` and ``method``. Report this.
    best_score_ : float
        The model's mean score on the folds that chose it. It is optimistic.
    best_params_ : dict
        ``kernel``, ``gamma``, ``degree``, ``C`` and ``scaling``, None where the family has none;
        and ``geometry`` and ``learner`` where they apply. Of an ensemble, its heaviest member's.
    best_estimator_ : estimator
        For one SVC, the steps ``preprocess`` and ``svc``, a ``KernelSVC``, fitted on all rows.
        Any other model predicts and scores, but cannot be fitted again.
    best_index_ : int
        That trial's row in ``cv_results_``.
    cv_results_ : dict of arrays
        As in ``GridSearchCV``, with the ``trial`` number, its ``state`` and its diagnostics.
    summary_ : dict
        What ``kernelsearch optimize --json`` prints.
    feature_importances_ : ndarray of shape (n_features,)
        The score that is lost when each column is shuffled. Unless the search is stored, it is
        measured when this or ``summary_`` is first read.
    study_ : optuna.Study
        The trials, for Optuna's plots.
    classes_, n_features_in_, feature_names_in_, n_splits_
        As in ``GridSearchCV``.

    Examples
    --------
    >>> from kernelsearch import KernelSearchCV, load_dataset
    >>> search = KernelSearchCV(n_trials=30).fit(*load_dataset("heart"))
    >>> 0.75 < search.estimate_["score"] < 0.9
    True
    """

    _task = "classification"

    def __init__(
        self,
        *,
        kernels: Sequence[KernelLike] | None = None,
        n_trials: int = 100,
        cv: Any = 5,
        scoring: Any = "accuracy",
        n_jobs: int | None = -1,
        random_state: Any = 0,
        gamma: Any = None,
        C: Any = None,
        degree: Any = None,
        scaling: Sequence[str] = DEFAULT_SCALINGS,
        class_weight: str | dict[Any, float] | None = None,
        select: str = "best",
        solver: str = "fast",
        prune: bool = True,
        timeout: float | None = None,
        tracking_uri: str | None = None,
        preset: str = "classic",
        geometry: Sequence[str] | None = None,
        learners: Sequence[str] | None = None,
        cell_size: int | None = None,
        positive: Any = None,
        threshold: float | str | None = None,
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
        self.class_weight = class_weight
        self.select = select
        self.solver = solver
        self.prune = prune
        self.timeout = timeout
        self.tracking_uri = tracking_uri
        self.preset = preset
        self.geometry = geometry
        self.learners = learners
        self.cell_size = cell_size
        self.positive = positive
        self.threshold = threshold
        self.baselines = baselines
        self.nested = nested
        self.time = time
        self.preprocess = preprocess
        self.memory = memory
        self.study = study
        self.experiment = experiment
        self.verbose = verbose

    # ClassifierMixin's would always give the accuracy.
    score = KernelSearch.score

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return probabilities calibrated on out-of-fold scores, in the order of ``classes_``.

        One SVC predicts by its vote, so near a boundary the likeliest class may be another.
        """
        rows = self._encode(X)
        return self._model.outputs(rows).probabilities()

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Return shape (n_samples,) for two classes, else (n_samples, n_classes), as ``SVC``."""
        rows = self._encode(X)
        return self._model.decision_values(rows)

    def _settled(self, settings: SearchSettings, inputs: Inputs) -> SearchSettings:
        scorer, labels = SCORERS.get(settings.metric), np.asarray(inputs.labels).tolist()
        is_about_one_class = scorer and scorer.is_two_class and len(labels) == 2
        if is_about_one_class and settings.positive is None and 1 in labels:
            assert isinstance(inputs.dataset.target, Classes)
            positive = inputs.dataset.target.classes[labels.index(1)]
            settings = settings.model_copy(update={"positive": positive})
        return super()._settled(settings, inputs)

    def _sklearn_scorer(self) -> Any:
        pos_label = self.classes_[self._model.positive]
        if self._model.metric == "f1":
            return make_scorer(f1_score, pos_label=pos_label)
        if self._model.metric == "average_precision":
            method = "decision_function"
            return make_scorer(average_precision_score, response_method=method, pos_label=pos_label)
        return super()._sklearn_scorer()

    def _adopt(self, outcome: Outcome) -> None:
        assert outcome.plan.labels is not None
        self.classes_ = outcome.plan.labels
        super()._adopt(outcome)

    def _best_estimator(self, outcome: Outcome) -> Any:
        config, trained = self.best_params_, outcome.lone_fit
        solved = trained and trained.fitted
        is_one_svc = self._model.sole_machine and "learner" not in config
        if not (is_one_svc and isinstance(solved, SolvedClassifier) and solved.has_shape):
            return FrozenClassifier(self._model)
        assert trained is not None
        family = solved.fit.kernel.family
        svc = KernelSVC(
            kernel=family.name if family in FAMILIES else family,
            C=config["C"],
            class_weight=self.class_weight,
            solver=self.solver,
            **{name: config[name] for name in family.parameters},
        )
        svc._adopt(solved.training_set, solved.fit, self.classes_)
        geometry = config.get("geometry", "plain")
        preprocess = Preprocess(self._model.schema, config["scaling"], geometry, self.preprocess)
        preprocess._adopt(trained.features.steps, solved.training_set.X.shape[1], like=self)
        return Pipeline([("preprocess", preprocess), ("svc", svc)])
