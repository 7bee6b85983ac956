"""One fit and its predictions, beside scikit-learn's ``SVC`` and scikit-learn-intelex.

Each set is split 80/20 and standardised. Gamma and C are a seeded Latin hypercube over the
search's default ranges, and every solver gets the same draws. Times are CPU time on one thread,
summed over the draws; they leave out compilation, and nothing is kept from one fit to the next.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from importlib.util import find_spec
from statistics import geometric_mean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats.qmc import LatinHypercube
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.tables import print_header, print_row
from kernelsearch._data.named import load_dataset
from kernelsearch._kernels.builtin import FAMILIES
from kernelsearch._kernels.distances import pairwise, typical
from kernelsearch._kernels.family import Kernel, KernelFamily
from kernelsearch._kernels.lookup import find_family
from kernelsearch._search.space import Space
from kernelsearch._svm.problem import Limits, TrainingSet
from kernelsearch._svm.solvers import solve

SETS = ("cmc", "segment", "dna", "waveform", "satimage", "pendigits", "letter")
FOUR_SETS = ("cmc", "segment", "dna", "satimage")
QUICK_SETS = SETS[:2]
# Fewer where SVC would take minutes.
DRAWS, FEW_DRAWS = 8, 4
_CALLABLE_BLOCK = 32

Array = NDArray[np.float64]


class Split(NamedTuple):
    X_train: Array
    X_test: Array
    y_train: NDArray[np.intp]


class Outcome(NamedTuple):
    seconds: float
    predictions: NDArray[np.intp]


Solver = Callable[[Split, Kernel, float], NDArray[np.intp]]


@cache
def split_of(name: str) -> Split:
    X, labels = load_dataset(name)
    y = np.unique(labels, return_inverse=True)[1]
    X_train, X_test, y_train, _ = train_test_split(
        X.to_numpy(float), y, test_size=0.2, stratify=y, random_state=0
    )
    scaler = StandardScaler().fit(X_train)
    scaled = (np.ascontiguousarray(scaler.transform(part)) for part in (X_train, X_test))
    return Split(next(scaled), next(scaled), y_train)


def draws(name: str, family: KernelFamily, n_draws: int) -> Iterator[tuple[Kernel, float]]:
    """Yield kernels and their C, with gamma and C relative to the data as in a search."""
    X, axes = split_of(name).X_train, Space(FAMILIES).axes
    degrees = range(family.min_degree, int(axes["degree"].high) + 1)
    for gamma_share, C_share, degree_share in LatinHypercube(3, rng=SETS.index(name)).random(
        n_draws
    ):
        gamma = axes["gamma"].at(gamma_share) / typical(family.base, X)
        kernel = Kernel(family, gamma, degrees[int(degree_share * len(degrees))])
        yield kernel, axes["C"].at(C_share) / kernel.diagonal(X).mean()


def ours(split: Split, kernel: Kernel, C: float) -> NDArray[np.intp]:
    train = TrainingSet.sort(split.X_train, split.y_train)
    fit = solve(train, kernel, np.full(len(train.counts), C), "fast", Limits())
    return fit.machine.predict(split.X_test)


def built_in(estimator: Any, split: Split, kernel: Kernel, C: float) -> NDArray[np.intp]:
    return (
        estimator(gamma=kernel.gamma, C=C).fit(split.X_train, split.y_train).predict(split.X_test)
    )


def with_callable(split: Split, kernel: Kernel, C: float) -> NDArray[np.intp]:
    svc = SVC(kernel=partial(_kernel_matrix, kernel), C=C)
    return svc.fit(split.X_train, split.y_train).predict(split.X_test)


def _kernel_matrix(kernel: Kernel, X: Array, Z: Array) -> Array:
    """Use BLAS where it applies, products for powers, and blocks that stay in the cache."""
    base = kernel.family.base
    if base in ("euclidean", "sqeuclidean"):
        matrix = euclidean_distances(X, Z, squared=base == "sqeuclidean")
    else:
        matrix = pairwise(base, X, Z)
    assert kernel.program is not None
    for start in range(0, len(X), _CALLABLE_BLOCK):
        block = matrix[start : start + _CALLABLE_BLOCK]
        block[:] = kernel.program(block)
    return matrix


def measure(solver: Solver, name: str, family: KernelFamily, n_draws: int) -> Outcome:
    split, cases = split_of(name), list(draws(name, family, n_draws))
    # A small fit first, so that compilation and lazy imports are not timed.
    solver(
        Split(split.X_train[:300], split.X_test[:10], split.y_train[:300] % 2), cases[0][0], 1e-9
    )
    started = time.process_time()
    predictions = [solver(split, kernel, C) for kernel, C in cases]
    return Outcome(time.process_time() - started, np.concatenate(predictions))


def _compare(our: Outcome, peer: Outcome) -> tuple[float, float]:
    """Return how many times as fast we are, and the share of predictions that are the same."""
    return peer.seconds / our.seconds, float(np.mean(our.predictions == peer.predictions))


def gaussian_table(names: Sequence[str]) -> None:
    peers: dict[str, Any] = {"`SVC`": SVC}
    if find_spec("sklearnex"):
        from sklearnex.svm import SVC as IntelSVC

        peers["scikit-learn-intelex"] = partial(IntelSVC, n_jobs=1)
    columns = [column for peer in peers for column in (f"Speed ÷ {peer}", "Same predictions")]
    print_header("Gaussian kernel, one fit", "Data", "Draws", "Our mean time", *columns)
    family, speeds = find_family("gaussian"), {}
    for name in names:
        n_draws = FEW_DRAWS if name == "letter" else DRAWS
        our = measure(ours, name, family, n_draws)
        results = [
            _compare(our, measure(partial(built_in, peer), name, family, n_draws))
            for peer in peers.values()
        ]
        speeds[name] = [speed for speed, _ in results]
        cells = [cell for speed, same in results for cell in (f"{speed:.1f}×", f"{same:.2%}")]
        print_row(name, n_draws, f"{our.seconds / n_draws * 1000:.1f} ms", *cells)
    for label, group in {"all": names, ", ".join(FOUR_SETS): FOUR_SETS}.items():
        if set(group) <= set(names):
            means = map(geometric_mean, zip(*(speeds[name] for name in group), strict=True))
            cells = [cell for mean in means for cell in (f"**{mean:.1f}×**", "")]
            print_row(f"Geometric mean: {label}", "", "", *cells)
    if len(peers) == 1:
        print("\nscikit-learn-intelex is not installed, so it was left out.")


def callable_table(names: Sequence[str]) -> None:
    title = f"Other kernels, one fit: speed ÷ `SVC` with a callable, {FEW_DRAWS} draws a cell"
    print_header(title, "Kernel", *names, "Geometric mean", "Same predictions")
    for family in FAMILIES:
        if family.name == "gaussian":
            continue
        results = [
            _compare(
                *(measure(solver, name, family, FEW_DRAWS) for solver in (ours, with_callable))
            )
            for name in names
        ]
        speeds, shares = zip(*results, strict=True)
        cells = [f"{speed:.1f}×" for speed in speeds]
        print_row(
            family.name, *cells, f"**{geometric_mean(speeds):.1f}×**", f"{np.mean(shares):.2%}"
        )


def run(quick: bool) -> None:
    with threadpool_limits(1):
        gaussian_table(QUICK_SETS if quick else SETS)
        callable_table(QUICK_SETS if quick else SETS)
