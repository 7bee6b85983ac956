"""Generated two-class problems whose best boundary is known. Each returns ``X`` and ``y``."""

from typing import Any

import numpy as np
from numpy.random import Generator


def random_labels(rng: Generator, n: int) -> Any:
    return rng.normal(size=(n, 10)), np.arange(n) % 2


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
