import base64

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from kernelsearch import KernelSVC, load_dataset
from kernelsearch._papers.experiments import read_paper
from kernelsearch._papers.rbpf import run_protocol


def literal(name, p=1, d=3):
    """The paper's formulas, written out."""

    def kernel(X, Z):
        V = p * X.shape[1]
        return {
            "gaussian": np.exp(-cdist(X, Z, "sqeuclidean")) / V,
            "polynomial": (1 + X @ Z.T) ** d,
            "rbpf": ((1 + np.exp(-cdist(X, Z, "cityblock"))) / V) ** d,
        }[name]

    return kernel


@pytest.mark.parametrize(("p", "d", "C"), [(1, 3, 1e3), (0.2, 3, 1.0), (3, 2, 5e3), (1, 1, 10.0)])
def test_rbpf_is_the_papers_formula_with_C_rescaled(p, d, C):
    X, y = load_dataset("heart")
    X = MinMaxScaler((-1, 1)).fit_transform(X)
    theirs = SVC(kernel=literal("rbpf", p, d), C=C, tol=1e-6).fit(X[:200], y[:200])
    ours = KernelSVC(kernel="rbpf", gamma=1, degree=d, C=C * (2 / (p * X.shape[1])) ** d)
    decisions = theirs.decision_function(X)

    assert decisions.std() > 0.05
    # Our solver stops at LIBSVM's default tolerance, 1e-3.
    assert_allclose(ours.fit(X[:200], y[:200]).decision_function(X), decisions, atol=5e-3)


@pytest.mark.filterwarnings("ignore:The classes are imbalanced")
@pytest.mark.parametrize("C", [1, 300])
def test_the_protocol_as_written_predicts_as_svc_with_the_formulas(C):
    paper = read_paper("rbpf")
    paper["protocols"]["as written"]["C"] = C
    verdict = run_protocol(paper, "as written", "zoo", jobs=1)
    dataset, ((train, test),), trials = verdict.task.dataset, verdict.task.folds, verdict.trials

    assert (len(train), len(test), len(trials)) == (70, 31, 3)
    for trial in trials:
        model = make_pipeline(MinMaxScaler((-1, 1)), SVC(kernel=literal(trial.family), C=C))
        model.fit(dataset.X[train], dataset.target.values[train])
        assert_array_equal(trial.outputs.predictions, model.predict(dataset.X[test]))


def test_the_command_writes_its_table_and_figures(cli, workdir, page):
    result = cli("reproduce", "rbpf", "--dataset", "zoo")
    printed = result.stdout
    assert result.stderr.splitlines() == ["zoo: as written", "zoo: C tuned", "zoo: fair"]
    row = next(line.split() for line in printed.splitlines() if line.split()[:2] == ["zoo", "rbpf"])
    # As written, the kernel is so flat that it answers with the 13 mammals of the 31 test rows.
    assert row[2:4] == ["95.9", "41.9"]
    assert "our inference" in printed and "letter" not in printed

    page.goto((workdir / "studies/papers/rbpf.html").as_uri())
    assert page.locator("tbody tr").nth(2).locator("td").all_inner_texts() == row
    # The published 93.0 for the polynomial is the nearest, and ours is 96.8.
    assert "as written, 0 of the paper's 3 accuracies" in page.locator("#verdict").inner_text()
    shape = page.locator("img").nth(2).get_attribute("src").partition(",")[2]
    assert "The shape of the rbpf kernel" in base64.b64decode(shape).decode()
    assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 11
