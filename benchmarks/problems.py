"""Generated problems whose truth is known: of two classes, then of numbers.

Each returns ``X`` and ``y``.
"""

from typing import Any

import numpy as np
from numpy.random import Generator
from sklearn.datasets import make_friedman1


def random_labels(rng: Generator, n: int) -> Any:
    return rng.normal(size=(n, 10)), np.arange(n) % 2


def wide_random_labels(rng: Generator, n: int) -> Any:
    return rng.normal(size=(n, 200)), np.arange(n) % 2


def linear(rng: Generator, n: int) -> Any:
    X, y = random_labels(rng, n)
    X[:, :3] += 0.8 * y[:, None]
    return X, y


def rings(rng: Generator, n: int) -> Any:
    y, angle = np.arange(n) % 2, rng.uniform(0, 2 * np.pi, n)
    radius = 1 + y + rng.normal(0, 0.4, n)
    return np.c_[radius * np.cos(angle), radius * np.sin(angle), rng.normal(size=(n, 2))], y


def xor(rng: Generator, n: int) -> Any:
    X = rng.normal(size=(n, 6))
    return X, (X[:, 0] * X[:, 1] + rng.normal(0, 0.3, n) > 0).astype(int)


def checkerboard(rng: Generator, n: int) -> Any:
    X = rng.uniform(0, 4, size=(n, 2))
    return X, X.astype(int).sum(axis=1) % 2


def random_values(rng: Generator, n: int) -> Any:
    return rng.normal(size=(n, 10)), rng.normal(size=n)


def plane(rng: Generator, n: int) -> Any:
    X, noise = random_values(rng, n)
    return X, X[:, :3].sum(axis=1) + 1.5 * noise


def friedman(rng: Generator, n: int) -> Any:
    return make_friedman1(n, noise=1.0, random_state=rng.integers(2**31))


def uneven_noise(rng: Generator, n: int) -> Any:
    """The noise has heavy tails, and grows along one feature."""
    X = rng.uniform(-2, 2, size=(n, 5))
    noise = 0.1 * (3 + X[:, 2]) * rng.standard_t(5, n)
    return X, np.sin(2 * X[:, 0]) + 0.5 * X[:, 1] ** 2 + noise
