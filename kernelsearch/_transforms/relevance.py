"""The mathematics of the geometries. It uses NumPy and SciPy alone, so exports can quote it."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve

Array = NDArray[np.float64]

ROUNDS = 5


def some_of(rows: NDArray, most: int) -> NDArray:
    """Return up to ``most`` of ``rows``, the same ones each time."""
    if len(rows) <= most:
        return rows
    return rows[np.random.default_rng(0).permutation(len(rows))[:most]]


def distances(X: NDArray[np.floating]) -> NDArray[np.floating]:
    """Return the Euclidean distances between the rows, with rounding errors near 0 set to 0."""
    norms = np.square(X).sum(axis=1)
    # One product gives |x|² - 2 x·z + |z|², with no other matrix of that size.
    ones = np.ones_like(norms)
    squares = np.c_[norms, -2 * X, ones] @ np.c_[ones, X, norms].T
    squares[squares <= 200 * np.finfo(X.dtype).eps * norms] = 0
    return np.sqrt(squares, out=squares)


def median_distance(X: Array) -> float:
    sample = some_of(X, 300)
    between = distances(sample - np.median(sample, axis=0))
    return float(np.median(between[between > 0])) if between.any() else 1.0


def feature_weights(
    X: Array, responses: Array, ridge: float, n_rounds: int = ROUNDS, power: float = 0.7
) -> Array:
    """Return a ``power`` of the RMS slope along each feature, of a fit to ``responses``.

    This is the diagonal recursive feature machine of Radhakrishnan, Beaglehole, Pandit and Belkin
    (Science 383, 2024). Each round fits kernel ridge, with a Laplacian kernel, on the features as
    the round before weighed them. Later rounds find features that count only together, but also
    starve weak ones, which a power below 1 makes up for.
    """
    X, responses = X - np.median(X, axis=0), responses - responses.mean(axis=0)
    if responses.shape[1] == 2:  # Those of two classes differ only in their sign.
        responses = responses[:, :1]
    weights = np.ones(X.shape[1])
    for _ in range(n_rounds):
        points = X * weights
        points /= median_distance(points)
        between = distances(points)
        kernel = -0.5 * between
        np.exp(kernel, out=kernel)
        # The kernel has a kink, and so no slope, where two rows coincide.
        between[between == 0] = np.inf
        steepness = np.divide(kernel, between, out=between)
        kernel[np.diag_indices(len(X))] += ridge
        factor = cho_factor(kernel.T, overwrite_a=True, check_finite=False)
        squares = np.zeros(X.shape[1])
        for coefficients in cho_solve(factor, responses, check_finite=False).T:
            toward = steepness @ (coefficients[:, None] * points)
            slopes = toward - (steepness @ coefficients)[:, None] * points
            squares += np.square(slopes * weights).mean(axis=0)
        if not squares.any():
            break
        weights = np.maximum(np.sqrt(squares / squares.max()), 1e-6)
    return weights**power


def whitening(X: Array, responses: Array, floor: float = 1e-3) -> tuple[Array, Array]:
    """Return the main directions of what ``responses`` leave unexplained, and a factor for each.

    Variances are raised by ``floor`` times their mean, or noise would take over. A direction in
    which the rows do not vary has the factor 1.
    """
    X, responses = X - X.mean(axis=0), responses - responses.mean(axis=0)
    unexplained = X - responses @ np.linalg.lstsq(responses, X, rcond=1e-9)[0]
    _, lengths, directions = np.linalg.svd(unexplained, full_matrices=False)
    variances = np.square(lengths)
    least = floor * variances.mean() or 1.0
    return directions, np.sqrt(least / (variances + least))
