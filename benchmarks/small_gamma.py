"""How far a default search's best trial at a small gamma falls short of a dense sweep there.

The sweep fits ``KernelSVC`` on the search's folds, at the largest gamma that counts as small, with
both default scalings and every half decade of C. A family with a degree gets a low and a high one.
"""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from benchmarks.parallel import CORES, each
from benchmarks.peers import FOLDS, arrays_of, ours
from benchmarks.tables import mean_and_error, print_header, print_row
from kernelsearch import KernelFamily, KernelSVC
from kernelsearch._data.named import NAMED_SETS
from kernelsearch._kernels.builtin import FAMILIES
from kernelsearch._kernels.distances import sample_rows, typical
from kernelsearch._learners.config import SMALL_RELATIVE_GAMMA

QUICK = {"sets": ["zoo"], "repeats": 1}
SETS = tuple(name for name, named in NAMED_SETS.items() if named.classes and named.rows <= 3500)
_FAMILIES = [family for family in FAMILIES if "gamma" in family.parameters]
_COSTS, _DEGREES = np.geomspace(0.1, 1e5, 13), (2, 5)


def _swept(family: KernelFamily, X: Any, y: Any) -> float:
    degrees, scores = _DEGREES if "degree" in family.parameters else _DEGREES[:1], []
    for scaler in (StandardScaler(), MinMaxScaler()):
        gamma = SMALL_RELATIVE_GAMMA / typical(family.base, sample_rows(scaler.fit_transform(X)))
        folds = [(scaler.fit(X[a]).transform(X), a, b) for a, b in FOLDS.split(X, y)]
        for degree, C in product(degrees, _COSTS):
            svc = KernelSVC(kernel=family.name, gamma=gamma, degree=degree, C=C)
            scores.append(np.mean([svc.fit(Z[a], y[a]).score(Z[b], y[b]) for Z, a, b in folds]))
    return max(scores)


def _searched(X: Any, y: Any, seed: int) -> list[float]:
    """A family for which the search reports no figure gets NaN."""
    comparison = ours(X, y, random_state=seed, n_jobs=1).summary_["comparison"]
    trials = {family["kernel"]: family["small_gamma"] or {} for family in comparison}
    return [trials[family.name].get("cv_score", np.nan) for family in _FAMILIES]


def _differences(name: str, n_seeds: int) -> np.ndarray:
    """Return the search minus the sweep in points, with shape (n_seeds, n_families)."""
    X, y = arrays_of(name)
    searched = np.array([_searched(X, y, seed) for seed in range(n_seeds)])
    return 100 * (searched - [_swept(family, X, y) for family in _FAMILIES])


def run(sets: Sequence[str] = SETS, repeats: int = 3, jobs: int = CORES) -> None:
    print_header(
        f"At a small γ: the search minus a dense sweep, in points, over {repeats} seeds",
        *("Data", *(family.name for family in _FAMILIES), "Mean", "Figures given"),
    )

    def print_differences(title: str, differences: np.ndarray, mean: str) -> None:
        cells = [f"{value:+z.2f}" for value in np.nanmean(differences, axis=0)]
        print_row(title, *cells, mean, f"{np.isfinite(differences).sum()} of {differences.size}")

    tables = []
    outcomes = each(_differences, [(name, repeats) for name in sets], jobs)
    for name, differences in zip(sets, outcomes, strict=True):
        print_differences(name, differences, f"{np.nanmean(differences):+z.2f}")
        tables.append(differences)
    mean = mean_and_error([np.nanmean(table) for table in tables], 2)
    print_differences("Mean", np.vstack(tables), f"**{mean}**")
