from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from kernelsearch._evaluation.trial import Trial
from kernelsearch._report.workings import setting_shares
from kernelsearch._selection.ranking import rank
from tests.support import config


def trials_scored_by(score, n_trials=80):
    rng, trials = np.random.default_rng(0), []
    for number, (gamma, C) in enumerate((10 ** rng.uniform(-2, 2, (n_trials, 2))).tolist()):
        one = config(str(rng.choice(["a", "b", "c"])), gamma, C)
        point = {"kernel": one["kernel"], "gamma": gamma, "C": C}
        trials.append(Trial(number, one, "complete", coordinates=point, cv_score=score(one)))
    return trials


def shares_among(trials):
    return setting_shares(SimpleNamespace(trials=trials, best=rank(trials)[0]))


@pytest.mark.parametrize("name", ["gamma", "C"])
def test_the_setting_that_decides_the_score_comes_first(name):
    shares = shares_among(trials_scored_by(lambda one: -abs(np.log(one[name]))))
    assert set(shares) == {"kernel", "gamma", "C"}
    assert next(iter(shares)) == name and shares[name] > 0.6
    assert sum(shares.values()) == pytest.approx(1)


def test_a_setting_that_the_winner_lacks_is_left_out():
    first, *others = trials_scored_by(lambda one: -abs(np.log(one["gamma"])))
    winner = replace(first, config=config(first.family, None, first.config["C"]), cv_score=1.0)
    assert set(shares_among([winner, *others])) == {"kernel", "C"}


def test_a_pruned_trial_is_never_among_the_best():
    trials = trials_scored_by(lambda one: one["C"])
    lucky = [replace(t, state="pruned") if t.family != "a" else t for t in trials]
    assert shares_among(lucky)["kernel"] > 5 * shares_among(trials)["kernel"]


def test_too_few_or_equal_scores_tell_nothing():
    assert shares_among(trials_scored_by(lambda one: one["C"], n_trials=10)) == {}
    assert shares_among(trials_scored_by(lambda one: 0.5)) == {}
