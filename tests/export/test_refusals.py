"""What cannot be exported is refused with its reason, and nothing is written."""

import json

import pytest
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import StandardScaler

from kernelsearch import KernelSearchCV
from kernelsearch._errors import KernelSearchError
from tests.support import blobs

pytestmark = pytest.mark.usefixtures("no_report")


@pytest.mark.parametrize(
    ("options", "forms", "reason"),
    [
        ({"preprocess": StandardScaler()}, ["model", "onnx", "python"], "preprocess step"),
        ({"kernels": ["precomputed"]}, ["model", "onnx"], "precomputed kernel"),
        ({"kernels": [rbf_kernel]}, ["model", "onnx", "python"], "kernel 'rbf_kernel'"),
    ],
)
def test_a_model_that_needs_the_users_code(cli, workdir, options, forms, reason):
    X, y = blobs(60)
    X = X @ X.T if "precomputed" in reason else X
    search = KernelSearchCV(n_trials=1, study="s", **options)
    with pytest.warns(UserWarning, match=f"No model file was written.*{reason}"):
        search.fit(X, y)

    with pytest.raises(KernelSearchError, match=f"{reason}.*Pickle"):
        search.save_model("out")
    for form in forms:
        assert reason in cli.error("export", "s", "--format", form, "-o", "out")
    assert not (workdir / "out").exists()
    assert len(json.loads(cli("export", "s").stdout)["configs"]) == 1
    assert len(cli("export", "s", "--format", "predictions").stdout.splitlines()) == 1 + 60


def test_a_study_file_says_what_it_cannot_hold(cli, workdir):
    KernelSearchCV(preprocess=StandardScaler(), n_trials=1, study="s").fit(*blobs(60))

    assert "cannot hold the study's 'preprocess'" in cli("export", "s", "--format", "toml").stderr


def test_a_study_with_an_own_scorer_gives_its_model_and_its_configs(cli, workdir):
    KernelSearchCV(scoring="jaccard_macro", n_trials=1, study="s").fit(*blobs(60))

    cli("export", "s", "--format", "model")

    assert (workdir / "s.npz").exists()
    assert len(json.loads(cli("export", "s").stdout)["configs"]) == 1
    assert "only the Python program" in cli.error("export", "s", "--format", "python")


@pytest.mark.parametrize(
    "options",
    ["--format predictions --top 2", "-o m.onnx --per-family", "--select ensemble --top 2"],
)
def test_options_that_contradict_each_other(cli, options):
    assert "Leave out --top and --per-family" in cli.error("export", "s", *options.split())
