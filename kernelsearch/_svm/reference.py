"""The reference solver: scikit-learn's ``SVC`` and ``SVR`` on our kernels.

It shares no distances between fits, because LIBSVM's scalar inner loop takes most of its time.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import SVC, SVR

from kernelsearch._kernels.family import Kernel
from kernelsearch._svm.loss import Loss
from kernelsearch._svm.problem import Fit, KernelOverflowError, Limits, TrainingSet
from kernelsearch._svm.voting import Voting, pairs_by_class

_DOUBLE_BYTES = 8
# Stands for no upper bound, as a multiple of a row's own C.
_UNBOUNDED = 1e12


class _Quiet:
    """The caller reports the iteration cap.

    The only public way to silence scikit-learn's warning is a filter, which all threads share. If
    this private method is renamed, the warning shows, and nothing else changes.
    """

    def _warn_from_fit_status(self) -> None:
        pass


class _QuietSVC(_Quiet, SVC):
    pass


class _QuietSVR(_Quiet, SVR):
    pass


def fit_sklearn(train: TrainingSet, kernel: Kernel, loss: Loss, limits: Limits) -> Fit:
    # LIBSVM would drop the rows without weight, and then misread a precomputed matrix.
    rows = np.flatnonzero(loss.costs)
    limits.require(len(rows) ** 2 * _DOUBLE_BYTES, "The sklearn solver", "use the fast solver")
    gram, bounds = np.empty((len(rows), len(rows))), loss.costs[rows]
    TrainingSet(train.X[rows], train.y[rows], rows).fill_gram(gram, kernel, limits)
    if loss.ridge is not None:
        gram[np.diag_indices(len(rows))] += loss.ridge[rows]
        bounds = bounds * _UNBOUNDED
    options = {"kernel": "precomputed", "tol": limits.tol, "max_iter": limits.max_iter}
    if train.values is None:
        return _fit_classes(_QuietSVC(**options), train, kernel, rows, gram, bounds)
    svr = _fit(_QuietSVR(epsilon=loss.epsilon, **options), gram, train.values[rows], bounds)
    coefficients, n_iter = np.ascontiguousarray(svr.dual_coef_.T), np.array([svr.n_iter_])
    support, converged = rows[svr.support_], svr.fit_status_ == 0
    return Fit(kernel, train, support, coefficients, svr.intercept_, n_iter, converged)


def _fit_classes(
    svc: SVC,
    train: TrainingSet,
    kernel: Kernel,
    rows: NDArray[np.intp],
    gram: NDArray[np.float64],
    bounds: NDArray[np.float64],
) -> Fit:
    """Fit on ``rows``. A class that has none of them loses to every class that has some."""
    n_classes = len(train.counts)
    is_present = np.bincount(train.y[rows], minlength=n_classes) > 0
    first, second = Voting(n_classes).pairs
    intercepts = is_present[first].astype(np.float64) - is_present[second]
    n_iter, is_fitted = np.zeros(len(first), np.intp), is_present[first] & is_present[second]
    if not is_fitted.any():
        return Fit(kernel, train, rows[:0], np.zeros((0, n_classes - 1)), intercepts, n_iter, True)

    _fit(svc, gram, train.y[rows], bounds)
    # With two classes, and only then, SVC's decisions favour the second.
    sign = -1.0 if len(svc.classes_) == 2 else 1.0
    support = rows[svc.support_]
    coefficients = np.zeros((len(support), n_classes - 1))
    in_fitted_pair = is_fitted[pairs_by_class(n_classes)[train.y[support]]]
    coefficients[in_fitted_pair] = sign * svc.dual_coef_.T.ravel()
    intercepts[is_fitted], n_iter[is_fitted] = sign * svc.intercept_, svc.n_iter_
    return Fit(kernel, train, support, coefficients, intercepts, n_iter, svc.fit_status_ == 0)


def _fit(
    estimator: Any, gram: NDArray[np.float64], y: NDArray[Any], bounds: NDArray[np.float64]
) -> Any:
    try:
        return estimator.fit(gram, y, sample_weight=bounds)
    except ValueError as error:  # The input is valid, so the coefficients were not finite.
        raise KernelOverflowError from error
