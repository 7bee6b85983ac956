"""What is searched, and how the sampler's coordinates become absolute parameters.

Unless the user gives a range, gamma is sampled relative to the data's typical distance and C
relative to the kernel's diagonal. Good values then lie close together for every family and
scaling, so that what the sampler learns about one carries over to the others.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from kernelsearch._data.preprocessing import DEFAULT_SCALINGS
from kernelsearch._errors import KernelSearchError, warn
from kernelsearch._evaluation.aggregate import Candidate
from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.trial import Config, Trial
from kernelsearch._kernels.builtin import FAMILIES
from kernelsearch._kernels.family import Kernel, KernelFamily

_RELATIVE_GAMMA, _RELATIVE_C, _DEGREES = (0.01, 20.0), (0.1, 1000.0), (1, 5)
# Where each family starts, as shares of the ranges of gamma and C: a soft margin for noisy data,
# a wide kernel, and a narrow one with a hard margin for clean data.
_STARTS = ((0.6, 0.28), (0.25, 0.6), (0.72, 0.7))
_START_DEGREE = 2
_EDGE_SHARE = 0.03

Range = tuple[float, float]


class Axis(NamedTuple):
    """A numeric coordinate. It is logarithmic, except for the degree."""

    name: str
    low: float
    high: float

    def at(self, share: float) -> float:
        return self.low * (self.high / self.low) ** share

    def share_of(self, value: float) -> float:
        return float(np.log(value / self.low) / np.log(self.high / self.low))


@dataclass(frozen=True)
class Space:
    """The families and scalings to search, and any absolute ranges that the user gave."""

    families: tuple[KernelFamily, ...]
    scalings: tuple[str, ...] = DEFAULT_SCALINGS
    gamma: Range | None = None
    C: Range | None = None
    degree: Range | None = None

    @property
    def axes(self) -> dict[str, Axis]:
        """The axis of each parameter that some family uses."""
        axes = {
            "gamma": Axis("gamma", *self.gamma)
            if self.gamma
            else Axis("relative_gamma", *_RELATIVE_GAMMA),
            "degree": Axis("degree", *(self.degree or _DEGREES)),
            "C": Axis("C", *self.C) if self.C else Axis("relative_C", *_RELATIVE_C),
        }
        used = {"C"}.union(*(family.parameters for family in self.families))
        return {parameter: axis for parameter, axis in axes.items() if parameter in used}

    def family(self, name: str) -> KernelFamily:
        return next(family for family in self.families if family.name == name)

    def kernel(self, config: Config) -> Kernel:
        return Kernel(self.family(config.kernel), config.gamma, config.degree)

    def starts(self) -> list[dict[str, Any]]:
        """Return the coordinates of the first trials, which go round the families."""
        points = []
        for index, (gamma_share, C_share) in enumerate(_STARTS):
            shares = {"gamma": gamma_share, "C": C_share}
            point: dict[str, Any] = {"scaling": self.scalings[index % len(self.scalings)]}
            for parameter, axis in self.axes.items():
                point[axis.name] = (
                    axis.at(shares[parameter])
                    if parameter in shares
                    else int(np.clip(_START_DEGREE, axis.low, axis.high))
                )
            points += [point | {"kernel": family.name} for family in self.families]
        return points

    def candidate(self, task: Task, number: int, coordinates: dict[str, Any]) -> Candidate:
        family, scaling = self.family(coordinates["kernel"]), coordinates["scaling"]
        gamma = degree = None
        if "gamma" in family.parameters:
            gamma = coordinates.get("gamma") or _rounded(
                coordinates["relative_gamma"] / task.typical(family.base, scaling)
            )
        if "degree" in family.parameters:
            degree = max(coordinates["degree"], 1 if self.degree else family.min_degree)
        kernel = Kernel(family, gamma, degree)
        C = coordinates.get("C")
        if C is None:
            diagonal = float(np.abs(kernel.diagonal(task.sample(scaling))).mean())
            C = _rounded(coordinates["relative_C"] / (diagonal if 0 < diagonal < np.inf else 1))
        return Candidate(
            number, Config(family.name, gamma, degree, C, scaling), kernel, coordinates
        )

    def check_families(self, task: Task) -> None:
        """Try each family of the user's own on the data, before any trial depends on it."""
        for point in self.starts():
            if self.family(point["kernel"]) in FAMILIES:
                continue
            name, rows = point["kernel"], task.sample(point["scaling"])
            try:
                kernel = self.candidate(task, 0, point).kernel
                values = kernel(rows, rows)
                is_valid = np.isfinite(values).all() and kernel.is_positive_semidefinite(rows)
            except Exception as error:  # A user's formula may raise anything.
                raise KernelSearchError(f"The formula of {name!r} failed: {error!r}") from error
            if not is_valid:
                warn(
                    f"The kernel {name!r} is not positive semi-definite on this data, "
                    "so its fits may stop at a poor solution."
                )

    def warn_if_on_edge(self, winner: Trial) -> None:
        for parameter, axis in self.axes.items():
            value = getattr(winner.config, parameter)
            if value is None or axis.low == axis.high:
                continue
            share = axis.share_of(winner.coordinates[axis.name])
            # No degree is lower than 1.
            is_low = share <= _EDGE_SHARE and not (parameter == "degree" and axis.low == 1)
            if is_low or share >= 1 - _EDGE_SHARE:
                warn(
                    f"The best {parameter}, {value:.4g}, is at the {'low' if is_low else 'high'} "
                    f"end of its range. A wider range (--{parameter} LOW:HIGH) may do better."
                )


def _rounded(value: float) -> float:
    """Keep four digits, so that a value as it is printed reproduces the trial."""
    return float(f"{value:.4g}")
