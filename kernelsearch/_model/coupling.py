"""Probabilities from the pairwise decisions of one machine.

Each pair's decision becomes log-odds through Platt's (1999) sigmoid. The pairs are coupled in
the closed form of Price et al. (1995): ``p[i] ∝ 1 / (1 + sum_j exp(-log_odds[i, j]))``.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.target import Outputs
from kernelsearch._learners.machines import VotingMachine
from kernelsearch._parts import Part

# Far from overflow, even in single precision and summed over all classes.
MAX_LOG_ODDS = 50.0


class Evidence(NamedTuple):
    """Out-of-fold decisions, each of a pair that its row's class belongs to."""

    pairs: NDArray[np.intp]
    decisions: NDArray[np.float64]
    is_first: NDArray[np.bool_]
    weights: NDArray[np.float64]

    @classmethod
    def join(cls, parts: Sequence["Evidence"]) -> "Evidence":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True, eq=False)
class Coupled(Part):
    """Predicts a machine's vote, with scores whose softmax is calibrated.

    The log-odds of a pair's first class are ``slopes * decisions + offsets``.
    """

    kind = "coupled"
    stored = ("voting", "slopes", "offsets")

    voting: VotingMachine
    slopes: NDArray[np.float64]
    offsets: NDArray[np.float64]

    def __post_init__(self) -> None:
        if not self.slopes.shape == self.offsets.shape == self.voting.machine.intercepts.shape:
            raise ValueError("it lacks a sigmoid for each pair of classes")

    def outputs(self, X: Any) -> Outputs:
        machine, parts = self.voting.machine, []
        for decisions in machine.decision_blocks(X):
            probabilities = couple(self.slopes * decisions + self.offsets, machine.pairs)
            scores = Outputs.from_probabilities(probabilities).scores
            parts.append(Outputs(machine.winners(decisions), scores))
        return Outputs.join(parts) if parts else self.voting.outputs(X)


def couple(log_odds: NDArray[np.float64], pairs: NDArray[np.intp]) -> NDArray[np.float64]:
    """Return shape (n_rows, n_classes) from (n_rows, n_pairs). ``pairs`` is the machine's."""
    odds = np.exp(np.clip(log_odds, -MAX_LOG_ODDS, MAX_LOG_ODDS))
    first, second = np.eye(pairs.max() + 1)[pairs]
    shares = 1 / (1 + (1 / odds) @ first + odds @ second)
    return shares / shares.sum(axis=1, keepdims=True)


def fit_sigmoids(
    evidence: Evidence, n_pairs: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return each pair's slope and offset. scikit-learn's calibrators know no one-versus-one."""
    from scipy.optimize import minimize
    from scipy.special import expit

    pairs, decisions, is_first, weights = evidence
    weights = weights * np.count_nonzero(weights) / weights.sum()

    def by_pair(values: NDArray[Any]) -> NDArray[np.float64]:
        return np.bincount(pairs, values * weights, minlength=n_pairs).astype(float)

    n_first, n_second = by_pair(is_first), by_pair(~is_first)
    sizes = np.maximum(n_first + n_second, 1)
    # Platt's targets keep a pair that is separated perfectly from claiming certainty.
    targets = np.where(is_first, 1 - 1 / (n_first + 2)[pairs], 1 / (n_second + 2)[pairs])
    scales = np.sqrt(by_pair(decisions**2) / sizes)
    scales[scales == 0] = 1.0
    inputs = decisions / scales[pairs]

    def loss(parameters: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        log_odds = parameters[pairs] * inputs + parameters[n_pairs + pairs]
        losses = np.logaddexp(0, log_odds) - targets * log_odds
        errors = (expit(log_odds) - targets) / sizes[pairs]
        gradient = np.concatenate([by_pair(errors * inputs), by_pair(errors)])
        return (by_pair(losses) / sizes).sum(), gradient

    start = np.repeat([1.0, 0.0], n_pairs)
    bounds = [(0, None)] * n_pairs + [(None, None)] * n_pairs
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return best[:n_pairs] / scales, best[n_pairs:]
