import numpy as np
import pytest
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import MinMaxScaler

from kernelsearch import KernelSVC, load_dataset
from kernelsearch._evaluation.smoothness import Probes, bend, extra_crossings, locality
from kernelsearch._kernels.family import Kernel
from kernelsearch._kernels.lookup import find_family
from tests.support import blobs, make_task, rings, search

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
    X_train, X_test, y_train, y_test = train_test_split(
        X.to_numpy(), y, test_size=0.2, stratify=y, random_state=0
    )
    scaler = MinMaxScaler().fit(X_train)
    probes = Probes.draw(scaler.transform(X_test), y_test, 2, np.random.default_rng(0), 300, 33)

    fits = (
        KernelSVC(kernel=kernel, gamma=gamma, C=C).fit(scaler.transform(X_train), y_train)
        for gamma, C in [(0.001, 1), (0.001, 1000), (1, 1), (5, 1)]
    )

    found = [bend(probes.trace(svc._machine)) for svc in fits]
    assert found == pytest.approx(REFERENCE_BEND[kernel], abs=0.1)


def test_a_linear_model_neither_bends_nor_crosses_twice():
    for trial in search(make_task(*blobs(200, 4)), 3, ["linear"]):
        assert trial.diagnostics["bend"] == trial.diagnostics["extra_crossings"] == 0
        assert trial.diagnostics["locality"] is None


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
        (rings(), 1.0, 10, 0),
        # So weak that it always answers with the majority class.
        ((blobs(300, 3)[0], blobs(300, 3)[1] > 0), 0.001, 0.001, 0),
    ],
    ids=["flat", "narrow", "curved", "constant"],
)
def test_smooth_at_small_gamma(data, gamma, C, expected):
    [trial] = search(make_task(*data), 1, ["gaussian"], gamma=(gamma, gamma), C=(C, C))
    assert trial.diagnostics["smooth_at_small_gamma"] == expected
