from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from kernelsearch._svm.voting import Voting


@pytest.mark.parametrize("n_classes", [2, 3, 26])
def test_votes_and_leads_follow_the_table_of_duels(n_classes):
    pairs, voting = list(combinations(range(n_classes), 2)), Voting(n_classes)
    decisions = np.random.default_rng(0).normal(size=(40, len(pairs)))
    duels = np.full((40, n_classes, n_classes), np.nan)
    for column, (first, second) in zip(decisions.T, pairs, strict=True):
        duels[:, first, second], duels[:, second, first] = column, -column

    assert_array_equal(voting.pairs.T, pairs)
    assert_array_equal(voting.winners_and_leads(decisions)[1], np.nanmin(duels, axis=2))
    assert_array_equal(voting.votes(decisions), (duels > 0).sum(axis=2))
    assert_array_equal(voting.winners(decisions), (duels > 0).sum(axis=2).argmax(axis=1))
