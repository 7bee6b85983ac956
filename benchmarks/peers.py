"""The searches that are compared, on the same folds and cores. Run as a module, it times one."""

import sys
import time
import warnings
from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from kernelsearch import load_dataset

CORES = 2
FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
# The grid of LIBSVM's guide: 110 points.
COSTS, GAMMAS = 2.0 ** np.arange(-5, 16, 2), 2.0 ** np.arange(-15, 4, 2)


def ours(X: Any, y: Any, **options: Any) -> Any:
    from kernelsearch import KernelSearchCV

    return KernelSearchCV(cv=FOLDS, **{"n_jobs": CORES} | options).fit(X, y)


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


def _print_seconds(name: str, dataset: str) -> None:
    """A tiny search goes first, so that imports, worker start-up and compilation are left out."""
    warnings.simplefilter("ignore")
    search = {f.__name__: f for f in (ours, grid, intel_grid, optuna_script)}[name]
    few_trials = {"n_trials": 7} if search in (ours, optuna_script) else {}
    search(np.arange(40.0).reshape(20, 2), np.arange(20) // 10, **few_trials)
    X, y = (part.to_numpy() for part in load_dataset(dataset))
    started = time.perf_counter()
    search(X, np.unique(y, return_inverse=True)[1])
    print(time.perf_counter() - started)


if __name__ == "__main__":
    _print_seconds(*sys.argv[1:])
