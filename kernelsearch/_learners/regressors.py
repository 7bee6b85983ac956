"""Support vector regression and kernel ridge. Both are fitted to the standardised target."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from kernelsearch._data.target import Numbers, Outputs, Target
from kernelsearch._learners.config import Axis, Config, Span
from kernelsearch._learners.contract import Fitted
from kernelsearch._learners.kernel import KernelLearner
from kernelsearch._learners.machines import ValueMachine
from kernelsearch._learners.solved import Solved
from kernelsearch._scorers.contract import Needs
from kernelsearch._svm.problem import Fit, Limits, TrainingSet
from kernelsearch._svm.solvers import solve_ridge, solve_svr
from kernelsearch._transforms.contract import Rows

_DOUBLE_BYTES = 8


@dataclass(frozen=True)
class KernelRegressor(KernelLearner):
    task = "regression"

    def fit(self, train: Rows, config: Config, limits: Limits) -> Fitted:
        training_set, truth = train.memo.get("standardised", lambda: _standardised(train))
        fit = self.solve(training_set, config, limits)
        return SolvedRegressor(fit, training_set, truth, limits)

    @abstractmethod
    def solve(self, train: TrainingSet, config: Config, limits: Limits) -> Fit: ...


@dataclass(frozen=True)
class Svr(KernelRegressor):
    """``epsilon`` is in standard deviations of the training rows' target."""

    described = "support vector regressors (Drucker et al., 1997)"
    in_sklearn = 'KernelRegressor({kernel}, SVR(kernel="precomputed", C={C}, epsilon={epsilon}))'
    C_factor = 0.3

    @property
    def axes(self) -> tuple[Axis, ...]:
        return (*super().axes, Span("epsilon", 0.01, 0.5, openings=(0.1,)))

    def solve(self, train: TrainingSet, config: Config, limits: Limits) -> Fit:
        kernel = self.kernel(config)
        return solve_svr(train, kernel, config["C"], config["epsilon"], self.solver, limits)


@dataclass(frozen=True)
class Ridge(KernelRegressor):
    """scikit-learn's ``alpha`` is ``1 / C``."""

    described = "kernel ridge regressors"
    in_sklearn = 'KernelRegressor({kernel}, KernelRidge(kernel="precomputed", alpha=1 / {C}))'
    C_factor = 3.0

    def solve(self, train: TrainingSet, config: Config, limits: Limits) -> Fit:
        return solve_ridge(train, self.kernel(config), config["C"], limits)

    def least_bytes(self, n_rows: int, sample: Rows) -> int:
        return super().least_bytes(n_rows, sample) + ridge_bytes(n_rows)


def ridge_bytes(n_rows: int) -> int:
    """Return the size of the kernel matrix, with room for its padding."""
    return _DOUBLE_BYTES * (n_rows + 64) ** 2


class SolvedRegressor(Solved):
    @property
    def predictor(self) -> ValueMachine:
        return ValueMachine(self.fit.machine, self.truth.mean, self.truth.spread)

    def outputs(self, rows: Rows) -> Outputs:
        return self._in_own_units(np.vstack(list(self.decision_blocks(rows))))

    def on_training_rows(self, needs: Needs) -> tuple[Target, Outputs]:
        if self.fit.margins is None:
            return self.truth, self.predictor.outputs(self.training_set.X)
        return self.truth, self._in_own_units(self.fit.margins)

    def _in_own_units(self, decisions: np.ndarray) -> Outputs:
        return Outputs(self.truth.mean + self.truth.spread * decisions[:, 0])


def _standardised(train: Rows) -> tuple[TrainingSet, Numbers]:
    rows = train.that_count()
    truth = rows.target
    assert isinstance(truth, Numbers)
    values = (truth.values - truth.mean) / truth.spread
    return TrainingSet.of_values(rows.X, values, truth.weights), truth
