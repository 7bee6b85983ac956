from dataclasses import replace

import numpy as np
import pytest

from kernelsearch._evaluation.trial import Config, Trial
from kernelsearch._search.importance import parameter_importance


def trials_scored_by(score, n_trials=80):
    rng = np.random.default_rng(0)
    configs = [
        Config(str(rng.choice(["a", "b", "c"])), float(gamma), None, float(C), "standard")
        for gamma, C in 10 ** rng.uniform(-2, 2, (n_trials, 2))
    ]
    return [
        Trial(number, config, {}, None, False, "complete", (score(config),))
        for number, config in enumerate(configs)
    ]


@pytest.mark.parametrize("name", ["gamma", "C"])
def test_the_parameter_that_decides_the_score_comes_first(name):
    shares = parameter_importance(trials_scored_by(lambda c: -abs(np.log(getattr(c, name)))))
    assert set(shares) == {"kernel", "gamma", "C"}
    assert next(iter(shares)) == name and shares[name] > 0.6
    assert sum(shares.values()) == pytest.approx(1)


def test_a_pruned_trial_is_never_among_the_best():
    trials = trials_scored_by(lambda config: config.C)
    lucky = [replace(t, state="pruned") if t.config.kernel != "a" else t for t in trials]
    assert parameter_importance(lucky)["kernel"] > 5 * parameter_importance(trials)["kernel"]


def test_too_few_or_equal_scores_tell_nothing():
    assert parameter_importance(trials_scored_by(lambda config: config.C, n_trials=10)) == {}
    assert parameter_importance(trials_scored_by(lambda config: 0.5)) == {}
