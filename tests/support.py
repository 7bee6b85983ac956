"""Data, references written without the package's own code, and short ways into the engine."""

from contextlib import nullcontext
from functools import partial
from unittest import mock

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from kernelsearch._data.arrays import dataset_from_arrays
from kernelsearch._engine.inputs import Inputs, minds_rare_classes
from kernelsearch._engine.plan import plan_study
from kernelsearch._engine.run import run_study
from kernelsearch._engine.search import Search
from kernelsearch._engine.watch import Observer, Watch
from kernelsearch._evaluation.cells import divide, tuning_folds
from kernelsearch._evaluation.evaluator import Evaluator
from kernelsearch._learners.config import Config
from kernelsearch._record.opening import Opened, in_folder
from kernelsearch._record.settings import SearchSettings
from kernelsearch._record.store import MemoryStore

_QUIET = {"baselines": False, "tracking": False, "jobs": 2}
WRITTEN_OUT = {
    "linear": lambda X, Z, g, d: X @ Z.T,
    "polynomial": lambda X, Z, g, d: (1 + g * X @ Z.T) ** d,
    "gaussian": lambda X, Z, g, d: np.exp(-g * cdist(X, Z) ** 2),
    "laplacian": lambda X, Z, g, d: np.exp(-g * cdist(X, Z)),
    "cauchy": lambda X, Z, g, d: 1 / (1 + g * cdist(X, Z)),
    "cauchy_laplace": lambda X, Z, g, d: np.exp(-g * cdist(X, Z)) / (1 + cdist(X, Z)),
    "rbpf": lambda X, Z, g, d: ((1 + np.exp(-g * cdist(X, Z, "cityblock"))) / 2) ** d,
}


def blobs(n=150, n_classes=3, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(n) % n_classes
    return rng.normal(size=(n, 4)) + 1.5 * np.eye(max(n_classes, 4))[y, :4], y


def rings(n=300, seed=0):
    rng = np.random.default_rng(seed)
    y, angle = np.arange(n) % 2, rng.uniform(0, 2 * np.pi, n)
    radius = 1 + y + rng.normal(0, 0.2, n)
    return np.c_[radius * np.cos(angle), radius * np.sin(angle)], y


def waves(n=150, seed=0):
    """A regression in which only the first two of four columns matter."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (n, 4))
    return X, np.sin(2 * X[:, 0]) + X[:, 1] / 2 + rng.normal(0, 0.1, n)


def specimens(seed=0):
    """30 specimens with random labels, each measured five times."""
    rng = np.random.default_rng(seed)
    groups = np.arange(30).repeat(5)
    X = rng.normal(size=(30, 6))[groups] + rng.normal(0, 0.01, (150, 6))
    return X, rng.permutation(np.arange(30) % 2)[groups], groups


def messy_table(n=240, seed=0):
    """Numbers and categories, with gaps in both, and three text labels."""
    rng = np.random.default_rng(seed)
    y = np.arange(n) % 3
    colours = np.array(["red", "green", "blue"])[
        np.where(rng.random(n) < 0.6, y, rng.integers(3, size=n))
    ]
    table = pd.DataFrame(
        {
            "length": (10 + y + rng.normal(0, 0.8, n)).round(2),
            "colour": colours,
            "mass (g)": (500 + 80 * (y == 1) + rng.normal(0, 60, n)).round(1),
            "site": rng.choice(["north", "south"], n),
        }
    )
    table = table.mask(rng.random(table.shape) < 0.05)
    return table.assign(species=np.array(["adelie", "gentoo", "NA"])[y])


def write_table(path, X, y, **more):
    pd.DataFrame(X).add_prefix("x").assign(**more, label=y).to_csv(path, index=False)
    return path


def make_plan(X, y, groups=None, *, weights=None, time=None, inputs=None, **settings):
    """Plan a search of arrays, without baselines or tracking unless ``settings`` ask for them."""
    parsed = SearchSettings.parse(_QUIET | {"dataset": "data"} | settings)
    dataset, labels = dataset_from_arrays(
        X,
        y,
        groups,
        task=parsed.task,
        weights=weights,
        time=time,
        is_balanced=minds_rare_classes(parsed),
    )
    return plan_study(parsed, Inputs(dataset, labels, **inputs or {}))


def plan_of_file(dataset, **settings):
    """Plan a search as the command does, with the defaults of ``make_plan``."""
    return plan_study(SearchSettings.parse(_QUIET | {"dataset": str(dataset)} | settings))


def make_task(X, y, groups=None, **settings):
    return make_plan(X, y, groups, **settings).task


def folds_in_cells(task, size, n_folds):
    return tuning_folds(task, divide(task, task.folds[0].train, size), n_folds)


def run(plan, recorded=()):
    """Run in memory, resuming from the ``recorded`` trials, and return the outcome."""
    store = MemoryStore()
    store.journal().extend(recorded)
    return run_study(plan, lambda header, task: nullcontext(Opened(store, task.folds)))


def run_stored(plan, path):
    """Run or resume the study in the folder ``path``, without its report."""
    with mock.patch("kernelsearch._engine.run._write_report"):
        return run_study(plan, partial(in_folder, path))


def run_trials(plan, recorded=()):
    """Return the trials by number, which are neither judged nor made into a model."""
    store = MemoryStore()
    store.journal().extend(recorded)
    with Search(plan, store, Watch(Observer())) as running:
        running.run_trials()
    return sorted(running.trials, key=lambda trial: trial.number)


def evaluator_of(plan):
    return Evaluator(plan.task, plan.toolkit, plan.budget)


def config(kernel="gaussian", gamma=0.3, C=1.0, *, degree=None, scaling="standard", **more):
    return Config(kernel=kernel, gamma=gamma, degree=degree, C=C, scaling=scaling, **more)


def search(X, y, groups=None, **settings):
    """Return the verdict of a search."""
    return run_study(make_plan(X, y, groups, **settings)).verdict


def essence(trials):
    """All of each trial but its time."""

    def outputs(trial):
        arrays = vars(trial.outputs).values() if trial.outputs else ()
        return [np.asarray(array).tolist() for array in arrays]

    # As text, a fold without a score equals another.
    return [
        (t.number, t.config, t.state, str(t.fold_scores), t.diagnostics, outputs(t))
        for t in sorted(trials, key=lambda trial: trial.number)
    ]
