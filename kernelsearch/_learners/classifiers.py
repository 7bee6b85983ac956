"""Support vector classifiers, with either soft margin."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.target import Classes, Outputs, Target
from kernelsearch._learners.config import Config
from kernelsearch._learners.contract import Fitted
from kernelsearch._learners.kernel import KernelLearner
from kernelsearch._learners.machines import Constant, VotingMachine, vote
from kernelsearch._learners.probes import Probes
from kernelsearch._learners.solved import Solved
from kernelsearch._scorers.contract import Needs
from kernelsearch._svm.problem import Limits, TrainingSet
from kernelsearch._svm.solvers import solve
from kernelsearch._svm.voting import pair_number
from kernelsearch._transforms.contract import Rows


@dataclass(frozen=True)
class Svc(KernelLearner):
    task = "classification"
    described = "support vector classifiers (Cortes and Vapnik, 1995)"
    in_sklearn = "KernelClassifier({kernel}, {C}, classes, {class_weight})"
    is_squared: ClassVar[bool] = False

    def fit(self, train: Rows, config: Config, limits: Limits) -> Fitted:
        training_set, truth, classes = train.memo.get("by class", lambda: _by_class(train))
        if len(classes) == 1:
            return Fitted(Constant(int(classes[0]), len(truth.classes)), train)
        costs = config["C"] * truth.class_costs()[classes]
        kernel = self.kernel(config)
        fit = solve(training_set, kernel, costs, self.solver, limits, squared=self.is_squared)
        return SolvedClassifier(fit, training_set, truth, limits)


@dataclass(frozen=True)
class SquaredSvc(Svc):
    described = "support vector classifiers with the 2-norm soft margin"
    in_sklearn = "KernelClassifier({kernel}, {C}, classes, {class_weight}, squared=True)"
    is_squared = True
    C_factor = 0.5


class SolvedClassifier(Solved):
    @cached_property
    def classes(self) -> NDArray[np.intp]:
        """The classes that the training rows have, which the machine numbers from 0."""
        return self.truth.values[self.training_set.starts[:-1]]

    @property
    def predictor(self) -> VotingMachine:
        return VotingMachine(self.fit.machine, self.classes, len(self.truth.classes))

    def outputs(self, rows: Rows) -> Outputs:
        return vote(self.decision_blocks(rows), self.classes, len(self.truth.classes))

    def trace(self, probes: Probes) -> NDArray[np.float64] | None:
        """Return each segment's own pairwise decision, which has no kinks where rivals change."""
        if not self.has_shape:
            return None
        first, second = (
            np.searchsorted(self.classes, end) for end in (probes.lower, probes.higher)
        )
        pairs = pair_number(first, second, len(self.classes))
        decisions = np.vstack(list(self.decision_blocks(probes.rows)))
        by_segment = decisions.reshape(len(pairs), -1, decisions.shape[1])
        return by_segment[np.arange(len(pairs)), :, pairs]

    def on_training_rows(self, needs: Needs) -> tuple[Target, Outputs]:
        """The solver's margins settle most rows, so that few have to be predicted."""
        margins, X, y = self.fit.margins, self.training_set.X, self.training_set.y
        if margins is not None and len(self.truth.classes) == 2:
            scores = np.where(y == 1, 1, -1) * margins[:, 0]
            return self.truth, Outputs((scores >= 0).astype(np.intp), scores)
        if margins is None or needs in ("scores", "probabilities"):
            return self.truth, self.predictor.outputs(X)
        n_rivals = len(self.classes) - 1
        wins = (margins > 0) @ np.ones(n_rivals)
        # A row whose class wins all of its pairs has won the vote.
        predictions, is_open = self.classes[y], wins < n_rivals
        if needs == "hits":
            # The mean class gets n_rivals / 2 votes, so one with fewer has lost. With exactly that
            # many it can only tie with all the others, and a tie goes to the first class.
            has_lost = (2 * wins < n_rivals) | ((2 * wins == n_rivals) & (y > 0))
            any_other_class = self.classes[y[has_lost] - 1]
            predictions[has_lost], is_open = any_other_class, is_open & ~has_lost
        if is_open.any():
            predictions[is_open] = self.predictor.outputs(X[is_open]).predictions
        return self.truth, Outputs(predictions)


def _by_class(train: Rows) -> tuple[TrainingSet, Any, NDArray[np.intp]]:
    """Return the solver's rows, their target in the same order, and the classes that they have."""
    assert isinstance(train.target, Classes)
    rows = train.that_count()
    classes, y = np.unique(rows.target.values, return_inverse=True)
    training_set = TrainingSet.sort(rows.X, y, rows.target.weights)
    return training_set, rows.target.take(training_set.order), classes
