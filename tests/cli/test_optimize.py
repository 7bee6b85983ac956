import io
import json
import os
import shutil
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path

import click
import numpy as np
import pytest
from sklearn.model_selection import StratifiedKFold, cross_val_score

from kernelsearch import KernelSearchCV, load_dataset, load_model
from kernelsearch._cli import cli as group
from kernelsearch._record.folder import StudyFolder
from tests.support import blobs, essence, messy_table, specimens, write_table

pytestmark = pytest.mark.usefixtures("workdir", "no_report")
QUIET = ("--no-tracking", "--no-baselines")
HEART = ("optimize", "--dataset", "heart", *QUIET)
EXAMPLES = sorted((Path(__file__).parents[2] / "studies").glob("*.toml"))


def journal(name):
    return StudyFolder(Path("studies", name)).journal().read()


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_the_main_job_on_cmc(cli, monkeypatch):
    output = cli("optimize", "--dataset", "cmc", "--no-tracking").stdout
    result = cli.json("show", "cmc")

    assert sum(result["trials"].values()) == 100
    assert 0.545 < result["best"]["cv_score"] < 0.58
    assert result["estimate"]["score"] < result["best"]["cv_score"]
    assert len(result["families"]) == 7
    assert result["majority"]["score"] == pytest.approx(629 / 1473, abs=0.001)
    assert [baseline["name"] for baseline in result["baselines"]] == [
        "linear",
        "forest",
        "boosting",
    ]
    assert result == json.loads(Path("studies/cmc/results.json").read_text())
    assert output.strip().startswith("Expected accuracy on new data")
    for expected in ("cauchy_laplace", "majority class", "kernelsearch ui cmc", *result["verdict"]):
        assert expected in output
    assert not Path("mlflow.db").exists()

    Path("studies/cmc/report.html").touch()
    monkeypatch.setenv("COLUMNS", "80")
    with redirect_stdout(Terminal()) as terminal:
        group(["show", "cmc"], standalone_mode=False)
    screen = click.unstyle(terminal.getvalue())
    summary = screen[screen.index("Expected accuracy") :].splitlines()
    assert len(summary) <= 40
    assert max(map(len, summary)) <= 80
    assert "Bend is" in next(
        line for line in summary if line.endswith(".") and "bend" in line.lower()
    )


def test_zoo_runs_with_the_default_folds_and_names_its_rare_class(cli):
    run = cli("optimize", "--dataset", "zoo", "--trials", 7, *QUIET, "--json")
    assert "'amphibian' (4)" in run.stderr
    assert json.loads(run.stdout)["best"]["cv_score"] > 0.9


def test_the_same_command_resumes_and_other_settings_start_a_new_study(cli):
    cli(*HEART, "--kernels", "rbf,linear", "--trials", 10)
    resumed = cli(*HEART, "--kernels", "linear, Gaussian", "--trials", 20, "--jobs", 1)
    cli(*HEART, "--kernels", "rbf,linear", "--trials", 20, "--study", "at-once")
    other = cli(*HEART, "--trials", 2)

    assert "10 of them done before" in resumed.stderr
    assert essence(journal("heart")) == essence(journal("at-once"))
    assert "new study, 'heart-2'" in other.stderr
    assert "kernels was linear,gaussian" in other.stderr
    assert cli.json(*HEART, "--trials", 3)["study"] == "heart-2"
    listed = {s["study"]: sum(s["trials"].values()) for s in cli.json("show")["studies"]}
    assert listed == {"heart": 20, "at-once": 20, "heart-2": 3}
    assert "at-once" in cli("show").stdout


def test_the_list_of_studies_gives_the_estimate_and_not_the_tuned_score(cli):
    estimate = cli.json(*HEART, "--trials", 7)["estimate"]

    assert "{score:.1%} ({low:.1%} to {high:.1%})".format(**estimate) in cli("show").stdout
    assert cli.json("show")["studies"][0]["estimate"] == estimate


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (["--kernels", "cauchy"], "kernels was linear,"),
        (["--metric", "mcc"], "metric was accuracy and is now mcc"),
        (["--drop", "1"], "the data or the choice of columns"),
    ],
)
def test_a_named_study_refuses_other_settings_before_any_trial(cli, change, named):
    cli(*HEART, "--study", "mine", "--trials", 2)
    assert named in cli.error(*HEART, "--study", "mine", "--trials", 5, *change)
    assert len(journal("mine")) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--dataset", "cmcc"], "Did you mean 'cmc'?"),
        (["--dataset", "absent.csv"], "absent.csv"),
        (["--dataset", "one.csv"], "only one class"),
        (["--kernels", "laplace"], "Did you mean 'laplacian'?"),
        (["--kernels", "absent_module:KERNEL"], "Cannot load the kernel"),
        (["--gamma", "5:1"], "the low end, 5, is above the high end, 1"),
        (["--gamma", "0:1"], "greater than 0"),
        (["--C", "inf"], "finite"),
        (["--degree", "1.5"], "Invalid degree"),
        (["--folds", "1"], "Invalid folds"),
        (["--folds", "200"], "too few for 200 folds"),
        (["--nested", "200"], "--nested 200 is not possible"),
        (["--memory", "2"], "such as 2GB"),
        (["--target", "clas"], "Did you mean 'class'?"),
        (["--test", "one.csv"], "columns that are missing"),
        (["--study", "../outside"], "cannot name a study"),
        (["--study", "/tmp/outside"], "cannot name a study"),
        (["--study", ".."], "cannot name a study"),
        (["typo.toml"], "Unknown setting 'trails'. Did you mean 'trials'?"),
        (["newer.toml"], "from a newer kernelsearch"),
        (["one.csv"], "pass it to --dataset"),
        (["heart"], "pass it to --dataset"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_no_study(cli, options, message):
    write_table("one.csv", blobs()[0], "same")
    Path("typo.toml").write_text("trails = 3")
    Path("newer.toml").write_text("format = 2")

    assert message in cli.error(*HEART, *options).splitlines()[-1]
    assert not Path("studies").exists()


def test_a_copied_study_goes_on_under_an_id_of_its_own(cli):
    original, copy = (StudyFolder(Path("studies", name)) for name in ("heart", "copy"))
    cli(*HEART, "--trials", 1)
    first_id = original.read_header().id
    shutil.copytree(original.path, copy.path)

    cli(*HEART, "--trials", 2, "--study", "heart")
    cli(*HEART, "--trials", 2, "--study", "copy")

    assert copy.read_header().id != original.read_header().id == first_id


def test_flags_win_over_the_study_file_whose_keys_are_spelt_like_them(cli):
    Path("plans").mkdir()
    write_table("plans/beside.csv", *blobs())
    Path("plans/a.toml").write_text(
        'dataset = "beside.csv"\ntrials = 50\nkernels = ["rbf"]\ngamma = "0.1:0.2"\nC = 2\n'
        'drop = [1]\nclass-weight = "balanced"\nno-prune = true\nno_tracking = true\n'
        "no-baselines = true",
        encoding="utf-8-sig",
    )

    result = cli.json("optimize", "plans/a.toml", "--trials", 12)

    assert result["trials"] == {"complete": 12, "pruned": 0, "failed": 0}
    assert (result["best"]["C"], result["dataset"]["ignored"]) == (2, {"x0": "dropped"})


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_the_example_studies_run(cli, example):
    assert cli.json("optimize", example, "--trials", 3, *QUIET)["best"]["cv_score"] > 0.5


def test_an_edited_formula_is_not_mixed_into_its_old_study(cli, monkeypatch):
    command = (*HEART, "--study", "own", "--kernels", "edited:OWN", "--trials", 1)
    source = "from kernelsearch import KernelFamily\nOWN = KernelFamily('own', 'dot', {}, ())"
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("edited.py").write_text(source.format("lambda dot: dot"))
    cli(*command)
    del sys.modules["edited"]
    Path("edited.py").write_text(source.format("lambda dot: dot * dot"))

    assert "the formula of own has changed" in cli.error(*command)
    del sys.modules["edited"]
    Path("edited.py").unlink()
    assert cli.json("show", "own")["best"]["kernel"] == "own"


def test_what_was_understood_is_printed_as_plain_text(cli):
    table = messy_table().replace("gentoo", "[bold]\x1b[2J:smile:")
    table.assign(id=range(240), constant=1).to_csv("birds.csv", index=False)

    run = cli("optimize", "--dataset", "birds.csv", "--target", "species", "--trials", 1, *QUIET)

    assert "2 numeric: length, mass (g)" in run.stderr
    assert "2 categorical: colour, site" in run.stderr
    assert "left out: id (ID), constant (constant)" in run.stderr
    assert r"[bold]\x1b[2J:smile:" in run.stdout
    assert "\x1b" not in run.output


def test_imbalance_shows_recall_the_baseline_and_a_warning(cli):
    X = np.random.default_rng(0).normal(size=(300, 3))
    write_table("rare.csv", X, np.where(np.arange(300) < 6, "ill", "well"))

    run = cli("optimize", "--dataset", "rare.csv", "--trials", 7, *QUIET)

    assert "imbalanced" in run.stderr
    assert "ill: 0%" in run.stdout
    assert (
        "No model is clearly better than always answering with the majority class (98.0%)"
        in run.stdout
    )


def test_the_test_file_is_scored_by_the_final_model_and_chooses_nothing(cli):
    messy_table().to_csv("train.csv", index=False)
    test = messy_table(90, seed=1)
    test.to_csv("test.csv", index=False, sep=";")
    command = ("optimize", "--dataset", "train.csv", "--trials", 7, *QUIET)

    tested, plain = cli.json(*command, "--test", "test.csv"), cli.json(*command, "--study", "plain")

    accuracy = np.mean(load_model("studies/train/model.npz").predict(test) == test["species"])
    assert tested["test"] == {"score": pytest.approx(accuracy), "rows": 90}
    assert (tested["best"], tested["estimate"]) == (plain["best"], plain["estimate"])
    assert cli.json("show", "train") == tested


def test_nested_equals_the_estimator_under_cross_val_score(cli):
    result = cli.json(*HEART, "--trials", 7, "--nested", 3)

    outer = StratifiedKFold(3, shuffle=True, random_state=0)
    expected = cross_val_score(KernelSearchCV(n_trials=7), *load_dataset("heart"), cv=outer).mean()
    assert result["estimate"]["method"] == "nested_cv"
    assert result["estimate"]["score"] == pytest.approx(expected)
    assert cli.json("show", "heart")["estimate"] == result["estimate"]


def test_a_resume_keeps_the_stored_folds_whatever_scikit_learn_now_shuffles(cli, monkeypatch):
    command = (*HEART, "--kernels", "rbf", "--nested", 2, "--trials")
    expected = cli.json(*command, 4, "--study", "whole")
    cli(*command, 2)
    monkeypatch.setattr(
        "sklearn.model_selection.StratifiedKFold", lambda n, **options: StratifiedKFold(n)
    )

    assert cli.json(*command, 4) == expected | {"study": "heart"}
    assert "last ran with --nested 2" in cli(*HEART, "--kernels", "rbf", "--trials", 4).stderr


def test_threads_are_given_up_before_a_fit_fails_for_memory(cli):
    write_table("many.csv", *blobs(1000))
    options = ("--solver", "sklearn", "--memory", "100MB", "--jobs", 16, "--trials", 1)

    assert "1 complete" in cli("optimize", "--dataset", "many.csv", *QUIET, *options).stdout
    assert Path("studies/many/model.npz").is_file()


def test_groups_reach_the_nested_folds(cli):
    X, y, groups = specimens()
    write_table("copies.csv", X, y, specimen=groups)
    command = ("optimize", "--dataset", "copies.csv", "--trials", 7, "--nested", 3, *QUIET)

    estimate = cli.json(*command, "--groups", "specimen")["estimate"]

    inner = StudyFolder(Path("studies/copies")).journal("nested/1-of-3").read()
    assert estimate["low"] < 0.5
    assert estimate["score"] < 0.7
    assert max(trial.cv_score for trial in inner) < 0.9


def test_a_sweep_is_a_table_and_a_stored_study(cli):
    options = (
        "--dataset",
        "heart",
        "--kernels",
        "linear,rbf",
        "--gamma",
        "0.01,5",
        *QUIET,
    )
    output = cli("sweep", *options).stdout

    scores = {(t.config["kernel"], t.config["gamma"]): t.cv_score for t in journal("heart-sweep")}
    assert set(scores) == {("linear", None), ("gaussian", 0.01), ("gaussian", 5)}
    row = ["5", f"{scores['linear', None]:.1%}", f"{scores['gaussian', 5]:.1%}"]
    assert row in [line.split() for line in output.splitlines()]
    assert "bend by gamma and kernel" in cli("show", "studies/heart-sweep/").stdout


def test_a_large_search_is_forecast(cli, monkeypatch):
    write_table("large.csv", *blobs(8000, 2))
    monkeypatch.setattr("kernelsearch._engine.run._LONG_SECONDS", 0)
    options = ("--kernels", "rbf", "--trials", 1, *QUIET)
    assert "is likely to take" in cli("optimize", "--dataset", "large.csv", *options).stderr


def test_a_solver_that_is_compiled_is_not_announced(cli):
    cli(*HEART, "--trials", 1)
    assert "Compiling" not in cli(*HEART, "--trials", 2).stderr


def test_help_imports_nothing_heavy():
    code = (
        "import sys; from kernelsearch._cli import cli\n"
        "for name in cli.commands: cli([name, '--help'], standalone_mode=False)\n"
        "assert not {'numpy', 'rich', 'pydantic', 'mlflow', 'optuna'} & set(sys.modules)"
    )
    assert b"--dataset" in subprocess.check_output([sys.executable, "-c", code])


def test_a_legacy_output_encoding_is_no_crash(cli):
    process = cli.start("kernels", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert "cauchy_laplace" in process.communicate()[0]
    assert process.returncode == 0


def test_the_listings(cli):
    assert "exp(−γr) / (1 + r)" in cli("kernels").stdout
    assert "Tjen-Sien Lim" in cli("datasets").stdout
    assert len(cli.json("datasets")["datasets"]) == 11


@pytest.mark.usefixtures("no_report")
def test_thousands_of_constant_columns_are_counted_and_hide_no_other_reason(cli):
    X, y = blobs(60)
    path = write_table("wide.csv", np.c_[X, np.zeros((60, 1500))], y, note=np.arange(60) % 5)

    result = cli("optimize", "--dataset", path, "--drop", "note", "--trials", 1, *QUIET)

    [line] = [line for line in result.stderr.splitlines() if "left out" in line]
    assert line.startswith("  1,501 left out: note (dropped), x4 (constant)")
    assert len(line) < 300


def test_a_study_stopped_before_all_cells_were_scored_says_not_to_report_it(cli, monkeypatch):
    monkeypatch.setattr("kernelsearch._cli.running._LARGE_FILE_BYTES", 1000)
    path = write_table("rows.csv", *blobs(300))
    whole = cli("optimize", "--dataset", path, "--cell-size", 100, "--trials", 3, *QUIET)

    for file in Path("studies/rows").glob("*finalists*"):
        file.unlink()
    StudyFolder(Path("studies/rows")).clear_results()
    stopped = cli("show", "rows").stdout

    assert whole.stderr.startswith("Reading and checking 'rows.csv'")
    assert "Report the expected score" in whole.stdout
    assert "Do not report it" in stopped and "Report the expected" not in stopped


def test_a_file_whose_name_starts_with_a_tilde_is_read_like_any_other(cli):
    path = write_table("~copy.csv", *blobs(60))

    result = cli.json("optimize", "--dataset", path, "--test", path, "--trials", 1, *QUIET)

    assert result["dataset"]["rows"] == result["test"]["rows"] == 60
    assert "Cannot read" in cli.error("optimize", "--dataset", "~gone.csv", *QUIET)
