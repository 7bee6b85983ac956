"""Nothing that is scored was learnt from the labels that score it."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from kernelsearch._engine.nested import search_nested
from kernelsearch._engine.watch import Observer, Watch
from kernelsearch._evaluation.folds import Fold
from kernelsearch._record.store import MemoryStore
from tests.support import blobs, evaluator_of, make_plan, search, waves


@pytest.mark.parametrize(
    ("make", "settings"),
    [
        (blobs, {"class_weight": "balanced"}),
        (blobs, {"metric": "log_loss"}),
        (waves, {"task": "regression"}),
    ],
    ids=["weights of classes", "calibration", "regression"],
)
def test_changing_validation_labels_changes_nothing_that_a_fold_has_learnt(make, settings):
    X, y = make(90)
    rows = np.arange(90)
    folds = [Fold(rows[rows % 4 != k], rows[rows % 4 == k]) for k in range(4)]
    changed = np.where(rows % 4 == 0, y[::-1].round() % 2, y).astype(y.dtype)
    parts = {"scaling": "standard,rank", "geometry": "plain,weighted,whitened"}

    def learnt(labels, fold):
        """The absolute gamma and C of the same points, and what each then says about the fold."""
        plan = make_plan(
            X, labels, inputs={"folds": folds}, kernels="gaussian,polynomial", **parts, **settings
        )
        space, evaluator = plan.space, evaluator_of(plan)
        points = [
            point | {"scaling": scaling, "geometry": geometry}
            for point in space.openings()[:2]
            for scaling in plan.settings.scaling
            for geometry in plan.settings.geometry
        ]
        configs = [space.candidate(0, point, "opening").config for point in points]
        outputs = [evaluator.evaluate(config, fold).outputs for config in configs]
        return configs, np.array([o.predictions if o.scores is None else o.scores for o in outputs])

    (configs, outputs), (configs_after, outputs_after) = learnt(y, 0), learnt(changed, 0)

    assert len(set(configs)) == 12
    assert configs_after == configs
    assert_array_equal(outputs_after, outputs)
    # Another fold trains on those rows, and does notice.
    assert not np.allclose(learnt(changed, 1)[1], learnt(y, 1)[1])


def test_changing_an_outer_folds_labels_changes_none_of_its_nested_outputs():
    X, y = waves(90)
    settings = {"task": "regression", "nested": 2, "folds": 3, "trials": 8, "kernels": "gaussian"}

    def outputs(labels):
        plan = make_plan(X, labels, **settings)
        return search_nested(plan, MemoryStore(), Watch(Observer()))

    outer, before = outputs(y)
    _, after = outputs(np.where(np.isin(np.arange(90), outer.folds[0].validation), -y, y))

    assert_array_equal(after[0].predictions, before[0].predictions)
    assert not np.allclose(after[1].predictions, before[1].predictions)


def test_on_random_labels_an_ensembles_estimate_is_near_chance_and_its_tuned_score_is_not():
    tables = (np.random.default_rng(seed).normal(size=(100, 20)) for seed in range(6))
    verdicts = [search(X, np.arange(100) % 2, preset="best", trials=30, folds=3) for X in tables]

    estimates = [verdict.estimate for verdict in verdicts]
    mean = np.mean([estimate.score for estimate in estimates])
    assert mean == pytest.approx(0.5, abs=0.05)
    assert sum(estimate.low < 0.5 < estimate.high for estimate in estimates) >= 5
    assert np.mean([verdict.tuned_score for verdict in verdicts]) > mean + 0.02


def drifting(n=600, seed=0):
    """Rows that wander, with labels that change at random every ten rows."""
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, 8)).cumsum(axis=0), rng.integers(2, size=n // 10).repeat(10)


def test_time_removes_the_skill_that_shuffled_folds_find_in_drifting_rows():
    X, y = drifting()
    settings = {"kernels": "gaussian,laplacian", "trials": 10}

    shuffled, forward = (search(X, y, time=time, **settings) for time in (None, np.arange(600)))

    assert shuffled.estimate.low > 0.75
    assert forward.estimate.low < 0.5 < forward.estimate.high
    assert not forward.trivial_gap.is_worse
    # As independent rows, 500 would give an interval 0.15 wide.
    assert forward.estimate.high - forward.estimate.low > 0.2
