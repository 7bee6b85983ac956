"""Accuracy on outer folds that neither search saw."""

from typing import Any

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import sem
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.peers import CORES, COSTS, FOLDS, GAMMAS, ours
from benchmarks.tables import print_header, print_row
from kernelsearch import load_dataset
from kernelsearch._data.named import NAMED_SETS

SETS = [name for name, named_set in NAMED_SETS.items() if named_set.rows <= 3500]
# The split alone moves a score by more than the searches differ, the more so on a small set.
_SMALL_ROWS, _REPEATS_IF_SMALL, _REPEATS = 500, 15, 3


def grid_on_shared_kernels(X: Any, y: Any) -> Any:
    """Choose as ``peers.grid`` does, sooner: all values of C share each kernel matrix."""

    def scores(gamma: float, train: Any, test: Any) -> list[float]:
        scaled = StandardScaler().fit(X[train]).transform(X)
        kernel = rbf_kernel(scaled, scaled[train], gamma=gamma)
        gram, rest = kernel[train], kernel[test]
        fits = (SVC(kernel="precomputed", C=C).fit(gram, y[train]) for C in COSTS)
        return [svc.score(rest, y[test]) for svc in fits]

    jobs = (delayed(scores)(gamma, *fold) for gamma in GAMMAS for fold in FOLDS.split(X, y))
    table = np.reshape(Parallel(CORES)(jobs), (len(GAMMAS), -1, len(COSTS))).mean(axis=1).T
    C, gamma = np.unravel_index(table.argmax(), table.shape)
    return make_pipeline(StandardScaler(), SVC(C=COSTS[C], gamma=GAMMAS[gamma])).fit(X, y)


def outer_scores(search: Any, name: str, quick: bool = False) -> Any:
    X, y = (part.to_numpy() for part in load_dataset(name))
    repeats = 1 if quick else _REPEATS_IF_SMALL if len(y) < _SMALL_ROWS else _REPEATS
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=repeats, random_state=1).split(X, y)
    return np.array([search(X[a], y[a]).score(X[b], y[b]) for a, b in folds])


def run(quick: bool) -> None:
    columns = "Data", "Outer folds", "`KernelSearchCV`", "Grid", "Difference, points"
    print_header("Accuracy on outer folds", *columns)
    leads, errors = [], []
    for name in ["heart", "zoo"] if quick else SETS:
        our, their = (outer_scores(s, name, quick) for s in (ours, grid_on_shared_kernels))
        leads.append(100 * (our - their).mean())
        errors.append(100 * sem(our - their))
        lead = f"{leads[-1]:+z.2f} ± {errors[-1]:.2f}"
        print_row(name, len(our), f"{our.mean():.2%}", f"{their.mean():.2%}", lead)
    error = np.linalg.norm(errors) / len(errors)
    print_row("Mean", "", "", "", f"**{np.mean(leads):+.2f} ± {error:.2f}**")
