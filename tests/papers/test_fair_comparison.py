from dataclasses import replace

import numpy as np
import pytest

from kernelsearch._record.settings import SearchSettings
from kernelsearch._selection.verdict import judge
from kernelsearch._studies.nested import Nesting
from kernelsearch._studies.papers.experiments import tune_each_kernel
from kernelsearch._studies.papers.findings import fair_section
from kernelsearch._studies.plan import plan_study

KERNELS = ["linear", "gaussian", "laplacian"]


@pytest.fixture(scope="module")
def plan():
    return plan_study(SearchSettings(dataset="heart", kernels=KERNELS, trials=4, folds=2, nested=2))


def test_tuning_never_sees_the_test_rows(plan):
    outer, inner = plan.nesting
    outer, inner = replace(outer, folds=outer.folds[:1]), inner[:1]
    y, test = outer.dataset.target.values.copy(), outer.folds[0].validation
    y[test] = 1 - y[test]
    flipped = replace(outer, dataset=replace(outer.dataset, y=y))

    honest, misled = (tune_each_kernel(plan, Nesting(task, inner)) for task in (outer, flipped))
    assert [trial.config.kernel for trial in honest] == KERNELS
    for first, second in zip(honest, misled, strict=True):
        assert first.config == second.config
        assert first.cv_score == pytest.approx(1 - second.cv_score)


@pytest.mark.parametrize(
    ("errors", "finding"),
    [
        ((60, 60, 10), "clearly better than both other kernels"),
        ((60, 10, 10), "first, but not clearly ahead of both others"),
        ((60, 10, 11), "behind the first, but not clearly"),
        ((60, 10, 60), "clearly behind the first"),
    ],
)
def test_the_finding_follows_from_the_scores(plan, errors, finding):
    outer = plan.nesting.outer
    y, trials = outer.dataset.target.values[outer.rows], []
    for trial, n_errors in zip(tune_each_kernel(plan, plan.nesting), errors, strict=True):
        outputs = np.where(np.arange(len(y)) < n_errors, 1 - y, y)
        trials.append(replace(trial, outputs=outputs, fold_scores=(1 - n_errors / len(y),)))
    section = fair_section("", "laplacian", KERNELS, {"heart": judge(outer, trials)})

    assert section.findings[-1] == f"On 1 of 1 (heart), laplacian is {finding}."
    assert section.table.rows[0][1] == "77.8*"
