"""KernelSVC"""

import warnings
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_scalar
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from kernelsearch._data.labels import check_classes
from kernelsearch._errors import KernelSearchError
from kernelsearch._kernels.distances import Base
from kernelsearch._kernels.family import Kernel, KernelFamily
from kernelsearch._kernels.lookup import find_family
from kernelsearch._svm.problem import DEFAULT_MAX_ITER, Fit, Limits, TrainingSet
from kernelsearch._svm.solvers import solve


class KernelSVC(ClassifierMixin, BaseEstimator):
    """A one-versus-one support vector classifier with any kernel family. It does no scaling.

    Parameters
    ----------
    kernel : str or KernelFamily, default="gaussian"
        ``linear``, ``polynomial``, ``gaussian``, ``laplacian``, ``cauchy``, ``cauchy_laplace``,
        ``rbpf``, or a family of your own.
    gamma : float or "scale", default="scale"
        For a family built on dot products or squared distances, ``"scale"`` is
        ``1 / (n_features * X.var())``, as in ``SVC``. For Euclidean distances it is the root of
        that, and for L1 distances ``1 / (n_features * X.std())``.
    degree : int, default=3
        Used by ``polynomial`` and ``rbpf``.
    C : float, default=1.0
        The cost of a margin error.
    class_weight : dict, "balanced" or None, default=None
        Multiplies ``C`` for each class.
    solver : {"fast", "sklearn"}, default="fast"
        The compiled solver, or scikit-learn's ``SVC`` on the whole kernel matrix.
    tol : float, default=1e-3
        The violation of the optimality conditions at which a fit stops.
    max_iter : int, default=10_000_000
        The cap on steps for each pair of classes, or -1 for none. Reaching it gives a warning.
    cache_size : float, default=1024
        The memory for kernel values, in MiB.

    Attributes
    ----------
    classes_, n_features_in_, feature_names_in_, support_, support_vectors_, n_support_, \
dual_coef_, intercept_, n_iter_, fit_status_
        As in ``SVC``. ``support_vectors_`` is filled for every kernel.

    Examples
    --------
    >>> from kernelsearch import KernelSVC
    >>> svc = KernelSVC(kernel="cauchy_laplace", gamma=0.1).fit([[0], [1], [4], [5]], [0, 0, 1, 1])
    >>> svc.predict([[0.5], [4.5]])
    array([0, 1])
    """

    def __init__(
        self,
        *,
        kernel: str | KernelFamily = "gaussian",
        gamma: float | str | None = "scale",
        degree: int | None = 3,
        C: float = 1.0,
        class_weight: dict[Any, float] | str | None = None,
        solver: str = "fast",
        tol: float = 1e-3,
        max_iter: int = DEFAULT_MAX_ITER,
        cache_size: float = 1024,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.C = C
        self.class_weight = class_weight
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.cache_size = cache_size

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit on ``X`` of shape (n_samples, n_features) and its labels ``y``."""
        for name in ("C", "tol", "cache_size"):
            _check_positive(getattr(self, name), name)
        check_scalar(self.max_iter, "max_iter", Integral, min_val=-1)
        rows, labels = validate_data(self, X, y, dtype=np.float64, order="C")
        check_classification_targets(labels)
        classes, codes = np.unique(labels, return_inverse=True)
        check_classes("y", [str(label) for label in classes])
        weights = compute_class_weight(self.class_weight, classes=classes, y=labels)
        for weight in weights:
            _check_positive(weight, "class_weight")
        train = TrainingSet.sort(rows, codes)
        fit = self._solve(train, self._kernel_for(rows), self.C * weights)
        if not fit.converged:
            warnings.warn(
                f"The solver did not converge: it ran out of steps (max_iter={self.max_iter}) "
                "or of precision. Scale the features, lower C, or allow more steps.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self._adopt(train, fit, classes)

    def _adopt(self, train: TrainingSet, fit: Fit, classes: NDArray[Any]) -> Self:
        """Set every fitted attribute from ``fit``."""
        self._machine = machine = fit.machine
        self.classes_ = classes
        self.n_features_in_ = train.X.shape[1] - (fit.kernel.family.base == "precomputed")
        self.support_ = train.order[fit.support]
        self.support_vectors_ = machine.support_vectors
        self.n_support_ = machine.n_support
        # With two classes, and only then, SVC's signs favour the second.
        sign = -1.0 if len(classes) == 2 else 1.0
        self.dual_coef_ = sign * machine.coefficients.T
        self.intercept_ = sign * machine.intercepts
        self.n_iter_ = fit.n_iter
        self.fit_status_ = int(not fit.converged)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the class that wins most pairs, the first of them in a tie."""
        rows = self._checked(X)
        return self.classes_[self._machine.predict(rows)]

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return shape (n_samples,) for two classes, else (n_samples, n_classes), as ``SVC``."""
        rows = self._checked(X)
        return np.concatenate(
            [self._machine.class_scores(block) for block in self._machine.decision_blocks(rows)]
        )

    def _checked(self, X: ArrayLike) -> NDArray[np.float64]:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, order="C", reset=False)

    def _kernel_for(self, X: NDArray[np.float64]) -> Kernel:
        family = find_family(self.kernel)
        gamma = degree = None
        if "gamma" in family.parameters:
            gamma = _scale(family.base, X) if self.gamma == "scale" else self.gamma
            _check_positive(gamma, "gamma")
        if "degree" in family.parameters:
            degree = check_scalar(self.degree, "degree", Integral, min_val=1)
        return Kernel(family, gamma, degree)  # type: ignore[arg-type]

    def _solve(self, train: TrainingSet, kernel: Kernel, costs: NDArray[np.float64]) -> Fit:
        max_iter = self.max_iter if self.max_iter >= 0 else np.iinfo(np.intc).max
        limits = Limits(self.tol, max_iter, int(self.cache_size * 2**20))
        # Compiled code does not see Ctrl-C, but a thread that waits for it does.
        pool = ThreadPoolExecutor(1)
        try:
            return pool.submit(solve, train, kernel, costs, self.solver, limits).result()
        finally:
            limits.cancelled[0] = True
            pool.shutdown(wait=False)


def _scale(base: Base, X: NDArray[np.float64]) -> float:
    n_features, variance = X.shape[1], float(X.var())
    if variance == 0:
        return 1.0
    if base == "manhattan":
        return 1 / (n_features * variance**0.5)
    return (n_features * variance) ** (-0.5 if base == "euclidean" else -1)


def _check_positive(value: Any, name: str) -> None:
    if not (isinstance(value, Real) and 0 < float(value) < np.inf):
        raise KernelSearchError(f"{name} must be a positive, finite number, not {value!r}.")
