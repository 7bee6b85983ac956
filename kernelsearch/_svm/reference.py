"""The reference solver: scikit-learn's ``SVC`` on our kernels."""

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import SVC

from kernelsearch._kernels.family import Kernel
from kernelsearch._svm.problem import Fit, KernelOverflowError, Limits, TrainingSet, machine_from

_DOUBLE_BYTES = 8


class _QuietSVC(SVC):
    """The caller reports the iteration cap, and warning filters are not safe in threads."""

    def _warn_from_fit_status(self) -> None:
        pass


def fit_sklearn(
    train: TrainingSet, kernel: Kernel, costs: NDArray[np.float64], limits: Limits
) -> Fit:
    """Train with ``costs[c]`` as the ``C`` of class ``c``."""
    limits.require(len(train.y) ** 2 * _DOUBLE_BYTES, "The sklearn solver", "use the fast solver")
    svc = _QuietSVC(
        kernel="precomputed",
        class_weight=dict(enumerate(costs)),
        tol=limits.tol,
        max_iter=limits.max_iter,
    )
    gram = np.empty((len(train.y), len(train.y)))
    train.fill_gram(gram, kernel, limits)
    try:
        svc.fit(gram, train.y)
    except ValueError as error:  # The input is valid, so the coefficients were not finite.
        raise KernelOverflowError from error
    # With two classes, and only then, SVC's decisions favour the second.
    sign = -1.0 if len(costs) == 2 else 1.0
    support = svc.support_.astype(np.intp)
    machine = machine_from(kernel, train, support, sign * svc.dual_coef_.T, sign * svc.intercept_)
    return Fit(machine, support, svc.n_iter_.astype(np.intp), svc.fit_status_ == 0)
