"""What both searches share: translating their parameters for the engine, and its outcome back."""

import copy
import inspect
import os
from dataclasses import asdict, replace
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pyarrow as pa
from joblib import effective_n_jobs
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.model_selection import check_cv
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from kernelsearch._data.loading import dataset_from_arrays
from kernelsearch._data.table import is_frame, unique_names
from kernelsearch._engine.inputs import Inputs, minds_rare_classes
from kernelsearch._engine.plan import plan_study
from kernelsearch._engine.progress import Progress
from kernelsearch._engine.run import Outcome, run_study
from kernelsearch._errors import KernelSearchError, collecting_warnings, unknown_name
from kernelsearch._estimators.results import cv_results
from kernelsearch._evaluation.folds import Fold
from kernelsearch._files import user_path
from kernelsearch._kernels.builtin import FAMILIES, SPECIAL_FAMILIES
from kernelsearch._kernels.family import KernelFamily
from kernelsearch._kernels.lookup import find_families
from kernelsearch._model.model import Model
from kernelsearch._record.model_file import write_model
from kernelsearch._record.opening import Opener, in_folder, in_memory, in_temporary_folder
from kernelsearch._record.settings import SearchSettings
from kernelsearch._record.summary import summarise
from kernelsearch._scorers.lookup import OWN_PREFIX, SCORERS, is_built_in
from kernelsearch._search.study import as_optuna_study

# The parameters that are settings of the same name.
_SETTINGS = (
    *("preset", "learners", "gamma", "C", "degree", "scaling", "geometry", "cell_size"),
    *("class_weight", "positive", "select", "threshold", "nested", "solver", "prune", "timeout"),
    *("memory", "tracking_uri", "experiment"),
)
# These take fits of their own, which wait until one of them is read.
_MEASURED_LATE = ("summary_", "feature_importances_")


class KernelSearch(BaseEstimator):
    """A subclass names its ``_task``, lists its parameters and builds ``best_estimator_``."""

    _task: ClassVar[str]
    # As in GridSearchCV, groups reach the folds without a call of set_fit_request.
    __metadata_request__fit: ClassVar = {"groups": True}

    kernels: Any
    n_trials: int | None
    cv: Any
    scoring: Any
    n_jobs: int | None
    random_state: Any
    baselines: bool
    time: Any
    preprocess: Any
    study: str | os.PathLike[str] | None
    verbose: int
    tracking_uri: str | None

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Search on ``X`` and its target ``y``, and fit the choice on all rows.

        Rows that share one of the ``groups`` stay in one fold. ``sample_weight`` says how much
        each row counts, both in training and in every score.
        """
        families = self._families()
        settings = self._settings(families)
        if self.preprocess is not None and not hasattr(self.preprocess, "fit_transform"):
            raise KernelSearchError(
                f"preprocess takes a scikit-learn transformer, not {self.preprocess!r}."
            )
        validate_data(self, X, y, skip_check_array=True)
        if np.asarray(y).ndim != 1:
            y = column_or_1d(y, warn=True)
        with collecting_warnings() as warnings:
            dataset, labels = dataset_from_arrays(
                X,
                y,
                groups,
                name="data" if self.study is None else Path(self.study).name,
                task=self._task,
                weights=sample_weight,
                time=self.time,
                raw=self.preprocess is not None,
                is_balanced=minds_rare_classes(settings),
            )
        inputs = Inputs(
            dataset,
            labels,
            warnings=tuple(warnings),
            families=families,
            folds=self._own_folds(X, y, groups, len(dataset)),
            scoring=self._own_scorer(),
            X=X,
            preprocess=self.preprocess,
        )
        plan = plan_study(self._settled(settings, inputs), inputs)
        self._adopt(run_study(plan, self._opener(), Progress() if self.verbose else None))
        self._was_frame = is_frame(X)
        by_position = [f"x{j}" for j in range(getattr(self, "n_features_in_", 1))]
        self._column_names = _names_of(X) if self._was_frame else by_position
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's label, or its value."""
        rows = self._encode(X)
        return self._model.answers(self._model.outputs(rows))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the ``scoring`` metric on ``X`` and ``y``, with scikit-learn's sign."""
        check_is_fitted(self)
        scorer = self._own_scorer() or self._sklearn_scorer()
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        return float(scorer(self, X, y, **weights))

    @property
    def summary_(self) -> dict[str, Any]:
        """What ``kernelsearch optimize --json`` prints."""
        outcome = self._with_importance()
        return copy.deepcopy(summarise(outcome.name, outcome.verdict))

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """The score that is lost when each column is shuffled, or 0 if that was not measured."""
        importance = self._with_importance().verdict.importance
        return np.array([importance.get(name, 0.0) for name in self._column_names])

    def save_model(self, path: str | os.PathLike[str]) -> None:
        """Write the model file that ``load_model`` and ``kernelsearch predict`` read."""
        check_is_fitted(self)
        write_model(Path(path), self._model)

    def save_report(self, path: str | os.PathLike[str]) -> None:
        """Write the report, as one HTML page that needs no other file."""
        self._with_importance().write_report(Path(path))

    def __dir__(self) -> list[str]:
        # scikit-learn's diagram reads every attribute that is listed, and so does its own __dir__.
        return [name for name in object.__dir__(self) if name not in _MEASURED_LATE]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "best_estimator_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        kernels = self.kernels if isinstance(self.kernels, list | tuple) else [self.kernels]
        is_pairwise = any(getattr(kernel, "base", kernel) == "precomputed" for kernel in kernels)
        tags.input_tags.pairwise = is_pairwise
        tags.input_tags.allow_nan = tags.input_tags.string = not is_pairwise
        tags.input_tags.sparse = not is_pairwise
        return tags

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        """In a notebook, a fitted search shows its verdict above scikit-learn's diagram."""
        bundle = super()._repr_mimebundle_(**kwargs)
        if self.__sklearn_is_fitted__():
            from kernelsearch._report.notebook import verdict_as_html

            diagram = bundle.get("text/html", "")
            bundle["text/html"] = verdict_as_html(self._outcome.verdict) + diagram
        return bundle

    @property
    def _repr_html_(self) -> Any:
        return lambda: self._repr_mimebundle_().get("text/html")

    def _families(self) -> dict[str, KernelFamily]:
        """Return the families by their reference. One that is passed as an object has no module."""
        is_one = isinstance(self.kernels, str | KernelFamily) or callable(self.kernels)
        families = find_families([self.kernels] if is_one else self.kernels)
        built_in = (*FAMILIES, *SPECIAL_FAMILIES)
        return {f.name if f in built_in else f":{f.name}": f for f in families}

    def _settings(self, families: dict[str, KernelFamily]) -> SearchSettings:
        """Check the parameters as those of a study are checked. A preset fills in the defaults."""
        defaults = inspect.signature(type(self).__init__).parameters
        changed = {
            name: value
            for name, value in self.get_params(deep=False).items()
            if name not in defaults or not _is_default(value, defaults[name].default)
        }
        values = {name: value for name, value in changed.items() if name in _SETTINGS}
        if "n_trials" in changed:
            values["trials"] = self.n_trials
        if isinstance(self.cv, Integral):
            values["folds"] = self.cv
        if self.scoring is not None:
            values["metric"] = self.scoring if is_built_in(self.scoring) else self._own_metric()
        if "positive" in values:
            values["positive"] = str(values["positive"])
        seed = self.random_state
        values |= {
            "dataset": "data",
            "task": self._task,
            "kernels": list(families),
            "time": self.time if isinstance(self.time, str) else None,
            "seed": seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31),
            "jobs": effective_n_jobs(self.n_jobs),
            "baselines": self.baselines,
            "tracking": self.tracking_uri is not None,
        }
        return SearchSettings.parse(values)

    def _settled(self, settings: SearchSettings, inputs: Inputs) -> SearchSettings:
        """Return the settings with whatever only the data can settle."""
        if inputs.folds is None or settings.cell_size:
            return settings
        return settings.model_copy(update={"folds": max(len(inputs.folds), 2)})

    def _own_folds(self, X: Any, y: Any, groups: Any, n_rows: int) -> list[Fold] | None:
        if self.cv is None or isinstance(self.cv, Integral):
            return None
        rows, splits = np.arange(n_rows), check_cv(self.cv).split(X, y, groups)
        return [Fold(rows[train], rows[validation]) for train, validation in splits]

    def _own_scorer(self) -> Any:
        if self.scoring is None or is_built_in(self.scoring):
            return None
        if callable(self.scoring):
            return self.scoring
        if not isinstance(self.scoring, str):
            raise KernelSearchError(f"scoring takes one name or one scorer, not {self.scoring!r}.")
        if self.scoring not in get_scorer_names():
            raise unknown_name("scoring", self.scoring, [*SCORERS, *get_scorer_names()])
        return get_scorer(self.scoring)

    def _own_metric(self) -> str:
        scorer = self._own_scorer()
        if isinstance(self.scoring, str):
            return OWN_PREFIX + self.scoring
        # scikit-learn's scorers spell out their function and its arguments.
        is_sklearns = type(scorer).__module__.startswith("sklearn.")
        name = repr(scorer) if is_sklearns else getattr(scorer, "__name__", type(scorer).__name__)
        return OWN_PREFIX + name

    def _sklearn_scorer(self) -> Any:
        return get_scorer(self._outcome.plan.task.scorer.sklearn_name)

    def _opener(self) -> Opener:
        if self.study is not None:
            return partial(in_folder, user_path(self.study))
        if self.tracking_uri is not None:
            return partial(in_temporary_folder, type(self).__name__)
        return in_memory

    def _adopt(self, outcome: Outcome) -> None:
        verdict = outcome.verdict
        if outcome.model is None:
            raise KernelSearchError("The search ended, but the chosen model could not be fitted.")
        self._model: Model = outcome.model
        self._outcome = replace(outcome, lone_fit=None)
        self.estimate_ = asdict(verdict.estimate)
        self.best_score_ = verdict.tuned_score
        self.best_params_ = dict(verdict.members[0].config)
        self.best_index_ = verdict.trials.index(verdict.members[0])
        self.cv_results_ = cv_results(verdict)
        self.study_ = as_optuna_study(verdict.trials)
        self.n_splits_ = len(verdict.tuning.folds)
        self.best_estimator_ = self._best_estimator(outcome)

    def _best_estimator(self, outcome: Outcome) -> Any:
        raise NotImplementedError

    def _with_importance(self) -> Outcome:
        check_is_fitted(self)
        self._outcome = self._outcome.with_importance()
        return self._outcome

    def _encode(self, X: Any) -> Any:
        check_is_fitted(self)
        if len(getattr(X, "shape", ())) == 2 and not self._is_matched_by_name(X):
            # It checks the width, and warns of a frame's names, which the training rows lacked.
            validate_data(self, X, skip_check_array=True, reset=False)
            if is_frame(X) and not self._model.takes_raw_rows:
                X = np.asarray(X)
        given, read = self._column_names, self._model.schema.names
        if len(read) < len(given) and isinstance(X, np.ndarray) and X.shape[1:] == (len(given),):
            X = X[:, np.isin(given, read)]  # The others, such as the time, are no features.
        return self._model.encode(X)

    def _is_matched_by_name(self, X: Any) -> bool:
        """Tell whether the schema sees to the columns. It calls those of an array x0, x1, ..."""
        if not is_frame(X):
            return hasattr(self, "feature_names_in_")
        return self._was_frame or set(self._column_names) <= set(_names_of(X))


def _names_of(frame: Any) -> list[str]:
    """Return what a study calls each column of a frame, even one that it leaves out."""
    return unique_names(frame.column_names if isinstance(frame, pa.Table) else frame.columns)


def _is_default(value: Any, default: Any) -> bool:
    return value is default or (type(value) is type(default) and value == default)
