"""One fit and its predictions, beside scikit-learn's ``SVC`` and ``SVR``.

Each set is split 80/20 and standardised, as is a numeric target. Gamma and C are a seeded Latin
hypercube over the search's default ranges, and every estimator gets the same draws. Times are CPU
time on one thread, summed over the draws, and the median of as many passes as fill a second. They
include the estimators' checks of their input and leave out compilation, and nothing is kept from
one fit to the next.
"""

import time
from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib.util import find_spec
from statistics import geometric_mean, median
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import loguniform
from scipy.stats.qmc import LatinHypercube
from sklearn.datasets import load_digits, make_friedman1
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC, SVR
from threadpoolctl import threadpool_limits

from benchmarks.tables import print_header, print_row
from kernelsearch import KernelFamily, KernelSVC, KernelSVR, load_dataset
from kernelsearch._kernels.builtin import FAMILIES
from kernelsearch._kernels.distances import pairwise, typical
from kernelsearch._kernels.family import Kernel
from kernelsearch._kernels.lookup import find_family

CLASSIFICATIONS = (
    "cmc",
    "segment",
    "dna",
    "waveform",
    "satimage",
    "pendigits",
    "letter",
    "digits",
)
REGRESSIONS = ("concrete", "friedman", "friedman_wide")
SETS = CLASSIFICATIONS + REGRESSIONS
# A callable's whole kernel matrix makes the larger sets take minutes.
SMALL_SETS = ("cmc", "segment", "dna", "digits", "concrete")
_OTHER_SETS = {
    "digits": partial(load_digits, return_X_y=True),
    "friedman": partial(make_friedman1, 3000, 10, noise=1.0, random_state=0),
    "friedman_wide": partial(make_friedman1, 2000, 50, noise=1.0, random_state=0),
}
RELATIVE_GAMMA, RELATIVE_C, HIGHEST_DEGREE = loguniform(0.01, 20), loguniform(0.1, 1000), 5
# Fewer where SVC would take minutes.
DRAWS, FEW_DRAWS = 8, 4
# Two predicted values count as the same within this many standard deviations of the target.
SAME_VALUE = 0.01
_CALLABLE_BLOCK = 32
# One pass of a few hundredths of a second would be mostly noise.
_LEAST_SECONDS = 1.0

Array = NDArray[np.float64]
# Returns an estimator, given whether the set is a regression, a kernel and C.
Contestant = Callable[[bool, Kernel, float], Any]


class Split(NamedTuple):
    X_train: Array
    X_test: Array
    y_train: NDArray[Any]


class Outcome(NamedTuple):
    seconds: float
    predictions: NDArray[Any]

    def against(self, peer: "Outcome") -> tuple[float, float]:
        """Return how many times as fast this is, and the share of predictions that are the same."""
        is_same = np.abs(self.predictions - peer.predictions) < SAME_VALUE
        return peer.seconds / self.seconds, float(is_same.mean())


@cache
def split_of(name: str) -> Split:
    X, target = _OTHER_SETS[name]() if name in _OTHER_SETS else load_dataset(name)
    if name in REGRESSIONS:
        y, strata = scale(np.asarray(target, float)), None
    else:
        y = strata = np.unique(target, return_inverse=True)[1]
    X_train, X_test, y_train, _ = train_test_split(
        np.array(X, float, order="C"), y, test_size=0.2, stratify=strata, random_state=0
    )
    scaler = StandardScaler().fit(X_train)
    return Split(scaler.transform(X_train), scaler.transform(X_test), y_train)


def draws(name: str, family: KernelFamily, n_draws: int) -> list[tuple[Kernel, float]]:
    """Return kernels and their C, with gamma and C relative to the data as in a search."""
    X, degrees = split_of(name).X_train, range(family.min_degree, HIGHEST_DEGREE + 1)
    shares, cases = LatinHypercube(3, rng=SETS.index(name)).random(n_draws), []
    for gamma_share, C_share, degree_share in shares:
        gamma = RELATIVE_GAMMA.ppf(gamma_share) / typical(family.base, X)
        kernel = Kernel(family, gamma, degrees[int(degree_share * len(degrees))])
        cases.append((kernel, RELATIVE_C.ppf(C_share) / kernel.diagonal(X).mean()))
    return cases


def ours(is_regression: bool, kernel: Kernel, C: float) -> Any:
    estimator = KernelSVR if is_regression else KernelSVC
    return estimator(kernel=kernel.family, gamma=kernel.gamma, degree=kernel.degree, C=C)


def built_in(is_regression: bool, kernel: Kernel, C: float) -> Any:
    return (SVR if is_regression else SVC)(gamma=kernel.gamma, C=C)


def intelex(is_regression: bool, kernel: Kernel, C: float) -> Any:
    from sklearnex import svm

    return (svm.SVR if is_regression else svm.SVC)(gamma=kernel.gamma, C=C, n_jobs=1)


def with_callable(is_regression: bool, kernel: Kernel, C: float) -> Any:
    return (SVR if is_regression else SVC)(kernel=partial(_kernel_matrix, kernel), C=C)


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


def measure(contestant: Contestant, name: str, family: KernelFamily, n_draws: int) -> Outcome:
    (X, unseen, y), cases = split_of(name), draws(name, family, n_draws)
    make = partial(contestant, name in REGRESSIONS)
    # A small fit first, so that compilation and lazy imports are not timed.
    make(cases[0][0], 1e-9).fit(X[:300], np.arange(300) % 3).predict(unseen[:10])
    passes: list[float] = []
    while sum(passes) < _LEAST_SECONDS:
        started = time.process_time()
        predictions = [make(kernel, C).fit(X, y).predict(unseen) for kernel, C in cases]
        passes.append(time.process_time() - started)
    return Outcome(median(passes), np.concatenate(predictions))


def gaussian_table(title: str, reference: str, names: Sequence[str]) -> None:
    peers: dict[str, Contestant] = {reference: built_in}
    if find_spec("sklearnex"):
        peers["scikit-learn-intelex"] = intelex
    columns = [column for peer in peers for column in (f"Speed ÷ {peer}", "Same predictions")]
    print_header(title, "Data", "Training rows × features", "Draws", "Our mean time", *columns)
    family, speeds = find_family("gaussian"), []
    for name in names:
        n_draws = FEW_DRAWS if name == "letter" else DRAWS
        our = measure(ours, name, family, n_draws)
        results = [our.against(measure(peer, name, family, n_draws)) for peer in peers.values()]
        speeds.append([speed for speed, _ in results])
        size = "{:,} × {}".format(*split_of(name).X_train.shape)
        cells = [cell for speed, same in results for cell in (f"{speed:.1f}×", f"{same:.2%}")]
        print_row(name, size, n_draws, f"{our.seconds / n_draws * 1000:.1f} ms", *cells)
    means = map(geometric_mean, zip(*speeds, strict=True))
    cells = [cell for mean in means for cell in (f"**{mean:.1f}×**", "")]
    print_row("Geometric mean", "", "", "", *cells)


def callable_table(names: Sequence[str]) -> None:
    title = f"Other kernels: speed ÷ `SVC` or `SVR` with a callable, {FEW_DRAWS} draws a cell"
    print_header(title, "Kernel", *names, "Geometric mean", "Same predictions")
    for family in FAMILIES:
        if family.name == "gaussian":
            continue
        results = []
        for name in names:
            our, peer = (measure(each, name, family, FEW_DRAWS) for each in (ours, with_callable))
            results.append(our.against(peer))
        speeds, shares = zip(*results, strict=True)
        cells = [f"{speed:.1f}×" for speed in speeds]
        print_row(
            family.name, *cells, f"**{geometric_mean(speeds):.1f}×**", f"{np.mean(shares):.2%}"
        )


def run(quick: bool) -> None:
    some = slice(2 if quick else None)
    with threadpool_limits(1):
        gaussian_table("Gaussian kernel, one classifier", "`SVC`", CLASSIFICATIONS[some])
        gaussian_table("Gaussian kernel, one regression", "`SVR`", REGRESSIONS[some])
        callable_table(SMALL_SETS[some])
    if not find_spec("sklearnex"):
        print("\nscikit-learn-intelex is not installed, so it was left out.")
