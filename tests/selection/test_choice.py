import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from kernelsearch._data.target import Numbers, Outputs
from kernelsearch._errors import KernelSearchError
from kernelsearch._model.links import ValueLink
from kernelsearch._selection.choice import greedy_picks
from tests.support import config, make_plan, run, waves


@settings(max_examples=20)
@given(seed=st.integers(0, 10**6))
def test_greedy_picks_are_caruanas_written_out(seed):
    rng = np.random.default_rng(seed)
    errors = rng.normal(size=30) + rng.normal(size=(8, 30)) * rng.uniform(0.5, 3, (8, 1))

    def loss(members):
        return np.square(errors[members].mean(axis=0)).sum()

    members, rounds = [], []
    for _ in range(12):
        members = min(([*members, trial] for trial in range(8)), key=loss)
        rounds.append(members)

    picks = greedy_picks(errors @ errors.T, most_members=12)
    assert loss(np.arange(8).repeat(picks.astype(int))) == pytest.approx(min(map(loss, rounds)))
    assert np.count_nonzero(greedy_picks(errors @ errors.T, most_members=2)) <= 2


@pytest.fixture(scope="module")
def outcome():
    # One member is too stiff, and the other follows the noise.
    configs = [
        config("gaussian", 0.1, 10, learner="ridge"),
        config("gaussian", 2, 100, learner="ridge"),
    ]
    settings = {"task": "regression", "select": "ensemble", "configs": list(map(dict, configs))}
    return run(make_plan(*waves(400), folds=10, **settings))


def test_an_ensemble_is_the_weighted_mean_of_its_members_and_no_worse_than_the_best(outcome):
    choice, y = outcome.verdict.choice, outcome.verdict.task.truth.values
    members = [trial.outputs.predictions for trial in choice.trials]

    assert len(members) > 1
    assert_allclose(choice.outputs.predictions, np.average(members, axis=0, weights=choice.weights))
    best = outcome.verdict.best.outputs.predictions
    assert np.square(choice.outputs.predictions - y).mean() <= np.square(best - y).mean()


@pytest.mark.parametrize("level", [0.5, 0.9])
def test_intervals_cover_their_share_of_new_rows(outcome, level):
    X, y = waves(4000, seed=1)
    errors = np.abs(outcome.model.outputs(X).predictions - y)

    assert np.mean(errors <= outcome.model.link.half_width(level)) == pytest.approx(level, abs=0.06)


def test_an_interval_is_the_conformal_quantile_or_is_refused():
    errors = np.random.default_rng(0).permutation(np.arange(1.0, 20))
    link = ValueLink.of(Numbers("y", np.zeros(19)), Outputs(errors * (-1) ** errors))

    assert [link.half_width(level) for level in (0.5, 0.9, 0.91, 0.95)] == [10, 18, 19, 19]
    with pytest.raises(KernelSearchError, match=r"at most 0\.95"):
        link.half_width(0.96)
