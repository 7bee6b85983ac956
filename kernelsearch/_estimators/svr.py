"""KernelSVR"""

from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import RegressorMixin
from sklearn.utils import check_array

from kernelsearch._estimators.kernel_machine import KernelMachine, check_number, check_weights
from kernelsearch._kernels.lookup import KernelLike
from kernelsearch._svm.problem import DEFAULT_MAX_ITER, Fit, TrainingSet
from kernelsearch._svm.solvers import solve_svr


class KernelSVR(RegressorMixin, KernelMachine):
    """ε-insensitive support vector regression with any kernel family. It scales neither X nor y.

    Parameters
    ----------
    kernel, gamma, degree
        As in ``KernelSVC``.
    C : float, default=1.0
        The cost of each unit of error beyond ``epsilon``.
    epsilon : float, default=0.1
        The largest error that costs nothing, in the units of ``y``.
    solver : {"fast", "sklearn"}, default="fast"
        The compiled solver, or scikit-learn's ``SVR`` on the whole kernel matrix.
    tol, max_iter, cache_size
        As in ``KernelSVC``. ``tol`` is in the units of ``y``.

    Attributes
    ----------
    n_features_in_, feature_names_in_, support_, support_vectors_, n_support_, dual_coef_, \
coef_, intercept_, n_iter_, fit_status_
        As in ``SVR``. ``support_vectors_`` is filled for every kernel, and ``dual_coef_`` and
        ``coef_`` are dense for sparse rows too.

    Examples
    --------
    >>> from kernelsearch import KernelSVR
    >>> svr = KernelSVR(kernel="linear", C=100, epsilon=0).fit([[0], [1], [4]], [1, 3, 9])
    >>> svr.predict([[2], [3]]).round(2)
    array([5., 7.])
    """

    def __init__(
        self,
        *,
        kernel: KernelLike = "gaussian",
        gamma: float | str | None = "scale",
        degree: int | None = 3,
        C: float = 1.0,
        epsilon: float = 0.1,
        solver: str = "fast",
        tol: float = 1e-3,
        max_iter: int = DEFAULT_MAX_ITER,
        cache_size: float = 1024,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.C = C
        self.epsilon = epsilon
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.cache_size = cache_size

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit on dense or sparse rows ``X`` and their values. A weight multiplies its row's C."""
        epsilon = check_number(self.epsilon, "epsilon", may_be_zero=True)
        rows, target, kernel = self._training_rows(X, y)
        values = check_array(target, ensure_2d=False, dtype=np.float64, input_name="y")
        train = TrainingSet.of_values(rows, values, check_weights(sample_weight, len(values)))
        fit = self._solve(partial(solve_svr, train, kernel, float(self.C), epsilon))
        return self._adopt(train, fit)

    def _adopt(self, train: TrainingSet, fit: Fit) -> Self:
        """Set every fitted attribute from ``fit``."""
        self._adopt_machine(train, fit, sign=1.0)
        self.n_support_ = fit.n_support[:1]
        self.n_iter_ = int(fit.n_iter[0])
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return the predicted values, of shape (n_samples,)."""
        rows = self._new_rows(X)
        return self._machine.decisions(rows)[:, 0]
