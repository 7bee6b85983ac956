import csv
import io
import json
import runpy
from contextlib import chdir

import numpy as np
import pytest
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC

from kernelsearch import load_dataset, load_model
from kernelsearch._errors import KernelSearchWarning
from kernelsearch._export.spreadsheet import as_csv
from tests.support import WRITTEN_OUT, messy_table

pytestmark = pytest.mark.usefixtures("no_report")


@pytest.fixture(scope="module")
def folder(cli, tmp_path_factory):
    with chdir(path := tmp_path_factory.mktemp("export")):
        cli("optimize", "--dataset", "heart", "--trials", 35, "--no-tracking")
    return path


@pytest.fixture
def export(cli, folder, workdir, monkeypatch):
    monkeypatch.chdir(folder)
    return lambda *options: cli("export", "heart", *options).stdout


def test_every_familys_config_gives_its_score_in_plain_scikit_learn(export):
    X, y = load_dataset("heart")
    configs = json.loads(export("--per-family"))["configs"]

    assert {config["kernel"] for config in configs} == set(WRITTEN_OUT)
    for config in configs:
        formula, gamma, degree = WRITTEN_OUT[config["kernel"]], config["gamma"], config["degree"]
        svc = SVC(kernel=lambda A, B: formula(A, B, gamma, degree), C=config["C"])  # noqa: B023
        scaler = {"standard": StandardScaler, "minmax": MinMaxScaler}[config["scaling"]]
        folds = StratifiedKFold(shuffle=True, random_state=0)
        score = cross_val_score(make_pipeline(scaler(), svc), X, y, cv=folds).mean()
        assert score == pytest.approx(config["cv_score"], abs=0.005)


def test_json_and_csv_hold_the_same_configs_best_first(export):
    configs = json.loads(export("--top", 8))["configs"]
    rows = list(csv.DictReader(io.StringIO(export("--top", 8, "--format", "csv"))))

    scores = [round(config["cv_score"], 9) for config in configs]
    assert scores == sorted(scores, reverse=True)
    assert [(int(r["trial"]), float(r["C"])) for r in rows] == [
        (c["trial"], c["C"]) for c in configs
    ]


@pytest.mark.parametrize("options", [["--top", 1], ["--per-family"]])
def test_an_exported_study_file_runs_the_same_configs(export, cli, workdir, options):
    configs = json.loads(export(*options))["configs"]
    export(*options, "-o", workdir / "best.toml")

    with chdir(workdir):
        again = cli.json("optimize", "best.toml", "--no-tracking")["families"]

    assert [c | {"trial": 0} for c in again] == [c | {"trial": 0} for c in configs]


def test_the_snippet_prints_each_familys_score(export, workdir, capsys):
    expected = [config["cv_score"] for config in json.loads(export("--per-family"))["configs"]]
    export("--per-family", "-o", workdir / "best.py")

    runpy.run_path(workdir / "best.py")

    printed = [float(line.split()[-1]) for line in capsys.readouterr().out.splitlines()]
    assert printed == pytest.approx(expected, abs=0.005)


def test_the_snippet_of_a_users_file_keeps_its_text_as_text(cli, workdir):
    attack = '"""\n\'); raise SystemExit #{{ 1/0 }}'
    table = messy_table().rename(columns={"site": attack}).replace("gentoo", attack)
    table.assign(batch=np.arange(240) // 6).to_csv("it's.csv", index=False)
    options = ["--target", "species", "--groups", "batch", "--repeats", 2, "--metric", "mcc"]
    options += ["--class-weight", "balanced", "--kernels", "rbpf", "--trials", 1, "--no-tracking"]
    result = cli.json("optimize", "--dataset", "it's.csv", *options)
    cli("export", result["study"], "-o", "best.py")

    script = runpy.run_path("best.py")

    assert attack in script["labels"]
    assert script["scores"] == pytest.approx(result["best"]["fold_scores"], abs=0.005)


def test_the_smoothest_model_is_fitted_on_demand(export, cli, workdir):
    result = cli.json("show", "heart")
    assert result["smoothest"]["trial"] != result["best"]["trial"]

    export("--select", "smoothest", "-o", workdir / "smooth.npz")

    assert json.loads(export("--select", "smoothest"))["configs"][0] == result["smoothest"]
    assert result["smoothest"]["C"] == load_model(workdir / "smooth.npz")._parts.config.C


def test_an_export_never_overwrites_the_record(export, cli):
    assert "would be lost" in cli.error("export", "heart", "-o", "studies/heart/study.json")


def test_csv_cells_cannot_become_formulas():
    harmless = ["+", "-", "-1", "+1.5e3", "a=b", "<=50K"]
    formulas = ["=1+1", "@SUM(A1)", "-2+3", "+cmd|' /c calc'!A0", "\t=A1"]

    with pytest.warns(KernelSearchWarning, match="A spreadsheet would run '=1\\+1'"):
        text = as_csv(harmless, [formulas])

    assert list(csv.reader(io.StringIO(text))) == [harmless, [f"'{cell}" for cell in formulas]]
