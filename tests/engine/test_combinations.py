"""Whatever options meet whatever small table, a study is refused with a reason, or is sound."""

import itertools
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

from kernelsearch._engine.stored import model_of, stored_verdict
from kernelsearch._errors import KernelSearchError
from kernelsearch._record.folder import StudyFolder
from kernelsearch._record.summary import summarise
from kernelsearch._scorers.lookup import SCORERS
from tests.support import blobs, make_plan, run_stored, waves

N_STUDIES = 30


def random_study(rng):
    def pick(*options):
        return options[rng.integers(len(options))]

    n, scorer = pick(14, 40, 130), pick(*SCORERS.values())
    settings = {
        "task": scorer.task,
        "metric": scorer.name,
        "trials": 4,
        "kernels": pick("gaussian", "linear,laplacian"),
        "folds": pick(2, 3, 5),
        "preset": pick("classic", "best"),
        "select": pick("best", "smoothest", "ensemble"),
        "weights": pick(None, None, rng.integers(3, size=n)),
        "cell_size": pick(None, None, 40),
        "nested": pick(None, None, None, 2),
    }
    settings |= pick(
        {}, {"repeats": 2}, {"groups": rng.integers(7, size=n)}, {"time": np.arange(n) // 2}
    )
    if scorer.task == "regression":
        X, y = waves(n)
        return X, pick(y, 1e12 + 1e9 * y, 1e-9 * y, np.maximum(y - 0.8, 0)), settings
    n_classes = 2 if scorer.is_two_class else pick(2, 3)
    X, y = blobs(n, n_classes)
    # The first class may be rare, or turn up late.
    y[: pick(0, n // 2, n - 2 * n_classes)] |= 1
    settings["class_weight"] = pick(None, "balanced")
    if n_classes == 2:
        settings["threshold"] = pick(None, None, "recall=0.9", "precision=0.7", "best", 0.3)
    return X, np.minimum(y, n_classes - 1), settings


@pytest.mark.filterwarnings(
    "ignore::kernelsearch._errors.KernelSearchWarning", "error::RuntimeWarning"
)
def test_studies_that_pass_their_checks_are_sound(tmp_path, subtests):
    seeds, n_run = itertools.count(), 0
    while n_run < N_STUDIES:
        X, y, settings = random_study(np.random.default_rng(seed := next(seeds)))
        try:
            plan = make_plan(X, y, **settings)
        except KernelSearchError:
            continue
        n_run += 1
        with subtests.test(seed=seed):
            check(plan, StudyFolder(tmp_path / str(n_run)))


def check(plan, folder):
    try:
        outcome, X = run_stored(plan, folder.path), plan.task.dataset.X
    except KernelSearchError as error:  # This is known only once the rows are divided.
        assert "No cell has enough to learn from" in str(error)
        return
    verdict, (worst, best) = outcome.verdict, plan.task.scorer.bounds
    estimate = verdict.estimate

    assert verdict.trial_counts["failed"] == 0
    assert worst <= estimate.low <= estimate.score <= estimate.high <= best
    assert not re.search(r"\b(nan|inf)\b", " ".join(folder.read_results()["verdict"]))
    assert summarise("study", stored_verdict(folder)) == summarise("study", verdict)
    assert_allclose(model_of(folder).outputs(X).predictions, outcome.model.outputs(X).predictions)
