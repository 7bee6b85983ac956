from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.metrics import confusion_matrix

from kernelsearch._errors import KernelSearchWarning
from kernelsearch._evaluation.trial import Config, Trial
from kernelsearch._selection.ranking import choose, front, rank, shortlist
from kernelsearch._selection.verdict import judge
from kernelsearch._selection.wording import sentences
from tests.support import blobs, make_task, rings, search, specimens


def made_up(task, number, outputs, *, kernel="gaussian", bend=0.1, gamma=1.0, steered=False):
    y = task.dataset.target.values[task.rows]
    scores = tuple(
        float(np.mean((outputs == y)[task.fold_of == fold])) for fold in range(len(task.folds))
    )
    config = Config(kernel, gamma, None, number + 1.0, "standard")
    return Trial(
        number, config, {}, gamma, steered, "complete", scores, {"bend": bend}, outputs=outputs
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

    estimate = judge(task, [made_up(task, n, row) for n, row in enumerate(outputs)]).estimate

    assert estimate.score == pytest.approx(np.mean(held_out), abs=0.003)
    assert [estimate.low, estimate.high] == pytest.approx(
        np.quantile(held_out, [0.025, 0.975]), abs=0.01
    )


def test_trials_that_crowd_around_a_lucky_one_do_not_raise_the_estimate(task):
    rng = np.random.default_rng(0)
    opening = [made_up(task, n, rng.integers(2, size=400)) for n in range(20)]
    lucky, y = rank(opening)[0].outputs, task.dataset.target.values[task.rows]
    crowd = [
        made_up(task, n, np.where(rng.random(400) < 0.08, y, lucky), steered=True)
        for n in range(20, 60)
    ]
    as_if_fixed = [replace(trial, steered=False) for trial in crowd]

    alone, steered, naive = (
        judge(task, opening + more).estimate.score for more in ([], crowd, as_if_fixed)
    )

    assert steered - alone < 0.5 * (naive - alone)


def test_repeats_do_not_narrow_the_interval():
    estimates = [
        judge(task, [made_up(task, 0, with_errors(task, 0.2, 0))]).estimate
        for task in (make_task(*blobs(400, 2), repeats=repeats) for repeats in (1, 4))
    ]
    assert estimates[1].low == pytest.approx(estimates[0].low, abs=1e-6)


def test_on_random_labels_the_estimate_is_near_chance_and_the_tuned_score_is_not():
    verdicts = []
    for seed in range(6):
        task = make_task(np.random.default_rng(seed).normal(size=(120, 10)), np.arange(120) % 2)
        verdicts.append(judge(task, search(task, 40)))

    estimate = np.mean([verdict.estimate.score for verdict in verdicts])
    assert estimate == pytest.approx(0.5, abs=0.04)
    assert np.mean([verdict.best.cv_score for verdict in verdicts]) > estimate + 0.03


def test_groups_widen_the_interval_and_bring_the_estimate_to_chance():
    X, y, groups = specimens()
    leaky, grouped = (
        judge(task, search(task, 14)).estimate
        for task in (make_task(X, y), make_task(X, y, groups))
    )

    assert leaky.score > 0.95
    assert grouped.low < 0.5 < grouped.high
    assert grouped.high - grouped.low > 0.4


@pytest.mark.filterwarnings("ignore:Some classes", "ignore:The classes")
@pytest.mark.parametrize("n_rare", [1, 2])
def test_a_class_that_most_folds_lack_still_counts_in_the_estimate(n_rare):
    y = np.repeat([0, 1, 2], [50, 50, n_rare])
    task = make_task(blobs(len(y))[0], y, metric="balanced_accuracy")
    always_misses_it = made_up(task, 0, np.minimum(y, 1)[task.rows])

    verdict = judge(task, [always_misses_it])

    assert verdict.estimate.score == pytest.approx(2 / 3)
    assert "some folds lack a class" in sentences(verdict)[0]


def test_a_class_of_few_groups_is_named_and_does_not_sink_a_perfect_mcc():
    groups = np.arange(16).repeat(6)
    with pytest.warns(KernelSearchWarning, match=r"fewer groups than the 5 folds: '1' \(3\)"):
        task = make_task(blobs(96)[0], (groups < 3) * 1, groups, metric="mcc")

    perfect = made_up(task, 0, task.dataset.target.values[task.rows])

    assert judge(task, [perfect]).estimate.low == pytest.approx(1)


def test_the_luckiest_of_many_guesses_does_not_clearly_beat_the_majority_class(task):
    rng = np.random.default_rng(0)
    verdict = judge(task, [made_up(task, n, rng.integers(2, size=400)) for n in range(300)])

    assert verdict.best.cv_score > 0.56
    assert verdict.majority_gap.high > 0.03


def test_the_comparison_is_a_paired_interval_with_bonferronis_correction(task):
    outputs = [with_errors(task, share, seed) for seed, share in enumerate([0.1, 0.12, 0.3])]
    kernels = ["gaussian", "cauchy", "linear"]
    trials = [made_up(task, n, outputs[n], kernel=kernels[n]) for n in range(3)]
    y = task.dataset.target.values[task.rows]
    leads = (outputs[1] == y).astype(int) - (outputs[0] == y)
    # Three families and the majority class make six pairs.
    margin = norm.ppf(1 - 0.025 / 6) * leads.std() / np.sqrt(400)

    verdict = judge(task, trials)

    gap = verdict.families[1].gap
    assert (gap.low, gap.high) == pytest.approx((-0.02 - margin, -0.02 + margin), abs=0.005)
    assert [family.gap.is_worse for family in verdict.families] == [False, False, True]
    assert "not clearly higher than cauchy." in " ".join(sentences(verdict))
    assert (verdict.confusion == confusion_matrix(y, outputs[0])).all()


@pytest.mark.parametrize(
    ("data", "sentence"),
    [(rings(), "A linear model is worse"), (blobs(300, 2), "no evidence that any kernel beats")],
    ids=["rings", "linear"],
)
def test_the_verdict_on_the_linear_model(data, sentence):
    task = make_task(*data)
    assert sentence in " ".join(sentences(judge(task, search(task, 30))))


def test_smoothest_front_and_the_cost_of_small_gamma(task):
    shares_and_bends = [(0.1, 0.5), (0.1025, 0.2), (0.105, 0.3), (0.3, 0.0)]
    trials = [
        made_up(task, n, with_errors(task, share, n), bend=bend, gamma=0.01 if n == 3 else 1.0)
        for n, (share, bend) in enumerate(shares_and_bends)
    ]
    ranked = rank(trials)

    assert choose(ranked, "smoothest").number == 1
    assert [trial.number for trial in front(ranked)] == [0, 1, 3]
    assert [t.number for t in shortlist(ranked, "smoothest", per_family=False)] == [1, 2, 0]
    assert judge(task, trials).families[0].small_gamma_cost == pytest.approx(0.2)


def test_a_pruned_trial_never_wins(task):
    complete = made_up(task, 0, with_errors(task, 0.3, 0))
    pruned = replace(complete, number=1, state="pruned", fold_scores=(1.0,), outputs=None)
    assert judge(task, [pruned, complete]).best is complete
