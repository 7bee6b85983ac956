from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from kernelsearch import KernelFamily, load_dataset
from kernelsearch._errors import KernelSearchError, KernelSearchWarning
from kernelsearch._kernels.builtin import FAMILIES
from kernelsearch._learners.config import Config
from kernelsearch._search.adaptive import warn_if_on_edge
from kernelsearch._search.sampler import Sampler
from kernelsearch._search.study import as_optuna_study
from kernelsearch._selection.ranking import rank
from tests.support import (
    blobs,
    essence,
    evaluator_of,
    make_plan,
    rings,
    run,
    run_trials,
    search,
    waves,
)

OVERFLOWING = KernelFamily("overflowing", "dot", lambda dot, gamma: 1e200 * gamma * dot * 1e200)
WITH_OVERFLOWING = {"families": {":overflowing": OVERFLOWING}}


def on_cmc(**settings):
    X, y = load_dataset("cmc")
    return make_plan(X[::4], y[::4], **settings)


@pytest.fixture(scope="module")
def verdict():
    return run(on_cmc()).verdict


@pytest.fixture(scope="module")
def trials(verdict):
    return verdict.trials


@pytest.mark.parametrize(("jobs", "brief_seconds"), [(1, 0), (3, 0), (2, 60)])
def test_the_number_of_threads_changes_no_trial(trials, monkeypatch, jobs, brief_seconds):
    monkeypatch.setattr("kernelsearch._search.workers._BRIEF_SECONDS", brief_seconds)

    assert {trial.state for trial in trials} == {"complete", "pruned"}
    assert essence(run_trials(on_cmc(trials=45, jobs=jobs))) == essence(trials[:45])


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_ten_and_ten_trials_equal_twenty(task):
    def plan(n_trials):
        if task == "classification":
            return on_cmc(kernels="gaussian", trials=n_trials)
        return make_plan(*waves(80), task=task, kernels="gaussian", trials=n_trials)

    resumed = run_trials(plan(20), recorded=run_trials(plan(10)))

    assert essence(resumed) == essence(run_trials(plan(20)))
    assert len({trial.config for trial in resumed}) == 20


def test_a_resume_fills_the_gaps_of_trials_that_were_in_flight(trials):
    recorded = [trial for trial in trials[:38] if trial.number not in (31, 33, 34)]
    assert essence(run_trials(on_cmc(trials=45), recorded)) == essence(trials[:45])


def test_another_seed_gives_other_trials_on_the_same_folds(trials):
    plan = on_cmc(trials=30)
    others = run_trials(plan.with_task(seed=1))
    assert [trial.config for trial in others] != [trial.config for trial in trials[:30]]


def test_every_family_gets_a_fair_share(trials):
    counts = Counter(trial.family for trial in trials[:70])
    assert min(counts[family.name] for family in FAMILIES) >= 6


def test_no_pruned_trial_would_have_led_its_family_by_much(trials):
    evaluator = evaluator_of(on_cmc())
    leaders = {trial.family: trial.cv_score for trial in reversed(rank(trials))}
    for trial in (trial for trial in trials if trial.state == "pruned"):
        scores = [evaluator.evaluate(trial.config, fold).score for fold in range(5)]
        assert len(trial.fold_scores) < 5
        assert np.mean(scores) < leaders[trial.family] + 0.01


def test_a_default_search_tunes_each_familys_small_gamma_as_well_as_a_grid_does(verdict):
    evaluator = evaluator_of(on_cmc())
    shortfalls = []
    for family in verdict.families:
        if family.best.config["gamma"] is None:
            assert family.small_gamma is None
            continue
        small = family.small_gamma.trial
        grid = [Config(**{**small.config, "C": C}) for C in (1.0, 10.0, 100.0, 1000.0)]
        best = max(np.mean([evaluator.evaluate(c, k).score for k in range(5)]) for c in grid)
        shortfalls.append(best - small.cv_score)

    assert len(shortfalls) == 6
    assert np.mean(shortfalls) < 0.005


def test_only_a_small_gamma_is_ever_called_smooth_at_one(trials):
    flagged = [trial for trial in trials if trial.diagnostics["smooth_at_small_gamma"]]
    assert flagged
    assert all(trial.relative_gamma <= 0.1 for trial in flagged)


def test_optunas_study_has_only_the_parameters_of_each_family(trials):
    for trial, frozen in zip(trials, as_optuna_study(trials).trials, strict=True):
        assert ("degree" in frozen.params) == (trial.family in ("polynomial", "rbpf"))
        assert ("relative_gamma" in frozen.params) == (trial.family != "linear")


def test_pruning_can_be_turned_off():
    trials = run_trials(on_cmc(trials=25, kernels="gaussian", prune=False))
    assert {trial.state for trial in trials} == {"complete"}


def test_ranges_that_the_user_gives_are_absolute():
    for trial in run_trials(on_cmc(trials=15, kernels="rbpf", gamma="0.1:0.2", C=3, degree="2:3")):
        assert 0.1 <= trial.config["gamma"] <= 0.2
        assert (trial.config["C"], trial.config["degree"]) in [(3, 2), (3, 3)]


def test_default_ranges_follow_the_scale_of_the_data():
    X, y = blobs()
    [small], [large] = (
        run_trials(make_plan(X * scale, y, trials=1, kernels="gaussian", scaling="none"))
        for scale in (1, 1000)
    )
    assert large.config["gamma"] == pytest.approx(small.config["gamma"] / 1e6)


@pytest.mark.parametrize("where", [np.s_[7, 0], np.s_[7]], ids=["cell", "row"])
def test_a_huge_value_is_named_and_leaves_every_trial_a_sane_C(where):
    X, y = blobs(400, 2)
    X[where] = 9999999999

    with pytest.warns(KernelSearchWarning, match=r"(?s)x0.*row 8|row 8.*x0"):
        verdict = search(X, y, trials=21)

    assert verdict.trial_counts["failed"] == 0
    assert max(trial.config["C"] for trial in verdict.trials) < 1e6


def test_a_default_range_grows_when_the_best_trial_presses_on_its_end(trials):
    space = on_cmc().space
    sampler, axis = Sampler(space.axes, seed=0), space.axes["relative_C"]

    def highest_proposal_after(value):
        sampler.make_room_around(
            replace(trials[0], coordinates=trials[0].coordinates | {"relative_C": value})
        )
        return max(sampler.propose(number)["relative_C"] for number in range(40))

    assert highest_proposal_after(np.sqrt(axis.low * axis.high)) <= axis.high
    assert highest_proposal_after(axis.high) > axis.high


def test_a_search_follows_a_rising_score_beyond_the_default_range():
    # The target follows a direction in which the rows hardly vary, so any penalty is too much.
    shared, y = np.random.default_rng(0).normal(size=(2, 80))
    X = np.c_[shared, shared + 0.001 * y]
    settings = {"task": "regression", "preset": "classic", "learners": "ridge", "prune": False}
    plan = make_plan(X, y, kernels="linear", scaling="standard", trials=60, **settings)

    best = rank(run_trials(plan))[0]

    assert best.coordinates["relative_C"] > plan.space.axes["relative_C"].high
    assert best.cv_score > 0.9


@pytest.mark.filterwarnings("ignore:overflow")
def test_a_family_that_always_fails_gets_few_trials_and_never_wins():
    kernels = ["gaussian", ":overflowing"]
    verdict = search(*blobs(60), trials=60, kernels=kernels, inputs=WITH_OVERFLOWING)

    failed = [trial for trial in verdict.trials if trial.family == "overflowing"]
    assert {trial.state for trial in failed} == {"failed"}
    assert len(failed) < 60 / 4
    assert verdict.best.family == "gaussian"


@pytest.mark.filterwarnings("ignore:overflow")
def test_the_causes_are_shown_if_every_trial_fails():
    with pytest.raises(KernelSearchError, match="4 × overflowing: The kernel's values are too"):
        search(*blobs(60), trials=4, kernels=":overflowing", inputs=WITH_OVERFLOWING)


def test_a_winner_on_the_edge_of_its_range_draws_a_warning():
    plan = make_plan(*rings(150), trials=1, kernels="gaussian", gamma="0.0001:0.01", C=10)
    [trial] = run_trials(plan)
    on_edge = replace(trial, coordinates=trial.coordinates | {"gamma": 1e-2})

    with pytest.warns(KernelSearchWarning, match="high end of its range"):
        warn_if_on_edge(plan.space, on_edge)
