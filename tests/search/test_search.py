from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from kernelsearch import KernelFamily, load_dataset
from kernelsearch._errors import KernelSearchError, KernelSearchWarning
from kernelsearch._evaluation.evaluator import Evaluator
from kernelsearch._kernels.builtin import FAMILIES
from kernelsearch._search.space import Space
from kernelsearch._selection.ranking import rank
from kernelsearch._selection.verdict import judge
from tests.support import blobs, essence, make_task, rings, search

OVERFLOWING = KernelFamily("overflowing", "dot", lambda dot, gamma: 1e60 * gamma * dot)


@pytest.fixture(scope="module")
def task():
    X, y = load_dataset("cmc")
    return make_task(X[::4], y[::4])


@pytest.fixture(scope="module")
def trials(task):
    return search(task, 70)


def test_the_number_of_threads_changes_no_trial(task, trials):
    assert {trial.state for trial in trials} == {"complete", "pruned"}
    assert essence(search(task, 45, jobs=1)) == essence(trials[:45])


def test_ten_and_ten_trials_equal_twenty(task):
    first = search(task, 10, ["gaussian"])
    resumed = search(task, 20, ["gaussian"], recorded=first)

    assert essence(resumed) == essence(search(task, 20, ["gaussian"]))
    assert len({trial.config for trial in resumed}) == 20


def test_a_resume_fills_the_gaps_of_trials_that_were_in_flight(task, trials):
    recorded = [trial for trial in trials[:38] if trial.number not in (31, 33, 34)]
    assert essence(search(task, 45, recorded=recorded)) == essence(trials[:45])


def test_another_seed_gives_other_trials(task, trials):
    assert search(replace(task, seed=1), 24)[-1].config != trials[23].config


def test_every_family_gets_a_fair_share(trials):
    counts = Counter(trial.config.kernel for trial in trials)
    assert min(counts[family.name] for family in FAMILIES) >= 6


def test_no_pruned_trial_would_have_led_its_family_by_much(task, trials):
    evaluator, space = Evaluator(task, memory=10**9, n_threads=1), Space(FAMILIES)
    leaders = {trial.config.kernel: trial.cv_score for trial in reversed(rank(trials))}
    for trial in (trial for trial in trials if trial.state == "pruned"):
        config = trial.config
        results = [
            evaluator.evaluate(space.kernel(config), config.C, config.scaling, fold)
            for fold in range(5)
        ]
        assert len(trial.fold_scores) < 5
        assert np.mean([result.score for result in results]) < leaders[config.kernel] + 0.01


def test_pruning_can_be_turned_off(task):
    assert {trial.state for trial in search(task, 25, ["gaussian"], prune=False)} == {"complete"}


def test_ranges_that_the_user_gives_are_absolute(task):
    for trial in search(task, 15, ["rbpf"], gamma=(0.1, 0.2), C=(3.0, 3.0), degree=(2, 3)):
        assert 0.1 <= trial.config.gamma <= 0.2
        assert (trial.config.C, trial.config.degree) in [(3, 2), (3, 3)]


def test_default_ranges_follow_the_scale_of_the_data():
    X, y = blobs()
    [small], [large] = (
        search(make_task(X * scale, y), 1, ["gaussian"], scalings=("none",)) for scale in (1, 1000)
    )
    assert large.config.gamma == pytest.approx(small.config.gamma / 1e6)


def test_a_family_that_always_fails_gets_few_trials_and_never_wins():
    task = make_task(*blobs(60))
    trials = search(task, 60, ["gaussian", OVERFLOWING])

    failed = [trial for trial in trials if trial.config.kernel == "overflowing"]
    assert {trial.state for trial in failed} == {"failed"}
    assert len(failed) < 60 / 4
    assert judge(task, trials).best.config.kernel == "gaussian"


def test_the_causes_are_shown_if_every_trial_fails():
    task = make_task(*blobs(60))
    with pytest.raises(
        KernelSearchError, match=r"4 × overflowing: The kernel's values are too large"
    ):
        judge(task, search(task, 4, [OVERFLOWING]))


def test_an_unconverged_fit_fails_its_trial(task):
    evaluator, space = Evaluator(task, memory=10**9, n_threads=1), Space(FAMILIES)
    evaluator.limits = replace(evaluator.limits, max_iter=5)
    kernel = space.candidate(task, 0, space.starts()[2]).kernel

    assert "did not converge in 5 steps" in evaluator.evaluate(kernel, 1.0, "standard", 0).error


def test_a_winner_on_the_edge_of_its_range_draws_a_warning():
    ranges = {"gamma": (1e-4, 1e-2), "C": (10.0, 10.0)}
    best = rank(search(make_task(*rings(150)), 30, ["gaussian"], **ranges))[0]
    space = Space(FAMILIES[2:3], **ranges)
    on_edge = replace(best, coordinates=best.coordinates | {"gamma": 1e-2})

    with pytest.warns(KernelSearchWarning, match="high end of its range"):
        space.warn_if_on_edge(on_edge)
