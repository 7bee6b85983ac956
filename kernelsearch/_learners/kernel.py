"""What all kernel learners share: their axes, and how coordinates become absolute parameters.

Unless the user gives a range, gamma is sampled relative to the data's typical distance and C
relative to the kernel's diagonal. Good values then lie close together for every family and
scaling, so that what the sampler learns about one carries over to the others.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from kernelsearch._errors import KernelSearchError, warn
from kernelsearch._kernels.builtin import FAMILIES
from kernelsearch._kernels.distances import Base, is_distance, typical
from kernelsearch._kernels.family import Kernel, KernelFamily
from kernelsearch._learners.config import SMALL_RELATIVE_GAMMA, Axis, Config, Options, Point, Span
from kernelsearch._learners.contract import Learner, Width
from kernelsearch._memo import Memo
from kernelsearch._svm.problem import matrix_bytes
from kernelsearch._transforms.contract import Rows

Range = tuple[float, float]

_RELATIVE_GAMMA, _RELATIVE_C, _DEGREES = (0.01, 20.0), (0.1, 1000.0), (1, 5)
_GAMMA_REACH, _C_REACH = (0.001, 500.0), (0.001, 1e7)
# Where each family opens, as shares of the ranges: a soft margin for noisy data, a wide kernel,
# and a narrow one with a hard margin for clean data.
_GAMMA_OPENINGS, _C_OPENINGS, _OPENING_DEGREE = (0.6, 0.25, 0.72), (0.28, 0.6, 0.7), 2
# A little under the limit, so that rounding gamma cannot take it over.
_SMALL_GAMMA_AIM = 0.99 * SMALL_RELATIVE_GAMMA
_C_STEP = 4.0
_SHARED_PARAMETERS = ("kernel", "gamma", "degree", "C")
# Multiples of the typical distance, among which a kernel's halfway point is looked for.
_DISTANCE_GRID = np.geomspace(1e-12, 1e12, 961)
_FAR = 1e100


@dataclass(frozen=True)
class KernelLearner(Learner):
    """``gamma``, ``C`` and ``degree`` are absolute ranges that the user gave, or None."""

    task: ClassVar[str]
    # For a methods paragraph: "We trained ...".
    described: ClassVar[str]
    # The same learner as source code, from scikit-learn or ``_export.recipes``. Its fields are the
    # config's and ``class_weight``. A class that does not state its own cannot be in a script.
    in_sklearn: ClassVar[str]
    # Its best C beside an SVC's. The factor lets all learners share one axis.
    C_factor: ClassVar[float] = 1.0

    _: KW_ONLY
    kernels: tuple[KernelFamily, ...] = FAMILIES
    gamma: Range | None = None
    C: Range | None = None
    degree: Range | None = None
    solver: str = "fast"
    _traced: Memo = field(default_factory=Memo, init=False, repr=False, compare=False)

    @property
    def axes(self) -> tuple[Axis, ...]:
        used = {name for family in self.kernels for name in family.parameters}
        axes: list[Axis] = [Options("kernel", tuple(self.families))]
        if "gamma" in used:
            axes.append(_span("gamma", self.gamma, _RELATIVE_GAMMA, _GAMMA_REACH, _GAMMA_OPENINGS))
        if "degree" in used:
            low, high = self.degree or _DEGREES
            opening = int(np.clip(_OPENING_DEGREE, low, high))
            axes.append(Span("degree", low, high, openings=(opening,), is_whole=True))
        return (*axes, _span("C", self.C, _RELATIVE_C, _C_REACH, _C_OPENINGS))

    @cached_property
    def own_axes(self) -> dict[str, Axis]:
        """The axes that not every kernel learner has, by their parameters."""
        return {a.parameter: a for a in self.axes if a.parameter not in _SHARED_PARAMETERS}

    @property
    def families(self) -> Mapping[str, Point]:
        return {family.name: {"kernel": family.name} for family in self.kernels}

    def kernel(self, config: Mapping[str, Any]) -> Kernel:
        """All folds get the same object, so that its formula is traced once."""
        name, gamma, degree = key = config["kernel"], config["gamma"], config["degree"]
        return self._traced.get(key, lambda: Kernel(self._family(name), gamma, degree))

    def parameters(self, point: Point, sample: Rows) -> dict[str, Any]:
        kernel = self._kernel_at(point, sample)
        C = point.get("C") or rounded(self.C_factor * point["relative_C"] / _height(kernel, sample))
        shared = {"kernel": point["kernel"], "gamma": kernel.gamma, "degree": kernel.degree, "C": C}
        own = {name: point[axis.name] for name, axis in self.own_axes.items()}
        return shared | {name: rounded(x) if isinstance(x, float) else x for name, x in own.items()}

    def width(self, config: Config, sample: Rows) -> Width:
        kernel = self.kernel(config)
        if kernel.family.base == "precomputed":
            return Width()
        distance = _typical(kernel.family.base, sample)
        relative_gamma = None if kernel.gamma is None else kernel.gamma * distance
        return Width(relative_gamma, locality(kernel, distance))

    def toward_small_gamma(self, best: Point, small: Point | None, sample: Rows) -> Iterator[Point]:
        """Good settings lie along a ridge, on which C makes up for a kernel that varies less."""
        if "gamma" not in self._family(best["kernel"]).parameters:
            return
        C = "C" if self.C else "relative_C"
        on_ridge = self._along_ridge(best, sample)
        yield on_ridge
        centre = small or on_ridge
        for factor in (_C_STEP, 1 / _C_STEP, _C_STEP**2, 1 / _C_STEP**2):
            yield centre | {C: centre[C] * factor}

    def check(self, point: Point, sample: Rows) -> None:
        """Try a family of the user's own on the data, before any trial depends on it."""
        name = point["kernel"]
        if self._family(name) in FAMILIES:
            return
        try:
            kernel = self._kernel_at(point, sample)
            is_finite = np.isfinite(kernel(sample.X, sample.X)).all()
            is_valid = is_finite and kernel.is_positive_semidefinite(sample.X)
        except KernelSearchError:
            raise
        except Exception as error:  # A user's formula may raise anything.
            raise KernelSearchError(f"The formula of {name!r} failed: {error!r}") from error
        if not is_valid:
            warn(
                f"The kernel {name!r} is not positive semi-definite on this data, "
                "so its fits may stop at a poor solution."
            )

    def least_bytes(self, n_rows: int, sample: Rows) -> int:
        own = max(matrix_bytes(n_rows, sample.X, family) for family in self.kernels)
        # scikit-learn's solver is given the whole kernel matrix, in double precision.
        return own + (8 * n_rows**2 if self.solver == "sklearn" else 0)

    def _family(self, name: str) -> KernelFamily:
        return next(family for family in self.kernels if family.name == name)

    def _kernel_at(self, point: Point, sample: Rows) -> Kernel:
        family, gamma, degree = self._family(point["kernel"]), None, None
        if "gamma" in family.parameters:
            gamma = point.get("gamma") or rounded(
                point["relative_gamma"] / _typical(family.base, sample)
            )
        if "degree" in family.parameters:
            degree = max(point["degree"], 1 if self.degree else family.min_degree)
        return Kernel(family, gamma, degree)

    def _along_ridge(self, point: Point, sample: Rows) -> Point:
        """Return the point with the largest small gamma, and a C that keeps the fit as stiff."""
        distance = _typical(self._family(point["kernel"]).base, sample)
        if self.gamma:
            moved = point | {"gamma": _SMALL_GAMMA_AIM / distance}
        else:
            moved = point | {"relative_gamma": _SMALL_GAMMA_AIM}

        def contrast(at: Point) -> float:
            kernel = self._kernel_at(at, sample)
            difference = float(np.ptp(kernel.profile(np.array([0.0, distance])))) or 1.0
            return difference if self.C else difference / _height(kernel, sample)

        C = "C" if self.C else "relative_C"
        return moved | {C: point[C] * contrast(point) / contrast(moved)}


def locality(kernel: Kernel, typical_distance: float) -> float | None:
    """Return the typical distance over that at which the kernel has fallen halfway to its limit.

    The distance is in the units of the family's base. A kernel that does not fall gives None.
    """
    if not is_distance(kernel.family.base):
        return None
    peak, limit = kernel.profile(np.array([0.0, _FAR]))
    if not (np.isfinite(limit) and peak > limit):
        return None
    fallen = (peak - kernel.profile(typical_distance * _DISTANCE_GRID)) / (peak - limit)
    halfway = np.exp(np.interp(0.5, np.maximum.accumulate(fallen), np.log(_DISTANCE_GRID)))
    return rounded(halfway ** (-0.5 if kernel.family.base == "sqeuclidean" else -1.0))


def rounded(value: float) -> float:
    """Keep four digits, so that a value as it is printed reproduces the trial."""
    return float(f"{value:.4g}")


def _span(
    name: str, given: Range | None, default: Range, reach: Range, shares: tuple[float, ...]
) -> Span:
    low, high = given or default
    openings = tuple(low * (high / low) ** share for share in shares)
    if given:
        return Span(name, low, high, openings=openings)
    return Span(f"relative_{name}", low, high, openings=openings, reach=reach)


def _typical(base: Base, sample: Rows) -> float:
    if base == "euclidean":
        return math.sqrt(_typical("sqeuclidean", sample))
    return sample.memo.get(("typical", base), lambda: typical(base, sample.X))


def _height(kernel: Kernel, sample: Rows) -> float:
    """Return the mean of k(x, x), which a relative C is divided by."""
    height = float(np.abs(kernel.diagonal(sample.X)).mean())
    return height if 0 < height < np.inf else 1.0
