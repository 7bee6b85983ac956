from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from kernelsearch._data.target import Outputs
from kernelsearch._engine.inputs import Inputs
from kernelsearch._engine.plan import Nesting, plan_study
from kernelsearch._papers.experiments import judge_kernels, tune_each_kernel
from kernelsearch._papers.findings import fair_section
from kernelsearch._record.settings import SearchSettings

KERNELS = ["linear", "gaussian", "laplacian"]


@pytest.fixture(scope="module")
def plan():
    return plan_study(SearchSettings(dataset="heart", kernels=KERNELS, trials=4, folds=2, nested=2))


def test_tuning_never_sees_the_test_rows(plan):
    nesting, dataset = Nesting(plan.nesting.outer[:1], plan.nesting.inner[:1]), plan.task.dataset
    y, test = dataset.target.values.copy(), nesting.outer[0].validation
    y[test] = 1 - y[test]
    flipped = replace(dataset, target=replace(dataset.target, values=y))

    honest, misled = (
        tune_each_kernel(plan.settings, Inputs(rows, plan.labels), nesting).trials
        for rows in (dataset, flipped)
    )
    assert [trial.family for trial in honest] == KERNELS
    for first, second in zip(honest, misled, strict=True):
        assert first.cv_score > 0.7
        assert_array_equal(first.outputs.scores, second.outputs.scores)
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
    y = plan.task.truth.values
    outputs = {
        kernel: Outputs(np.where(np.arange(len(y)) < n_errors, 1 - y, y))
        for kernel, n_errors in zip(KERNELS, errors, strict=True)
    }
    section = fair_section("", "laplacian", KERNELS, {"heart": judge_kernels(plan.task, outputs)})

    assert section.findings[-1] == f"On 1 of 1 data set (heart), laplacian is {finding}."
    assert section.table.rows[0][1] == "77.8*"
