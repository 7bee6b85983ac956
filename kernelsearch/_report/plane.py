"""The 2-D slice of the feature space on which boundaries are pictured."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.dataset import Dataset
from kernelsearch._data.preprocessing import Preprocessor

_ROWS, _FEATURES, _NAMES_ON_AXIS = 2000, 200, 2
_RIDGE = 0.05

Array = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Plane:
    """The points ``origin + position @ basis``, in unscaled features.

    ``positions`` are those of some ``rows`` of the data. ``is_whole`` says that there is no
    other dimension, and that the axes are the features themselves.
    """

    origin: Array
    basis: Array
    rows: NDArray[np.intp]
    positions: Array
    labels: tuple[str, str]
    is_whole: bool

    def features(self, positions: Array, preprocessor: Preprocessor) -> Array:
        """Return the points at ``positions``, as ``preprocessor`` would scale them."""
        points = self.origin + positions @ self.basis
        numeric = points[:, : len(preprocessor.numeric)]
        numeric[:] = (numeric - preprocessor.center) / preprocessor.spread
        return points


def choose_plane(dataset: Dataset) -> Plane:
    """Return the plane through the mean row along which the classes differ most.

    Two columns at a time would show little of a table with many: most rows lie far from such
    a slice, and most classes never reach it.
    """
    rng = np.random.default_rng(0)
    rows = rng.permutation(len(dataset.target.values))[:_ROWS]
    unscaled = Preprocessor.fit(dataset.X, dataset.schema, "none")
    X, names = unscaled.transform(dataset.X[rows]), _feature_names(dataset, unscaled)
    origin, spread = X.mean(axis=0), X.std(axis=0)
    varied = np.flatnonzero(np.ptp(X, axis=0) > 0)
    Z = (X[:, varied] - origin[varied]) / spread[varied]

    is_whole = len(varied) <= 2
    if is_whole:
        # With one feature, the other axis only spreads the rows out.
        positions = np.hstack([Z, rng.uniform(-1, 1, (len(Z), 2 - len(varied)))])
        loadings = np.eye(2, len(varied))
        ranges = [f"{names[j]}, from {X[:, j].min():.4g} to {X[:, j].max():.4g}" for j in varied]
        first, second, *_ = *ranges, "(rows spread at random)", ""
    else:
        positions = _discriminants(Z, dataset.target.values[rows])
        # Regression puts each point of the plane where the rows with its position lie on average.
        loadings = np.linalg.lstsq(positions, Z)[0]
        first, second = (_direction(row, [names[j] for j in varied]) for row in loadings)
    basis = np.zeros((2, X.shape[1]))
    basis[:, varied] = loadings * spread[varied]
    return Plane(origin, basis, rows, positions, (first, second), is_whole)


def _discriminants(Z: Array, y: NDArray[np.intp]) -> Array:
    """Return each row's two leading linear discriminants, scaled to unit variance."""
    members = np.unique(y)[:, None] == y
    between = (members @ Z) / np.sqrt(members.sum(axis=1, keepdims=True) * len(y))
    kept = np.argsort(-np.square(between).sum(axis=0))[:_FEATURES]
    Z, between = Z[:, kept], between[:, kept]
    variances, components = np.linalg.eigh(Z.T @ Z / len(Z))
    whitening = components / np.sqrt(variances + _RIDGE)
    separation = between @ whitening
    # Two classes have one discriminant. The small term makes the next the widest direction left.
    merit = separation.T @ separation + 1e-6 * np.diag(variances)
    positions = Z @ whitening @ np.linalg.eigh(merit)[1][:, :-3:-1]
    # Columns that are copies of each other leave nothing but rounding errors for the second.
    return positions / np.maximum(positions.std(axis=0), 1e-6)


def _direction(loadings: Array, names: list[str]) -> str:
    strongest = np.argsort(-np.abs(loadings))[:_NAMES_ON_AXIS]
    return ", ".join(f"{names[j]} {'rises' if loadings[j] > 0 else 'falls'}" for j in strongest)


def _feature_names(dataset: Dataset, preprocessor: Preprocessor) -> list[str]:
    columns = dataset.schema.columns
    names = [columns[j].name for j in preprocessor.numeric]
    for j, code in zip(preprocessor.indicator_columns, preprocessor.indicator_codes, strict=True):
        category = "(gap)" if np.isnan(code) else (columns[j].categories or ())[int(code)]
        names.append(f"{columns[j].name} = {category}")
    return names
