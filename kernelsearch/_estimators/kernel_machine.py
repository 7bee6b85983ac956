"""What ``KernelSVC`` and ``KernelSVR`` share: their input, kernel and call to a solver."""

import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral, Number, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_array, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from kernelsearch._errors import KernelSearchError
from kernelsearch._kernels.distances import COMPILED_BASES, Base, Rows, typical
from kernelsearch._kernels.family import Kernel, KernelFamily
from kernelsearch._kernels.lookup import KernelLike, find_family
from kernelsearch._kernels.sparse import as_csr
from kernelsearch._svm.machine import is_linear
from kernelsearch._svm.problem import Fit, Limits, TrainingSet

_ROW_FORMAT = {"accept_sparse": "csr", "dtype": np.float64, "order": "C"}


class KernelMachine(BaseEstimator):
    kernel: KernelLike
    gamma: float | str | None
    degree: int | None
    C: float
    solver: str
    tol: float
    max_iter: int
    cache_size: float

    # The training set, if it is no table but texts or graphs that a callable kernel compares.
    _objects: Any = None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        base = self.kernel.base if isinstance(self.kernel, KernelFamily) else self.kernel
        tags.input_tags.pairwise = base == "precomputed"
        tags.input_tags.sparse = base != "precomputed"
        return tags

    @property
    def coef_(self) -> NDArray[np.float64]:
        """The weights of the features, for the linear kernel."""
        check_is_fitted(self)
        if not is_linear(self._machine.kernel):
            raise AttributeError("coef_ is only available when using a linear kernel")
        return self._sign * self._machine.normals()

    def _training_rows(self, X: Any, y: ArrayLike) -> tuple[Rows, NDArray[Any], Kernel]:
        """Check the parameters and the data, and return the rows as the solver takes them."""
        for name in ("C", "tol", "cache_size"):
            check_number(getattr(self, name), name)
        check_scalar(self.max_iter, "max_iter", Integral, min_val=-1)
        family = find_family(self.kernel)
        self._objects = X if callable(self.kernel) and _holds_objects(X) else None
        if self._objects is not None:
            family = find_family("precomputed")
        rows, target = validate_data(self, self._as_table(X), y, **_ROW_FORMAT)
        if family.base == "precomputed":
            if rows.shape[0] != rows.shape[1]:
                raise KernelSearchError(
                    f"A precomputed kernel matrix must be square, but X has shape {rows.shape}. "
                    "Give the kernel between each two training rows."
                )
            rows = _with_indices(rows)
        return rows, target, self._kernel_for(family, rows)

    def _new_rows(self, X: Any) -> Rows:
        check_is_fitted(self)
        rows = validate_data(self, self._as_table(X), reset=False, **_ROW_FORMAT)
        return _with_indices(rows) if self._machine.kernel.family.base == "precomputed" else rows

    def _as_table(self, X: Any) -> Any:
        if self._objects is None or not callable(self.kernel):
            return X
        return self.kernel(X, self._objects)

    def _kernel_for(self, family: KernelFamily, X: Rows) -> Kernel:
        gamma = degree = None
        if "gamma" in family.parameters:
            if self.gamma == "scale":
                gamma = _scale(family.base, X)
            elif self.gamma == "auto":
                gamma = 1 / X.shape[1]
            else:
                gamma = check_number(self.gamma, "gamma")
        if "degree" in family.parameters:
            degree = int(check_scalar(self.degree, "degree", Integral, min_val=1))
        return Kernel(family, gamma, degree)

    def _solve(self, solve: Callable[[str, Limits], Fit]) -> Fit:
        limits = Limits(
            tol=float(self.tol),
            max_iter=int(self.max_iter) if self.max_iter >= 0 else np.iinfo(np.intc).max,
            cache_bytes=int(float(self.cache_size) * 2**20),
            more_memory="Raise cache_size",
        )
        # Compiled code does not see Ctrl-C, but a thread that waits for it does.
        pool = ThreadPoolExecutor(1)
        try:
            fit = pool.submit(solve, self.solver, limits).result()
        finally:
            limits.cancelled[0] = True
            pool.shutdown(wait=False)
        if not fit.converged:
            warnings.warn(
                f"The solver did not converge: it ran out of steps (max_iter={self.max_iter}) "
                "or of precision. Scale the features, lower C, or allow more steps.",
                ConvergenceWarning,
                stacklevel=3,
            )
        return fit

    def _adopt_machine(self, train: TrainingSet, fit: Fit, sign: float) -> None:
        """Set the attributes that both estimators have. ``sign`` multiplies the decisions."""
        self._machine, self._sign = fit.machine, sign
        vectors = fit.machine.support_vectors
        if fit.kernel.family.base == "precomputed":
            vectors = vectors[:, :-1]
        self.n_features_in_ = vectors.shape[1]
        self.support_ = train.order[fit.support]
        self.support_vectors_ = vectors
        self.dual_coef_ = sign * fit.coefficients.T
        self.intercept_ = sign * fit.intercepts
        self.fit_status_ = int(not fit.converged)


def check_number(value: Any, name: str, *, may_be_zero: bool = False) -> float:
    if isinstance(value, Real) and (0 < float(value) < np.inf or (may_be_zero and value == 0)):
        return float(value)
    rule = "0 or a positive" if may_be_zero else "a positive"
    raise KernelSearchError(f"{name} must be {rule}, finite number, not {value!r}.")


def check_weights(sample_weight: ArrayLike | None, n_rows: int) -> NDArray[np.float64] | None:
    if sample_weight is None:
        return None
    if isinstance(sample_weight, Real):
        sample_weight = np.full(n_rows, sample_weight)
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weights.shape != (n_rows,):
        raise KernelSearchError(
            f"sample_weight has shape {weights.shape}. Give one for each of the {n_rows:,} rows."
        )
    if weights.min() < 0:
        raise KernelSearchError(
            f"sample_weight must not be negative, but one is {weights.min():g}. "
            "A weight of 0 leaves a row out."
        )
    if not weights.any():
        raise KernelSearchError("Every sample_weight is zero. Give some rows a positive weight.")
    return weights


def _holds_objects(X: Any) -> bool:
    if len(getattr(X, "shape", ())) == 2:
        return False
    items = np.asarray(X, dtype=object)
    return items.ndim == 1 and len(items) > 0 and not isinstance(items[0], Number)


def _with_indices(matrix: Rows) -> NDArray[np.float64]:
    if issparse(matrix):
        raise KernelSearchError(
            "A sparse precomputed kernel matrix is not supported. Pass X.toarray()."
        )
    return np.column_stack([matrix, np.arange(len(matrix))])


def _scale(base: Base, X: Rows) -> float:
    if base not in COMPILED_BASES:
        return 1 / typical(base, X)
    n_features = X.shape[1]
    variance = float(as_csr(X).power(2).mean() - X.mean() ** 2 if issparse(X) else X.var())
    if variance <= 0:
        return 1.0
    if not np.isfinite(variance):
        raise KernelSearchError(
            "The variance of X is too large for gamma='scale'. Scale the features, or give gamma."
        )
    if base == "manhattan":
        return 1 / (n_features * variance**0.5)
    return (n_features * variance) ** (-0.5 if base == "euclidean" else -1)
