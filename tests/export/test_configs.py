import csv
import io
import json
from contextlib import chdir
from operator import itemgetter

import pytest
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC

from kernelsearch import load_dataset
from kernelsearch._errors import KernelSearchWarning
from kernelsearch._export.spreadsheet import as_csv
from kernelsearch._record.model_file import read_model
from tests.support import WRITTEN_OUT

pytestmark = pytest.mark.usefixtures("no_report")


@pytest.fixture(scope="module")
def folder(cli, tmp_path_factory):
    with chdir(path := tmp_path_factory.mktemp("export")):
        cli(
            "optimize",
            "--dataset",
            "heart",
            "--trials",
            14,
            "--no-prune",
            "--no-baselines",
            "--no-tracking",
        )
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
        again = cli.json("optimize", "best.toml", "--no-baselines", "--no-tracking")["families"]

    assert [c | {"trial": 0} for c in again] == [c | {"trial": 0} for c in configs]


def test_the_smoothest_model_is_fitted_on_demand(cli, workdir):
    grid = "--kernels", "gaussian", "--gamma", "0.001,0.03", "--C", "0.3,100"
    result = cli.json("sweep", "--dataset", "heart", "--study", "s", *grid, "--no-tracking")
    assert result["smoothest"]["trial"] != result["best"]["trial"]

    cli("export", "s", "--select", "smoothest", "-o", "smooth.npz")

    configs = json.loads(cli("export", "s", "--select", "smoothest").stdout)["configs"]
    assert configs[0] == result["smoothest"]
    assert dict(read_model(workdir / "smooth.npz").members[0].config).items() <= configs[0].items()


def test_an_ensemble_is_made_on_demand_and_leaves_the_study_as_it_is(export, folder, workdir):
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    configs = json.loads(export("--select", "ensemble"))["configs"]
    export("--select", "ensemble", "-o", workdir / "ensemble.npz")

    members = read_model(workdir / "ensemble.npz").members
    assert [member.config["C"] for member in members] == [config["C"] for config in configs]
    assert len(members) > 1
    assert sum(member.weight for member in members) == pytest.approx(1)
    assert before == {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("kind", "options"),
    [("value", "--metric mae"), ("two", "--preset best --threshold 0.3 --class-weight adelie=2")],
)
def test_an_ensembles_study_file_scores_its_members_again(cli, workdir, table_for, kind, options):
    table_for(kind).to_csv("t.csv", index=False)
    quick = "--no-prune", "--no-baselines", "--no-tracking"
    first = cli.json("optimize", "--dataset", "t.csv", "--trials", 7, *options.split(), *quick)
    members = json.loads(cli("export", "t", "--select", "ensemble").stdout)["configs"]
    cli("export", "t", "-o", "best.toml")

    second = cli.json("optimize", "best.toml", "--study", "again", *quick)

    again = json.loads(cli("export", "again", "--top", 20).stdout)["configs"]
    assert len(members) > 1
    scored = itemgetter("kernel", "C", "fold_scores")
    assert sorted(map(scored, again)) == sorted(map(scored, members))
    assert bool(second["threshold"]) == bool(first["threshold"])


def test_an_export_never_overwrites_the_record(export, cli):
    assert "would be lost" in cli.error("export", "heart", "-o", "studies/heart/study.json")


def test_csv_cells_cannot_become_formulas():
    harmless = ["+", "-", "-1", "+1.5e3", "a=b", "<=50K"]
    formulas = ["=1+1", "@SUM(A1)", "-2+3", "+cmd|' /c calc'!A0", "\t=A1"]

    with pytest.warns(KernelSearchWarning, match="A spreadsheet would run '=1\\+1'"):
        text = as_csv(harmless, [formulas])

    assert list(csv.reader(io.StringIO(text))) == [harmless, [f"'{cell}" for cell in formulas]]
