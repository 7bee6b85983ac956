"""Data, and references written without the package's own code."""

from contextlib import closing

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from kernelsearch._data.loading import dataset_from_arrays
from kernelsearch._evaluation.folds import make_folds
from kernelsearch._evaluation.metrics import find_metric
from kernelsearch._evaluation.task import Task
from kernelsearch._kernels.lookup import find_families
from kernelsearch._search.loop import run_trials
from kernelsearch._search.space import Space
from kernelsearch._search.tpe import Tpe
from kernelsearch._search.workers import Threads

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


def make_task(X, y, groups=None, *, metric="accuracy", repeats=1, seed=0, **options):
    dataset, _ = dataset_from_arrays(X, y, groups)
    folds = make_folds(dataset, 5, repeats, seed)
    return Task(dataset, folds, find_metric(metric), seed=seed, **options)


def search(task, n_trials, kernels=None, *, jobs=2, prune=True, recorded=(), **ranges):
    """Return all the trials, by number."""
    strategy = Tpe(task, Space(find_families(kernels), **ranges), prune=prune)
    with closing(Threads(task, jobs=jobs)) as threads:
        new = run_trials(task, strategy, threads, n_trials=n_trials, recorded=recorded)
        return sorted([*recorded, *new], key=lambda trial: trial.number)


def essence(trials):
    """All of each trial but its time."""
    return [
        (t.number, t.config, t.state, t.fold_scores, t.diagnostics, np.asarray(t.outputs).tolist())
        for t in sorted(trials, key=lambda trial: trial.number)
    ]
