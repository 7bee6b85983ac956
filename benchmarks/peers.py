"""The searches that are compared, on the same folds. Run as a module, it times one.

Only the package's public names are used here, so that any version of it can be timed.
"""

import json
import sys
import sysconfig
import time
import warnings
from statistics import median
from typing import Any

import numpy as np
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC

import kernelsearch
from benchmarks.parallel import CORES

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
# The grid of LIBSVM's guide: 110 points.
COSTS, GAMMAS = 2.0 ** np.arange(-5, 16, 2), 2.0 ** np.arange(-15, 4, 2)


def arrays_of(name: str) -> tuple[Any, Any]:
    """Return a named set (``cmc``), a sample (``cmc:300``) or generated rows (``800x20``)."""
    if name[0].isdigit():
        n_rows, n_features = map(int, name.split("x"))
        return make_classification(n_rows, n_features, n_informative=10, random_state=0)
    name, _, n_rows = name.partition(":")
    X, labels = kernelsearch.load_dataset(name)
    X, y = X.to_numpy(float), np.unique(labels, return_inverse=True)[1]
    if n_rows:
        X, _, y, _ = train_test_split(X, y, train_size=int(n_rows), stratify=y, random_state=0)
    return X, y


def search_for(is_regression: bool, **options: Any) -> Any:
    kind = kernelsearch.KernelSearchRegressor if is_regression else kernelsearch.KernelSearchCV
    return kind(**options)


def ours(X: Any, y: Any, **options: Any) -> Any:
    return kernelsearch.KernelSearchCV(cv=FOLDS, **{"n_jobs": CORES} | options).fit(X, y)


def grid(X: Any, y: Any, svc: type = SVC) -> Any:
    pipeline = make_pipeline(StandardScaler(), svc())
    parameters = {"svc__C": COSTS, "svc__gamma": GAMMAS}
    return GridSearchCV(pipeline, parameters, cv=FOLDS, n_jobs=CORES).fit(X, y)


def intel_grid(X: Any, y: Any) -> Any:
    from sklearnex.svm import SVC as IntelSVC

    return grid(X, y, IntelSVC)


def optuna_script(X: Any, y: Any, n_trials: int = 100) -> Any:
    """What a user would write: TPE over the grid's ranges, with a run in MLflow for each trial."""
    import mlflow
    import optuna

    def objective(trial: optuna.Trial) -> float:
        C = trial.suggest_float("C", COSTS[0], COSTS[-1], log=True)
        gamma = trial.suggest_float("gamma", GAMMAS[0], GAMMAS[-1], log=True)
        pipeline = make_pipeline(StandardScaler(), SVC(C=C, gamma=gamma))
        score = cross_val_score(pipeline, X, y, cv=FOLDS, n_jobs=CORES).mean()
        with mlflow.start_run(nested=True):
            mlflow.log_params(trial.params)
            mlflow.log_metric("accuracy", score)
        return score

    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    with mlflow.start_run():
        study.optimize(objective, n_trials=n_trials)
    return make_pipeline(StandardScaler(), SVC(**study.best_params)).fit(X, y)


class LiquidSVM:
    """liquidSVM's own search on one thread: a Gaussian kernel, 100 points and five folds."""

    def __init__(self, X: Any, y: Any) -> None:
        # It finds its library by this variable, which Python 3.11 dropped.
        sysconfig.get_config_vars()["SO"] = sysconfig.get_config_var("EXT_SUFFIX")
        from liquidSVM import mcSVM

        # Its values of gamma are meant for features between 0 and 1.
        self._scaler = MinMaxScaler().fit(X)
        self._model = mcSVM(self._scaler.transform(X), y + 1, threads=1, random_seed=0)

    def predict(self, X: Any) -> Any:
        # Its own predict passes zeros for the labels, and fails if that is no class.
        answers, _ = self._model.test(self._scaler.transform(X), np.ones(len(X)))
        return answers[:, 0] - 1


def _print_times(name: str, dataset: str, n_runs: str) -> None:
    """A tiny search goes first, so that imports, worker start-up and compilation are left out."""
    warnings.simplefilter("ignore")
    search = {f.__name__: f for f in (ours, grid, intel_grid, optuna_script)}[name]
    few_trials = {"n_trials": 7} if search in (ours, optuna_script) else {}
    search(np.arange(40.0).reshape(20, 2), np.arange(20) // 10, **few_trials)
    (X, y), wall, cpu = arrays_of(dataset), [], []
    for _ in range(int(n_runs)):
        wall_before, cpu_before = time.perf_counter(), time.process_time()
        search(X, y)
        wall.append(time.perf_counter() - wall_before)
        cpu.append(time.process_time() - cpu_before)
    print(json.dumps({"seconds": median(wall), "cpu_seconds": median(cpu)}))


if __name__ == "__main__":
    _print_times(*sys.argv[1:])
