"""KernelSVC"""

from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets

from kernelsearch._data.labels import check_classes
from kernelsearch._errors import KernelSearchError
from kernelsearch._estimators.kernel_machine import KernelMachine, check_number, check_weights
from kernelsearch._kernels.lookup import KernelLike
from kernelsearch._svm.problem import DEFAULT_MAX_ITER, Fit, TrainingSet
from kernelsearch._svm.solvers import solve


class KernelSVC(ClassifierMixin, KernelMachine):
    """A one-versus-one support vector classifier with any kernel family. It does no scaling.

    Parameters
    ----------
    kernel : str, KernelFamily or callable, default="gaussian"
        ``linear``, ``polynomial``, ``gaussian``, ``laplacian``, ``cauchy``, ``cauchy_laplace``,
        ``rbpf``, ``tanimoto``, ``chi2``, or a family of your own. ``precomputed`` and a function
        of two tables are taken as ``SVC`` takes them. ``polynomial`` is ``SVC``'s ``poly`` with
        ``coef0=1``, where ``SVC``'s own default is 0.
    gamma : float, "scale" or "auto", default="scale"
        For a family built on dot products or squared distances, ``"scale"`` is
        ``1 / (n_features * X.var())``, as in ``SVC``. For Euclidean distances it is the root of
        that, for L1 distances ``1 / (n_features * X.std())``, and for any other base one over its
        typical value. ``"auto"`` is ``1 / n_features``.
    degree : int, default=3
        Used by ``polynomial`` and ``rbpf``.
    C : float, default=1.0
        The cost of a margin error.
    class_weight : dict, "balanced" or None, default=None
        Multiplies ``C`` for each class. A class of weight 0 is never predicted.
    solver : {"fast", "sklearn"}, default="fast"
        The compiled solver, or scikit-learn's ``SVC`` on the whole kernel matrix.
    tol : float, default=1e-3
        The violation of the optimality conditions at which a fit stops.
    max_iter : int, default=10_000_000
        The cap on steps for each pair of classes, or -1 for none. Reaching it gives a warning.
    cache_size : float, default=1024
        The memory for kernel values, in MiB. Sparse rows and the kernels ``tanimoto``, ``chi2``,
        ``precomputed`` and callables need four bytes for each pair of training rows.

    Attributes
    ----------
    classes_, n_features_in_, feature_names_in_, support_, support_vectors_, n_support_, \
dual_coef_, coef_, intercept_, n_iter_, fit_status_
        As in ``SVC``. ``support_vectors_`` is filled for every kernel, and ``dual_coef_`` and
        ``coef_`` are dense for sparse rows too.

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
        kernel: KernelLike = "gaussian",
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

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit on dense or sparse rows ``X`` and their labels. A weight multiplies its row's C."""
        rows, labels, kernel = self._training_rows(X, y)
        if labels.dtype.kind not in "biu":  # Whole numbers always pass, and the check is slow.
            check_classification_targets(labels)
        classes, codes = np.unique(labels, return_inverse=True)
        check_classes("y", [str(label) for label in classes])
        train = TrainingSet.sort(rows, codes, check_weights(sample_weight, len(codes)))
        costs = float(self.C) * self._class_weights(classes, labels)
        if not train.row_costs(costs).any():
            raise KernelSearchError(
                "class_weight is zero for every row that counts. Give a class a positive weight."
            )
        return self._adopt(train, self._solve(partial(solve, train, kernel, costs)), classes)

    def _class_weights(self, classes: NDArray[Any], labels: NDArray[Any]) -> NDArray[np.float64]:
        if self.class_weight is None:
            return np.ones(len(classes))
        weights = compute_class_weight(self.class_weight, classes=classes, y=labels)
        for weight in weights.tolist():
            check_number(weight, "class_weight", may_be_zero=True)
        return weights

    def _adopt(self, train: TrainingSet, fit: Fit, classes: NDArray[Any]) -> Self:
        """Set every fitted attribute from ``fit``."""
        # With two classes, and only then, SVC's signs favour the second.
        self._adopt_machine(train, fit, sign=-1.0 if len(classes) == 2 else 1.0)
        self.classes_ = classes
        self.n_support_ = fit.n_support
        self.n_iter_ = fit.n_iter
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the class that wins most pairs, the first of them in a tie."""
        rows = self._new_rows(X)
        return self.classes_[self._machine.predict(rows)]

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return shape (n_samples,) for two classes, else (n_samples, n_classes), as ``SVC``."""
        rows = self._new_rows(X)
        blocks = self._machine.decision_blocks(rows)
        return np.concatenate([self._machine.class_scores(block) for block in blocks])
