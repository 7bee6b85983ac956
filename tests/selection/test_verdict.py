from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest, norm
from sklearn.metrics import average_precision_score, confusion_matrix, r2_score
from sklearn.model_selection import LeaveOneOut

from kernelsearch._data.target import Outputs
from kernelsearch._errors import KernelSearchWarning
from kernelsearch._evaluation.folds import Fold
from kernelsearch._evaluation.trial import Trial
from kernelsearch._learners.config import Config
from kernelsearch._selection.choice import Rule
from kernelsearch._selection.estimate import Estimate
from kernelsearch._selection.ranking import choose, front, rank, shortlist
from kernelsearch._selection.verdict import Scored, judge
from kernelsearch._selection.wording import all_sentences, on_small_gamma, sentences
from tests.support import blobs, config, make_plan, make_task, rings, run_trials, specimens


def judged(task, trials, baselines=()):
    return judge(Scored(task, trials), Rule(), baselines)


def searched(*data, **settings):
    plan = make_plan(*data, **settings)
    return judged(plan.task, run_trials(plan))


def made_up(task, number, labels, *, kernel="gaussian", bend=0.1, gamma=1.0, origin="opening"):
    outputs = Outputs(labels)
    scores = task.fold_scores(outputs)
    return Trial(
        number,
        config(kernel, gamma, number + 1.0),
        "complete",
        origin=origin,
        relative_gamma=gamma,
        fold_scores=scores,
        cv_score=task.cv_score(scores, outputs),
        diagnostics={"bend": bend, "smooth_at_small_gamma": int(gamma < 0.1)},
        outputs=outputs,
    )


def with_errors(task, share, seed):
    """Outputs that are wrong on exactly ``share`` of the rows, the same rows in each repeat."""
    n = len(task.dataset.target.values)
    is_wrong = np.random.default_rng(seed).permutation(n) < share * n
    return (task.dataset.target.values ^ is_wrong)[task.rows]


@pytest.fixture(scope="module")
def task():
    return make_task(*blobs(400, 2))


def test_the_estimate_is_bbc_cv_as_published_where_no_trial_was_steered(task):
    outputs = [with_errors(task, 0.2 + 0.005 * n, n) for n in range(20)]
    hits = np.array(outputs) == task.dataset.target.values[task.rows]
    rng, held_out = np.random.default_rng(1), []
    for _ in range(3000):
        drawn = rng.integers(400, size=400)
        held_out.append(np.delete(hits[hits[:, drawn].mean(axis=1).argmax()], drawn).mean())

    estimate = judged(task, [made_up(task, n, row) for n, row in enumerate(outputs)]).estimate

    assert estimate.score == pytest.approx(np.mean(held_out), abs=0.003)
    assert [estimate.low, estimate.high] == pytest.approx(
        np.quantile(held_out, [0.025, 0.975]), abs=0.01
    )


def test_trials_that_crowd_around_a_lucky_one_do_not_raise_the_estimate(task):
    rng = np.random.default_rng(0)
    opening = [made_up(task, n, rng.integers(2, size=400)) for n in range(20)]
    lucky, y = rank(opening)[0].outputs.predictions, task.dataset.target.values[task.rows]
    crowd = [
        made_up(task, n, np.where(rng.random(400) < 0.08, y, lucky), origin="sampler")
        for n in range(20, 60)
    ]
    as_if_fixed = [replace(trial, origin="grid") for trial in crowd]

    alone, steered, naive = (
        judged(task, opening + more).estimate.score for more in ([], crowd, as_if_fixed)
    )

    assert steered - alone < 0.5 * (naive - alone)


def test_repeats_do_not_narrow_the_interval():
    estimates = [
        judged(task, [made_up(task, 0, with_errors(task, 0.2, 0))]).estimate
        for task in (make_task(*blobs(400, 2), repeats=repeats) for repeats in (1, 4))
    ]
    assert estimates[1].low == pytest.approx(estimates[0].low, abs=1e-6)


def test_on_random_labels_the_estimate_is_near_chance_and_the_tuned_score_is_not():
    tables = (np.random.default_rng(seed).normal(size=(120, 10)) for seed in range(6))
    verdicts = [searched(X, np.arange(120) % 2, trials=40) for X in tables]

    estimate = np.mean([verdict.estimate.score for verdict in verdicts])
    assert estimate == pytest.approx(0.5, abs=0.04)
    assert np.mean([verdict.best.cv_score for verdict in verdicts]) > estimate + 0.03


def test_groups_widen_the_interval_and_bring_the_estimate_to_chance():
    X, y, groups = specimens()
    leaky, grouped = (searched(X, y, given, trials=14).estimate for given in (None, groups))

    assert leaky.score > 0.95
    assert grouped.low < 0.5 < grouped.high
    assert grouped.high - grouped.low > 0.4


@pytest.mark.filterwarnings("ignore:Some classes", "ignore:The classes")
@pytest.mark.parametrize("n_rare", [1, 2])
def test_a_class_that_most_folds_lack_still_counts_in_the_estimate(n_rare):
    y = np.repeat([0, 1, 2], [50, 50, n_rare])
    task = make_task(blobs(len(y))[0], y, metric="balanced_accuracy")
    always_misses_it = made_up(task, 0, np.minimum(y, 1)[task.rows])

    verdict = judged(task, [always_misses_it])

    assert verdict.estimate.score == pytest.approx(2 / 3)
    assert "some folds lack a class" in sentences(verdict)[0]


def test_a_class_of_few_groups_is_named_and_does_not_sink_a_perfect_mcc():
    groups = np.arange(16).repeat(6)
    with pytest.warns(KernelSearchWarning, match=r"fewer groups than the 5 folds: '1' \(3\)"):
        task = make_task(blobs(96)[0], (groups < 3) * 1, groups, metric="mcc")

    perfect = made_up(task, 0, task.dataset.target.values[task.rows])

    estimate = judged(task, [perfect]).estimate
    assert estimate.score == pytest.approx(1)
    # Sixteen groups without an error leave room for one in five: on a scale from -1, for 0.4.
    assert estimate.low == pytest.approx(
        2 * binomtest(16, 16).proportion_ci(method="wilson").low - 1
    )


def test_the_luckiest_of_many_guesses_does_not_clearly_beat_the_majority_class(task):
    rng = np.random.default_rng(0)
    verdict = judged(task, [made_up(task, n, rng.integers(2, size=400)) for n in range(300)])

    assert verdict.best.cv_score > 0.56
    assert verdict.trivial_gap.high > 0.03


def test_the_comparison_is_a_paired_interval_with_bonferronis_correction(task):
    outputs = [with_errors(task, share, seed) for seed, share in enumerate([0.1, 0.12, 0.3])]
    kernels = ["gaussian", "cauchy", "linear"]
    trials = [made_up(task, n, outputs[n], kernel=kernels[n]) for n in range(3)]
    y = task.dataset.target.values[task.rows]
    leads = (outputs[1] == y).astype(int) - (outputs[0] == y)
    # Three families and the majority class make six pairs.
    margin = norm.ppf(1 - 0.025 / 6) * leads.std() / np.sqrt(400)

    verdict = judged(task, trials)

    gap = verdict.families[1].gap
    assert (gap.low, gap.high) == pytest.approx((-0.02 - margin, -0.02 + margin), abs=0.005)
    assert [family.gap.is_worse for family in verdict.families] == [False, False, True]
    assert "not clearly better than cauchy." in " ".join(sentences(verdict))
    assert (verdict.confusion == confusion_matrix(y, outputs[0])).all()


@pytest.mark.parametrize(
    ("data", "sentence"),
    [(rings(), "linear kernel is worse"), (blobs(300, 2), "no evidence that any kernel beats")],
    ids=["rings", "linear"],
)
def test_the_verdict_on_the_linear_model(data, sentence):
    assert sentence in " ".join(sentences(searched(*data, trials=30)))


def test_the_smoothest_choice_and_the_front(task):
    shares_and_bends = [(0.1, 0.5), (0.1025, 0.2), (0.105, 0.3), (0.3, 0.0)]
    trials = [
        made_up(task, n, with_errors(task, share, n), bend=bend)
        for n, (share, bend) in enumerate(shares_and_bends)
    ]
    ranked = rank(trials)

    assert choose(ranked, "smoothest").number == 1
    assert [trial.number for trial in front(ranked)] == [0, 1, 3]
    assert [t.number for t in shortlist(ranked, "smoothest", per_family=False)] == [1, 2, 0]


@pytest.mark.parametrize(("n_small", "cost"), [(1, None), (2, None), (3, 0.2)])
def test_a_small_gamma_has_a_cost_only_once_it_was_tuned(task, n_small, cost):
    trials = [made_up(task, 0, with_errors(task, 0.1, 0))] + [
        made_up(task, n, with_errors(task, 0.29 + 0.01 * n, n), gamma=0.01)
        for n in range(1, n_small + 1)
    ]

    verdict = judged(task, trials)

    assert verdict.families[0].small_gamma_cost == pytest.approx(cost)
    assert ("at a cost of 20.0 points" if cost else "Too few values of C") in on_small_gamma(
        verdict
    )


@pytest.mark.parametrize(
    ("errors", "standing"),
    [(0.05, "scored as well as any."), (0.3, "trails the best of all by 20.0 points")],
)
def test_a_small_gamma_that_is_not_smooth_is_not_given_a_cost(task, errors, standing):
    small = [made_up(task, n, with_errors(task, errors, n), gamma=0.01) for n in (1, 2, 3)]
    for trial in small:
        trial.diagnostics.update(bend=0.5, smooth_at_small_gamma=0)

    said = on_small_gamma(judged(task, [made_up(task, 0, with_errors(task, 0.1, 0)), *small]))

    assert said.startswith("A small γ gave no smooth and useful boundary. ")
    assert f"(gaussian, bend 0.50) {standing}" in said
    assert "cost" not in said


def test_a_perfect_score_on_few_rows_has_wilsons_interval_and_possible_gaps():
    task = make_task(*blobs(20, 2))
    y = task.truth.values

    verdict = judged(task, [made_up(task, 0, y), made_up(task, 1, 1 - y, kernel="linear")])

    estimate, gap = verdict.estimate, verdict.families[1].gap
    assert estimate.score == 1
    assert (estimate.low, estimate.high) == pytest.approx(
        tuple(binomtest(20, 20).proportion_ci(method="wilson"))
    )
    assert -1 == gap.low == gap.difference < gap.high < 0


@pytest.mark.parametrize(
    ("nested", "words"),
    [(0.7, "80.0%, is optimistic"), (0.8, "is the same"), (0.9, "80.0%, came out worse")],
)
def test_the_words_on_the_tuned_score_fit_a_nested_estimate(task, nested, words):
    verdict = judged(task, [made_up(task, 0, with_errors(task, 0.2, 0))])

    first = sentences(replace(verdict, estimate=Estimate(nested, 0.6, 1.0, "nested_cv")))[0]

    assert "from nested cross-validation" in first
    assert words in first


def test_a_group_of_two_rows_does_not_count_as_much_as_one_of_sixty():
    groups = np.repeat(range(5), [60, 60, 60, 60, 2])
    y = np.arange(len(groups)) % 2
    task = make_task(blobs(len(y))[0], y, groups)
    assert min(len(fold.validation) for fold in task.folds) == 2
    wrong_on_the_pair = made_up(task, 0, (y ^ (groups == 4))[task.rows])

    verdict = judged(task, [wrong_on_the_pair])

    assert verdict.best.cv_score == pytest.approx(240 / 242)
    assert verdict.estimate.score > 0.9


def test_leaving_one_out_with_balanced_weights_finds_nothing_in_noise():
    X, y = np.random.default_rng(0).normal(size=(36, 3)), np.arange(36) % 3 == 0
    folds = [Fold(*rows) for rows in LeaveOneOut().split(X)]
    settings = {"kernels": "gaussian,linear", "C": "0.0001:0.01", "trials": 6}

    verdict = searched(X, y, inputs={"folds": folds}, class_weight="balanced", **settings)

    assert verdict.best.cv_score < 2 / 3 + 0.05
    assert not verdict.trivial_gap.is_worse


def test_a_baseline_is_compared_with_the_corrected_score_and_named_if_clearly_better(task):
    trials = [made_up(task, n, with_errors(task, 0.25, n)) for n in range(30)]
    baselines = [
        replace(made_up(task, 0, with_errors(task, share, 99)), config=Config(learner=name))
        for name, share in [("linear", 0.24), ("forest", 0.1)]
    ]

    verdict = judged(task, trials, baselines)

    linear, forest = verdict.baselines
    assert verdict.estimate.score < verdict.best.cv_score - 0.02
    assert forest.gap.difference == pytest.approx(0.9 - verdict.estimate.score, abs=1e-5)
    assert (linear.gap.is_better, forest.gap.is_better) == (False, True)
    first = all_sentences(verdict)[0]
    assert first.startswith("A random forest, untuned, is clearly better")
    assert first.endswith("Try preset='best'.")
    assert "preset" not in all_sentences(replace(verdict, preset="best"))[0]


def test_a_pruned_trial_never_wins(task):
    complete = made_up(task, 0, with_errors(task, 0.3, 0))
    pruned = replace(complete, number=1, state="pruned", fold_scores=(1.0,), outputs=None)
    assert judged(task, [pruned, complete]).best is complete


def test_small_folds_do_not_drag_down_the_estimate_of_r2():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 2)), rng.normal(size=60)
    task = make_task(X, y, task="regression")
    guesses = 0.5 * (task.truth.values + rng.normal(size=60))
    trial = made_up(task, 0, guesses)

    verdict = judge(Scored(task, [trial]), Rule("ensemble"), [trial])

    pooled = r2_score(task.truth.values, guesses)
    assert trial.cv_score < pooled - 0.02
    assert verdict.estimate.score == pytest.approx(pooled)
    assert verdict.baselines[0].score == pytest.approx(pooled)


def test_a_baseline_that_is_the_model_is_not_better_for_having_no_correction(task):
    trials = [made_up(task, n, with_errors(task, 0.25, n)) for n in range(30)]
    twin = replace(judged(task, trials).best, config=Config(learner="linear"))

    [baseline] = judged(task, trials, [twin]).baselines

    assert baseline.gap.difference > 0.02
    assert baseline.gap.low <= 0


def test_a_baselines_average_precision_is_pooled_like_the_estimate():
    X, y = blobs(200, 8)
    task = make_task(X, y == 0, metric="average_precision")
    scores = X[task.rows, 0]
    outputs = Outputs((scores > 1).astype(int), scores)

    pooled = average_precision_score(task.truth.values, scores)

    assert task.unbiased_score(outputs) == pytest.approx(pooled)
    assert task.overall_score(outputs) > pooled + 0.02
