"""A learner, a metric and a scaling need nothing but their class and its entry in the registry."""

import runpy
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
import tomli_w
from scipy.sparse import csr_array

from kernelsearch import KernelSearchCV
from kernelsearch._learners.config import Span
from kernelsearch._learners.lookup import LEARNERS
from kernelsearch._learners.regressors import Ridge
from kernelsearch._scorers.lookup import SCORERS
from kernelsearch._scorers.means import MeanScorer
from kernelsearch._transforms.scaling import SCALINGS, MinMax
from kernelsearch._transforms.steps import Affine
from tests.support import blobs, waves, write_table

pytestmark = pytest.mark.usefixtures("workdir")

QUIET = "--no-baselines", "--no-tracking"
SEARCH = (
    *("optimize", "--dataset", "t.csv", "--preset", "classic", "--kernels", "gaussian", *QUIET),
    *("--learners", "damped", "--metric", "mse", "--scaling", "robust", "--trials", 2),
)


@dataclass(frozen=True)
class Damped(Ridge):
    described = "damped ridge regressors"
    in_sklearn = 'KernelRegressor({kernel}, KernelRidge(kernel="precomputed", alpha={nu} / {C}))'

    @property
    def axes(self):
        return (*super().axes, Span("nu", 2, 50, openings=(20, 5)))

    def solve(self, train, config, limits):
        return super().solve(train, {**config, "C": config["C"] / config["nu"]}, limits)


class Robust(MinMax):
    described = "scaled by their quartiles"
    in_sklearn = "RobustScaler()"

    def scale(self, values, n_indicators):
        low, median, high = np.percentile(values, [25, 50, 75], axis=0)
        return Affine(median, high - low)


def negative_squares(truth, outputs):
    return -((outputs.predictions - truth.values) ** 2)


MSE = MeanScorer(
    "mse",
    "neg_mean_squared_error",
    negative_squares,
    task="regression",
    sign=-1,
    bounds=(-np.inf, 0.0),
)


@pytest.fixture(autouse=True)
def registered(monkeypatch, workdir):
    monkeypatch.setitem(LEARNERS, "damped", Damped)
    monkeypatch.setitem(SCALINGS, "robust", Robust())
    monkeypatch.setitem(SCORERS, "mse", MSE)
    write_table(Path("t.csv"), *waves())


def test_they_are_listed(cli):
    assert {"damped", "robust", "mse"} <= set(cli("kernels").stdout.split())


def test_they_are_searched_reported_run_again_and_exported(cli):
    best = cli.json(*SEARCH)["best"]
    again = cli.json("optimize", "studies/t/best.toml", "--study", "again", *QUIET)["best"]
    cli("export", "t", "--format", "python", "-o", "best.py")

    assert best["nu"] in (20, 5)
    assert (again["nu"], again["cv_score"]) == (best["nu"], pytest.approx(best["cv_score"]))
    assert "damped ridge regressors" in Path("studies/t/report.html").read_text()
    assert runpy.run_path("best.py")["scores"] == pytest.approx(best["fold_scores"], rel=1e-3)


@pytest.mark.usefixtures("no_report")
def test_a_config_takes_its_own_learners_parameters_and_no_others(cli):
    def study_file(**own):
        config = {"learner": "damped", "kernel": "linear", "C": 1, "scaling": "robust"} | own
        Path("s.toml").write_text(tomli_w.dumps({"dataset": "t.csv", "configs": [config]}))
        return "optimize", "s.toml", *QUIET

    assert "Unknown setting 'nuu'. Did you mean 'nu'?" in cli.error(*study_file(nuu=3))
    assert "Unknown setting 'epsilon'" in cli.error(*study_file(epsilon=0.1))
    assert "Invalid nu -1" in cli.error(*study_file(nu=-1))
    assert "Invalid nu 'big'" in cli.error(*study_file(nu="big"))
    cli(*study_file())
    assert tomllib.loads(Path("studies/t/best.toml").read_text())["configs"][0]["nu"] == 20


@pytest.mark.usefixtures("no_report")
def test_what_has_no_code_of_its_own_gets_no_script(cli, monkeypatch):
    def refusal(study):
        return " ".join(cli.error("export", study, "--format", "python").split())

    cli(*SEARCH)
    X, y = blobs(60)
    search = KernelSearchCV(kernels=["linear"], scaling=["robust"], n_trials=1, study="sparse")
    search.fit(csr_array(X), y)

    assert "no scikit-learn code for the scaling robust of sparse rows" in refusal("sparse")
    monkeypatch.setattr(Robust, "in_sklearn", "UnheardOfScaler()")
    assert "no scikit-learn code for UnheardOfScaler" in refusal("t")
    monkeypatch.delattr(Damped, "in_sklearn")
    assert "no scikit-learn code for the learner damped" in refusal("t")
    monkeypatch.setitem(SCORERS, "mse", replace(MSE, sklearn_name="mse"))
    assert "no scikit-learn code for the metric mse" in refusal("t")
