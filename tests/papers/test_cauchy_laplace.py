import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from kernelsearch import load_dataset
from kernelsearch._papers.cauchy_laplace import run_sweeps
from kernelsearch._papers.experiments import read_paper

# The paper's Table 3, typed apart from the study file.
CMC = {
    "gaussian": [51.19, 54.85, 54.92, 55.33, 55.60, 52.89, 48.54, 43.38],
    "cauchy_laplace": [67.14, 67.67, 67.01, 67.28, 66.53, 66.06, 66.87, 66.67],
}


@pytest.mark.parametrize("kernel", CMC)
def test_cmc_is_within_two_and_a_half_points_in_all_eight_cells(kernel):
    paper = read_paper("cauchy-laplace")
    protocol = paper["closest"][kernel]
    paper["protocols"] = {protocol: paper["protocols"][protocol]}
    sweeps = run_sweeps(paper, "cmc", {"dataset": "cmc", "kernels": kernel})

    assert_allclose(100 * sweeps["paper"].scores[kernel], CMC[kernel], atol=0.0051)
    assert_allclose(100 * sweeps[protocol].scores[kernel], CMC[kernel], atol=2.5)


def test_the_command_prints_what_scikit_learn_finds_on_heart(cli, workdir, short_searches):
    def product(X, Z):
        return np.exp(-0.5 * cdist(X, Z)) / (1 + cdist(X, Z))

    model = make_pipeline(MinMaxScaler(), SVC(kernel=product))
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    expected = 100 * cross_val_score(model, *load_dataset("heart"), cv=folds).mean()

    result = cli("reproduce", "cauchy-laplace", "--dataset", "heart,diabetes")
    row = next(line.split() for line in result.stdout.splitlines() if line.startswith("0.5 "))
    assert row[-2] == "82.7"
    assert float(row[-1]) == pytest.approx(expected, abs=0.4)
    rows = [line.split() for line in result.stdout.splitlines() if re.match(r"[\d.]+ +\d", line)]
    cells = np.array(rows, float)[:, 1:]
    n_close = (np.abs(cells[:, ::2] - cells[:, 1::2]) < 2.5).sum()
    assert f"closest protocol, {n_close} of the paper's 24 accuracies" in result.stdout
    assert "Table 1: diabetes\nSkipped" in result.stdout
    assert "our inference" in result.stdout and "A fair comparison" in result.stdout
    assert "heart: the fair comparison" in result.stderr
    assert "Table 2: heart" in (workdir / "studies/papers/cauchy-laplace.html").read_text("utf-8")


def write_diabetes(path, n_rows):
    """Generated rows of the same shape, in classes that lie far apart. Half are copies."""
    y = np.arange(n_rows) % 3 == 0
    X = np.random.default_rng(0).normal(2 * y[:, None], size=(n_rows, 8))
    X[n_rows // 2 :] = X[: n_rows // 2]
    np.savetxt(path, np.column_stack([X, y]), fmt=["%.3f"] * 8 + ["%d"], delimiter=",")


@pytest.fixture
def short_searches(monkeypatch):
    def read_shortened(*arguments):
        paper = read_paper(*arguments)
        paper["fair"] |= {"trials": 2, "nested": 2}
        return paper

    monkeypatch.setattr("kernelsearch._papers.cauchy_laplace.read_paper", read_shortened)


def test_diabetes_comes_from_the_users_file(cli, workdir, short_searches):
    write_diabetes("pima.csv", 768)
    options = "--dataset", "diabetes", "--diabetes", "pima.csv"
    result = cli("reproduce", "cauchy-laplace", *options)
    assert "Skipped" not in result.stdout
    assert "The cauchy_laplace column does not reproduce" in result.stdout
    assert result.stderr.count("Duplicate rows") == 1


def test_bad_input_is_refused_by_name(cli, workdir):
    write_diabetes("short.csv", 60)
    assert "has 60 rows" in cli.error("reproduce", "cauchy-laplace", "--diabetes", "short.csv")
    assert "Only cauchy-laplace" in cli.error("reproduce", "rbpf", "--diabetes", "short.csv")
    assert "Did you mean 'heart'" in cli.error("reproduce", "cauchy-laplace", "--dataset", "hart")
    assert not (workdir / "studies").exists()
