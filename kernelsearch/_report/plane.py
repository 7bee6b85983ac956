"""The 2-D slice through the rows on which boundaries are pictured."""

import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import f_classif

from kernelsearch._data.dataset import Dataset
from kernelsearch._transforms.contract import coded_rows
from kernelsearch._transforms.relevance import some_of
from kernelsearch._transforms.scaling import SCALINGS
from kernelsearch._transforms.steps import Encode

Array = NDArray[np.float64]

# These bound the time and the memory, whatever the table's size.
_MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS, _MOST_FEATURES = 2000, 50, 2_000_000, 200
_SHRINKAGE, _NAMES_ON_AXIS = 0.05, 2


class Trend(NamedTuple):
    """A feature's name, and how it changes along an axis. ``change`` is empty if it is the axis."""

    feature: str
    change: str


@dataclass(frozen=True, eq=False)
class Plane:
    """The points ``origin + position @ basis``, in the features that ``encode`` gives.

    ``positions`` are those of some ``rows`` of the data. ``is_whole`` says that there is no other
    dimension, and that positions are the features' own values.
    """

    encode: Encode
    origin: Array
    basis: Array
    rows: NDArray[np.intp]
    positions: Array
    axes: tuple[list[Trend], list[Trend]]
    is_whole: bool

    def coded(self, positions: Array) -> Array:
        """Return the coded rows at ``positions``, each with its likeliest categories."""
        encode, points = self.encode, self.origin + positions @ self.basis
        categorical, n_numeric = np.unique(encode.indicator_columns), len(encode.numeric)
        X = np.empty((len(points), n_numeric + len(categorical)))
        X[:, encode.numeric] = points[:, :n_numeric]
        for column in categorical:
            own = np.flatnonzero(encode.indicator_columns == column)
            X[:, column] = encode.indicator_codes[own][points[:, n_numeric + own].argmax(axis=1)]
        return X


def choose_plane(dataset: Dataset) -> Plane | None:
    """Return the plane through the mean row along which the classes differ most, if rows differ.

    Two columns at a time would show little of a table with many: most rows lie far from such
    a slice, and most classes never reach it.
    """
    most = int(np.clip(_MOST_CELLS // dataset.schema.width, _FEWEST_ROWS, _MOST_ROWS))
    rows = some_of(np.arange(len(dataset)), most)
    sample = coded_rows(dataset.schema, dataset.X[rows], dataset.target.take(rows))
    encode = SCALINGS["none"].fit(sample)[0]
    assert isinstance(encode, Encode)
    X, y, names = encode.apply(sample.X), sample.target.values, _feature_names(dataset, encode)
    origin, varied = X.mean(axis=0), np.flatnonzero(np.ptp(X, axis=0) > 0)
    if not len(varied) or not 1 < len(np.unique(y)) < len(y):
        return None
    basis, is_whole = np.zeros((2, X.shape[1])), len(varied) <= 2
    if is_whole:
        # With one feature, the other axis only spreads the rows out.
        scatter = np.random.default_rng(0).uniform(0, 1, (len(X), 2 - len(varied)))
        positions = np.hstack([X[:, varied], scatter])
        origin[varied], basis[:, varied] = 0, np.eye(2, len(varied))
        first, second, *_ = *([Trend(names[j], "")] for j in varied), []
    else:
        spread = X[:, varied].std(axis=0)
        Z = (X[:, varied] - origin[varied]) / spread
        positions = _discriminants(Z, y)
        # Regression puts each point of the plane where the rows with its position lie on average.
        loadings = np.linalg.pinv(positions) @ Z
        basis[:, varied] = loadings * spread
        first, second = (_trends(row, [names[j] for j in varied]) for row in loadings)
    return Plane(encode, origin, basis, rows, positions, (first, second), is_whole)


def _discriminants(Z: Array, y: NDArray[np.intp]) -> Array:
    """Return each row's two leading linear discriminants, scaled to unit variance."""
    # A little noise gives a spread to features that are constant within each class.
    noisy = Z + np.random.default_rng(0).normal(0, 1e-4, Z.shape)
    noisy = noisy[:, np.argsort(-f_classif(noisy, y)[0])[:_MOST_FEATURES]]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Only one sample available")
        analysis = LinearDiscriminantAnalysis("eigen", shrinkage=_SHRINKAGE)
        positions = analysis.fit_transform(noisy, y)[:, :2]
    if positions.shape[1] == 1:
        # Two classes have one discriminant. The other axis is the widest direction that is left.
        rest = noisy - positions @ np.linalg.lstsq(positions, noisy)[0]
        positions = np.hstack([positions, PCA(1, random_state=0).fit_transform(rest)])
    return (positions - positions.mean(axis=0)) / positions.std(axis=0)


def _trends(loadings: Array, names: list[str]) -> list[Trend]:
    strongest = np.argsort(-np.abs(loadings))[:_NAMES_ON_AXIS]
    return [Trend(names[j], "rises" if loadings[j] > 0 else "falls") for j in strongest]


def _feature_names(dataset: Dataset, encode: Encode) -> list[str]:
    columns = dataset.schema.columns
    names = [columns[j].name for j in encode.numeric]
    for j, code in zip(encode.indicator_columns, encode.indicator_codes, strict=True):
        category = "(gap)" if np.isnan(code) else (columns[j].categories or ())[int(code)]
        names.append(f"{columns[j].name} = {category}")
    return names
