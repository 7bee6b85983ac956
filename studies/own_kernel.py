"""The Matérn 3/2 kernel, which own-kernel.toml searches."""

import numpy as np

from kernelsearch import KernelFamily

MATERN = KernelFamily(
    name="matern",
    base="euclidean",
    formula=lambda distance, gamma: (1 + gamma * distance) * np.exp(-gamma * distance),
)
