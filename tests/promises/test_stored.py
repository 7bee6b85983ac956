"""What each released format stored still opens, whole. The fixtures are never rewritten."""

import json
import shutil
from io import StringIO
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from kernelsearch import load_model
from kernelsearch._record import formats

SEARCH = ("optimize", "--dataset", "birds.csv", "--groups", "nest", "--target", "species")


@pytest.fixture(autouse=True, params=range(1, formats.STUDY + 1))
def stored(request, workdir):
    shutil.copytree(
        Path(__file__).with_name(f"format-{request.param}"), workdir, dirs_exist_ok=True
    )
    return json.loads(Path("studies/birds/results.json").read_text())


def test_the_study_opens(cli, stored):
    shown = cli.json("show", "birds")
    for key in ("dataset", "metric", "trials", "best", "smoothest", "families", "estimate"):
        assert shown[key] == stored[key]
    assert json.loads(cli("export", "birds").stdout) == json.loads(
        Path("studies/birds/best.json").read_text()
    )


@pytest.mark.usefixtures("no_report")
def test_the_study_resumes(cli, stored):
    journal = Path("studies/birds/trials.jsonl")
    before = journal.read_bytes()

    result = cli.json(*SEARCH, "--trials", 40, "--nested", 2, "--no-baselines", "--no-tracking")

    assert (result["study"], sum(result["trials"].values())) == ("birds", 40)
    assert journal.read_bytes().startswith(before)
    assert result["best"]["cv_score"] >= stored["best"]["cv_score"]


def test_the_command_that_made_it_runs_no_trial_again_and_writes_its_report(cli, stored):
    journals = {path: path.read_bytes() for path in Path("studies/birds").rglob("*.jsonl")}

    result = cli.json(*SEARCH, "--trials", 32, "--nested", 2, "--no-tracking")

    assert {path: path.read_bytes() for path in journals} == journals
    assert (result["study"], result["best"]) == ("birds", stored["best"])
    assert result["estimate"]["score"] == pytest.approx(stored["estimate"]["score"], abs=0.005)
    assert stored["best"]["kernel"] in Path("studies/birds/report.html").read_text()


@pytest.mark.usefixtures("no_report")
def test_an_ensemble_can_be_chosen_among_its_trials(cli, stored):
    options = "--trials", 32, "--select", "ensemble", "--no-baselines", "--no-tracking"

    result = cli.json(*SEARCH, *options)

    assert (result["study"], result["best"]) == ("birds", stored["best"])
    assert sum(member["weight"] for member in result["ensemble"]) == pytest.approx(1)
    assert cli.json("show", "birds")["ensemble"] == result["ensemble"]


def test_its_predictions_are_exported_with_the_score_that_it_stored(cli, stored):
    table = pd.read_csv(
        StringIO(cli("export", "birds", "--format", "predictions").stdout), keep_default_na=False
    )

    scores = (table["prediction"] == table["truth"]).groupby(table["fold"]).mean()

    assert list(scores) == pytest.approx(stored["best"]["fold_scores"])


@pytest.mark.usefixtures("no_report")
@pytest.mark.parametrize("file", ["best.toml", "families.toml"])
def test_the_config_gives_its_score(cli, stored, file):
    best = cli.json("optimize", file, "--study", "again", "--no-tracking")["best"]
    assert best["cv_score"] == pytest.approx(stored["best"]["cv_score"], abs=0.01)


@pytest.mark.parametrize("is_fitted_again", [False, True])
def test_the_model_predicts_as_it_did(cli, is_fitted_again):
    path = Path("studies/birds/model.npz")
    if is_fitted_again:
        path.unlink()
        cli("export", "birds", "-o", path := "refitted.npz")
    model, rows = load_model(path), pd.read_csv("birds.csv")
    expected = pd.read_csv("predictions.csv", keep_default_na=False)

    assert list(model.predict(rows)) == list(expected.pop("prediction"))
    assert_allclose(model.predict_proba(rows), expected, atol=0.01 if is_fitted_again else 1e-4)
