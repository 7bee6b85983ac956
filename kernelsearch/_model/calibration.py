"""Probabilities from pairwise decisions.

Each pair's decision becomes log-odds through Platt's (1999) sigmoid. The pairs are coupled in
the closed form of Price et al. (1995): ``p[i] ∝ 1 / (1 + sum_j exp(-log_odds[i, j]))``.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

# Far from overflow, even in single precision and summed over all classes.
MAX_LOG_ODDS = 50.0


class Evidence(NamedTuple):
    """Out-of-fold decisions, each of a pair that its row's class belongs to."""

    pairs: NDArray[np.intp]
    decisions: NDArray[np.float64]
    is_first: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Calibration:
    """The log-odds of a pair's first class are ``slopes * decisions + offsets``."""

    slopes: NDArray[np.float64]
    offsets: NDArray[np.float64]

    @classmethod
    def fit(cls, evidence: Evidence, n_pairs: int) -> Self:
        """Fit all the sigmoids at once; scikit-learn's calibrators know no one-versus-one."""
        from scipy.optimize import minimize
        from scipy.special import expit

        pairs, decisions, is_first = evidence

        def by_pair(values: NDArray[np.generic]) -> NDArray[np.float64]:
            return np.bincount(pairs, values, minlength=n_pairs).astype(float)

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
        return cls(best[:n_pairs] / scales, best[n_pairs:])

    def probabilities(
        self, decisions: NDArray[np.float64], pairs: NDArray[np.intp]
    ) -> NDArray[np.float64]:
        """Return shape (n_rows, n_classes); ``pairs`` is that of the machine."""
        log_odds = np.clip(self.slopes * decisions + self.offsets, -MAX_LOG_ODDS, MAX_LOG_ODDS)
        odds_against = np.zeros((pairs.max() + 1, len(decisions)))
        np.add.at(odds_against, pairs[0], np.exp(-log_odds.T))
        np.add.at(odds_against, pairs[1], np.exp(log_odds.T))
        shares = 1 / (1 + odds_against.T)
        return shares / shares.sum(axis=1, keepdims=True)
