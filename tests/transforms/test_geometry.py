import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist

from kernelsearch._data.target import Classes, Numbers
from kernelsearch._kernels.builtin import FAMILIES
from kernelsearch._selection.ranking import rank
from kernelsearch._transforms.contract import Rows, apply_steps
from kernelsearch._transforms.geometry import GEOMETRIES
from tests.support import make_plan, messy_table, rings, run_trials, waves

LEARNT = ["weighted", "whitened"]


def with_noise(X, n_columns):
    noise = np.random.default_rng(1).normal(size=(len(X), n_columns))
    return np.c_[X / X.std(axis=0), noise]


def two_classes(y, weights=None):
    return Classes("y", y, ("a", "b"), weights=weights)


def best_score(X, y, geometry, **settings):
    plan = make_plan(X, y, geometry=geometry, scaling="standard", trials=3, **settings)
    return rank(run_trials(plan))[0].cv_score


@pytest.mark.parametrize(
    ("make", "as_target"), [(rings, two_classes), (waves, lambda y: Numbers("y", y))]
)
def test_weights_single_out_the_columns_that_matter(make, as_target):
    X, y = make(400)
    X = with_noise(X, 15)

    steps = GEOMETRIES["weighted"].fit(Rows(X, as_target(y)))

    weights = apply_steps(steps, X).std(axis=0) / X.std(axis=0)
    assert weights[:2].min() > 3 * weights[2:].max()


def test_weights_find_rings_that_noise_hides_from_a_plain_kernel():
    X, y = rings(300)
    plain, weighted = (
        best_score(with_noise(X, 20), y, geometry, kernels="gaussian")
        for geometry in ("plain", "weighted")
    )
    assert plain < 0.8 < 0.93 < weighted


def test_whitening_makes_each_class_round():
    rng, y = np.random.default_rng(0), np.arange(500) % 2
    X = rng.normal(size=(500, 3)) @ [[3, 2, 0], [0, 1, 1], [0, 0, 1]] + 5 * y[:, None]

    whitened = apply_steps(GEOMETRIES["whitened"].fit(Rows(X, two_classes(y))), X)

    within = sum(np.cov(whitened[y == label].T) for label in (0, 1))
    assert_allclose(within / within.diagonal().mean(), np.eye(3), atol=0.02)


def test_whitening_finds_a_faint_peak_in_spectra_with_far_more_columns_than_rows():
    rng, y, place = np.random.default_rng(0), np.arange(60) % 2, np.linspace(0, 1, 1500)
    backgrounds = rng.normal(size=(60, 12)) @ np.cos(np.arange(12)[:, None] * np.pi * place)
    peak = 0.5 * np.exp(-(((place - 0.4) / 0.01) ** 2))
    X = backgrounds + y[:, None] * peak + rng.normal(0, 0.02, (60, 1500))

    plain, whitened = (best_score(X, y, name, kernels="gaussian") for name in ("plain", "whitened"))

    assert plain < 0.8 < 0.95 < whitened


@pytest.mark.parametrize("geometry", LEARNT)
def test_far_more_columns_than_rows_give_no_skill_on_noise_and_no_square_matrix(geometry):
    X, y = np.random.default_rng(0).normal(size=(60, 2000)), np.arange(60) % 2

    steps = GEOMETRIES[geometry].fit(Rows(X, two_classes(y)))

    assert max(array.size for step in steps for array in step.state().values()) <= X.size
    assert best_score(X, y, geometry, kernels="gaussian") < 0.7


@pytest.mark.parametrize("geometry", LEARNT)
def test_every_family_works_with_categories_gaps_and_ranks(geometry):
    table = messy_table(150)
    X, y = table.drop(columns="species"), table["species"]

    trials = run_trials(make_plan(X, y, geometry=geometry, scaling="rank", trials=len(FAMILIES)))

    assert {trial.family for trial in trials} == {family.name for family in FAMILIES}
    assert min(trial.cv_score for trial in trials) > 0.65


@pytest.mark.parametrize("geometry", LEARNT)
def test_rows_without_weight_teach_nothing_and_the_median_distance_is_one(geometry):
    X, y = rings(200)
    weights = (np.arange(200) < 150) * 1.0

    without, weightless = (
        apply_steps(GEOMETRIES[geometry].fit(rows), X)
        for rows in (Rows(X[:150], two_classes(y[:150])), Rows(X, two_classes(y, weights)))
    )

    assert_allclose(weightless, without)
    assert np.median(pdist(without[:150])) == pytest.approx(1)


@pytest.mark.parametrize("geometry", LEARNT)
@pytest.mark.parametrize("case", ["one class", "identical rows", "constant column", "two rows"])
def test_degenerate_rows_give_finite_features(geometry, case):
    X, y = rings(40)
    fitting, labels = {
        "one class": (X, 0 * y),
        "identical rows": (0 * X, y),
        "constant column": (X * [1, 0], y),
        "two rows": (X[:2], y[:2]),
    }[case]

    steps = GEOMETRIES[geometry].fit(Rows(fitting, two_classes(labels)))

    assert np.isfinite(apply_steps(steps, X)).all()
