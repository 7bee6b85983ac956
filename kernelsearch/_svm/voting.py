"""From the decisions of one-versus-one classifiers to classes."""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernelsearch._svm.jit import compiled
from kernelsearch._svm.lanes import smaller
from kernelsearch._svm.views import views


def pair_number(first: Any, second: Any, n_classes: int) -> Any:
    """Return the position of two classes, the lower one first, in ``Voting.pairs``."""
    return first * (2 * n_classes - first - 1) // 2 + second - first - 1


@cache
def pairs_by_class(n_classes: int) -> NDArray[np.intp]:
    """Return the pair of each class with each of the others: (n_classes, n_classes - 1)."""
    pair_of = np.zeros((n_classes, n_classes - 1), np.intp)
    first, second = Voting(n_classes).pairs
    pair_of[first, second - 1] = pair_of[second, first] = np.arange(len(first))
    return pair_of


class _Tally(NamedTuple):
    """Each class's wins, and the least and the sum of its decisions: (n_rows, n_classes) each."""

    votes: NDArray[np.intp]
    leads: NDArray[np.float64]
    sums: NDArray[np.float64]


@dataclass(frozen=True)
class Voting:
    """Reads decisions of shape (n_rows, n_pairs). A positive one favours its pair's first class."""

    n_classes: int

    @property
    def pairs(self) -> NDArray[np.intp]:
        """The two classes of each pair, of shape (2, n_pairs)."""
        return np.array(np.triu_indices(self.n_classes, 1))

    def winners(self, decisions: NDArray[np.float64]) -> NDArray[np.intp]:
        """Return the class with the most wins, the first of them in a tie."""
        if self.n_classes == 2:
            return np.where(decisions[:, 0] > 0, 0, 1)
        return self.votes(decisions).argmax(axis=1)

    def votes(self, decisions: NDArray[np.float64]) -> NDArray[np.intp]:
        """Return how many pairs each class wins, of shape (n_rows, n_classes)."""
        return self._tally(decisions).votes

    def winners_and_leads(
        self, decisions: NDArray[np.float64]
    ) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """A class's lead is its smallest decision against any rival: (n_rows, n_classes)."""
        votes, leads, _ = self._tally(decisions)
        return votes.argmax(axis=1), leads

    def class_scores(self, decisions: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return what ``SVC.decision_function`` does: votes, refined by the summed decisions."""
        if self.n_classes == 2:
            return -decisions[:, 0]
        votes, _, sums = self._tally(decisions)
        return votes + sums / (3 * (np.abs(sums) + 1))

    def _tally(self, decisions: NDArray[np.float64]) -> _Tally:
        n_pairs = self.n_classes * (self.n_classes - 1) // 2
        if decisions.shape[1] != n_pairs:  # The compiled loop does not check its indices.
            raise ValueError(f"expected {n_pairs} decisions a row, not {decisions.shape[1]}")
        shape = (len(decisions), self.n_classes)
        tally = _Tally(np.zeros(shape, np.intp), np.full(shape, np.inf), np.zeros(shape))
        _count(np.ascontiguousarray(decisions, np.float64), tally)
        return tally


@compiled
def _count(decisions: NDArray[np.float64], tally: _Tally) -> None:
    decisions, tally = views((decisions, tally))
    for row in range(len(decisions)):
        votes, leads, sums, pair = tally.votes[row], tally.leads[row], tally.sums[row], 0
        for first in range(len(votes)):
            wins, lead, total = votes[first], leads[first], sums[first]
            for second in range(first + 1, len(votes)):
                decision = decisions[row][pair]
                wins += decision > 0
                lead = smaller(decision, lead)
                total += decision
                votes[second] += not decision > 0
                leads[second] = smaller(-decision, leads[second])
                sums[second] -= decision
                pair += 1
            votes[first], leads[first], sums[first] = wins, lead, total
