import numpy as np
import pytest
from sklearn.model_selection import train_test_split

from kernelsearch import load_dataset
from kernelsearch._evaluation.folds import Fold
from kernelsearch._evaluation.smoothness import bend, extra_crossings
from kernelsearch._kernels.family import Kernel
from kernelsearch._kernels.lookup import find_family
from kernelsearch._learners.kernel import locality
from kernelsearch._learners.probes import Probes
from tests.support import blobs, config, evaluator_of, make_plan, rings, run_trials, waves

# (gamma, C) = (0.001, 1), (0.001, 1000), (1, 1), (5, 1), from another split and other segments.
REFERENCE_BEND = {
    "gaussian": [0.00, 0.01, 0.42, 0.53],
    "laplacian": [0.18, 0.39, 0.39, 0.60],
    "cauchy_laplace": [0.37, 0.70, 0.43, 0.65],
}


@pytest.mark.parametrize("kernel", REFERENCE_BEND)
def test_bend_follows_the_reference_values_on_cmc(kernel):
    X, y = load_dataset("cmc")
    y = (y != "no_use").to_numpy(int)
    split = train_test_split(np.arange(len(y)), test_size=0.2, stratify=y, random_state=0)
    evaluator = evaluator_of(make_plan(X.to_numpy(), y, inputs={"folds": [Fold(*split)]}))

    fits = [
        evaluator.train(config(kernel, gamma, C, scaling="minmax"), 0)
        for gamma, C in [(0.001, 1), (0.001, 1000), (1, 1), (5, 1)]
    ]

    rows = evaluator.validation_rows(fits[0].features, 0)
    probes = Probes.draw(rows, np.random.default_rng(0), 300, 33)
    found = [bend(fit.fitted.trace(probes)) for fit in fits]
    assert found == pytest.approx(REFERENCE_BEND[kernel], abs=0.1)


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_a_linear_model_neither_bends_nor_crosses_twice(task):
    data = blobs(200, 4) if task == "classification" else waves()
    for trial in run_trials(
        make_plan(*data, task=task, preset="classic", trials=3, kernels="linear")
    ):
        assert trial.diagnostics["bend"] == trial.diagnostics["extra_crossings"] == 0
        assert trial.diagnostics["locality"] is None
        # It has no gamma, and so no small one.
        assert trial.diagnostics["smooth_at_small_gamma"] == 0


def test_bend_and_crossings_of_known_curves():
    t = np.linspace(0, 1, 2001)
    # A parabola's mean square is 1/30, and its variance 1/180.
    assert bend((t * (1 - t))[None]) == pytest.approx(np.sqrt(6), rel=1e-2)
    assert extra_crossings(np.array([[-1, 1, -1, 1], [1, 1, -1, -1.0]])) == 1


@pytest.mark.parametrize(
    ("kernel", "typical", "halfway_over_typical"),
    [
        ("gaussian", 9.0, np.sqrt(np.log(2) / 0.5) / 3),
        ("laplacian", 3.0, np.log(2) / 0.5 / 3),
        ("cauchy", 3.0, 1 / 0.5 / 3),
        ("rbpf", 3.0, np.log(2) / 0.5 / 3),
    ],
)
def test_locality_equals_its_closed_form(kernel, typical, halfway_over_typical):
    found = locality(Kernel(find_family(kernel), 0.5, 1), typical)
    assert found == pytest.approx(1 / halfway_over_typical, rel=1e-3)


@pytest.mark.parametrize(
    ("data", "gamma", "C", "expected"),
    [
        (blobs(300, 2), 0.01, 10, 1),
        (blobs(300, 2), 5.0, 10, 0),
        # Its boundary is as good as straight, but its gamma is not small.
        (blobs(300, 2), 0.03, 1, 0),
        (rings(), 1.0, 10, 0),
        # So weak that it always answers with the majority class.
        ((blobs(300, 3)[0], blobs(300, 3)[1] > 0), 0.001, 0.001, 0),
    ],
    ids=["flat", "narrow", "moderate", "curved", "constant"],
)
def test_smooth_at_small_gamma(data, gamma, C, expected):
    [trial] = run_trials(make_plan(*data, trials=1, kernels="gaussian", gamma=gamma, C=C))
    assert trial.diagnostics["smooth_at_small_gamma"] == expected
