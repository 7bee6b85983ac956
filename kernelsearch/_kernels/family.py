"""The declaration of a kernel family, and one member of it."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsearch._errors import KernelSearchError, unknown_name
from kernelsearch._kernels.distances import BASES, Base, Rows, on_diagonal, pairwise
from kernelsearch._kernels.program import Program, trace

_PARAMETERS = ("gamma", "degree")
# Eigenvalues this far below zero, relative to the largest, are not rounding errors.
_EIGENVALUE_TOLERANCE = 1e-8


@dataclass(frozen=True)
class KernelFamily:
    """A family of kernels ``k(x, z) = formula(base(x, z), **parameters)``.

    Parameters
    ----------
    name : str
        The name shown in results.
    base : str or callable
        The quantity between two rows that ``formula`` receives:

        - ``"dot"``, ``"sqeuclidean"``, ``"euclidean"`` or ``"manhattan"``;
        - ``"tanimoto"``, the similarity ``⟨x, z⟩ / (‖x‖² + ‖z‖² − ⟨x, z⟩)``, which is 1 for equal
          rows and 0 for rows with nothing in common;
        - ``"chi2"``, the distance ``Σ (x − z)² / (x + z)``, for features that are not negative;
        - ``"precomputed"``, the values of a square matrix that is given in place of the features;
        - a function of two tables that returns a value for each pair of their rows.

        Only the first four, on dense rows, can do without a whole matrix in memory.
    formula : callable
        An elementwise NumPy function of ``base``, with each of ``parameters`` as a keyword.
        Arithmetic, powers, ``exp``, ``log``, ``sqrt``, ``tanh``, ``abs``, ``maximum`` and
        ``minimum`` are compiled and can be exported. A formula that uses anything else can be
        searched, as long as its kernel matrix fits in memory.
    parameters : tuple of {"gamma", "degree"}, default=("gamma",)
        What the search varies. ``gamma`` is drawn on the scale of ``1 / base``.
    min_degree : int, default=1
        The lowest degree that is searched by default.

    Examples
    --------
    >>> from kernelsearch import KernelFamily
    >>> family = KernelFamily(
    ...     name="inverse_multiquadric",
    ...     base="sqeuclidean",
    ...     formula=lambda distance, gamma: (1 + gamma * distance) ** -0.5,
    ... )
    """

    name: str
    base: Base
    formula: Callable[..., Any]
    parameters: tuple[str, ...] = ("gamma",)
    _: KW_ONLY
    min_degree: int = 1

    def __post_init__(self) -> None:
        if not callable(self.base) and self.base not in BASES:
            raise unknown_name("kernel base", self.base, BASES)
        if isinstance(self.parameters, str):
            raise KernelSearchError(f"parameters must be a tuple, such as ({self.parameters!r},).")
        for parameter in self.parameters:
            if parameter not in _PARAMETERS:
                raise unknown_name("kernel parameter", parameter, _PARAMETERS)


@dataclass(frozen=True)
class Kernel:
    """A family with its parameters fixed. Those that it does not use are ignored."""

    family: KernelFamily
    gamma: float | None = None
    degree: int | None = None

    def __call__(self, X: Rows, Z: Rows) -> NDArray[np.float64]:
        """Return the kernel matrix, of shape ``(len(X), len(Z))``."""
        return self.profile(pairwise(self.family.base, X, Z))

    def profile(self, base_values: Any) -> Any:
        """Return the kernel's value at each distance or dot product."""
        parameters = {name: getattr(self, name) for name in self.family.parameters}
        # Overflow is reported by the solver, which sees the values that it causes.
        with np.errstate(all="ignore"):
            return self.family.formula(base_values, **parameters)

    def diagonal(self, X: Rows) -> NDArray[np.float64]:
        return self.profile(on_diagonal(self.family.base, X))

    @cached_property
    def program(self) -> Program | None:
        return trace(self.profile)

    @cached_property
    def at_zero(self) -> float:
        """The value where the base is 0."""
        return float(self.profile(np.zeros(1))[0])

    def is_positive_semidefinite(self, X: Rows) -> bool:
        eigenvalues = np.linalg.eigvalsh(self(X, X))
        return bool(eigenvalues[0] >= -_EIGENVALUE_TOLERANCE * np.abs(eigenvalues).max())
