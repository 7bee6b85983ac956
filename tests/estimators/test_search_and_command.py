"""The estimators do all that the command does, and do it alike."""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn import config_context
from sklearn.model_selection import KFold

from kernelsearch import KernelSearchCV, KernelSearchRegressor, load_dataset, load_model
from kernelsearch._engine.fitting import Fitter
from kernelsearch._errors import KernelSearchWarning
from kernelsearch._record.folder import StudyFolder
from tests.support import blobs, messy_table, waves, write_table

pytestmark = [pytest.mark.usefixtures("workdir"), pytest.mark.filterwarnings("ignore:The best")]
QUICK = {"kernels": ["gaussian"], "n_trials": 2, "cv": 3}
QUIET = ("--no-tracking", "--no-baselines")


def timeless(value):
    if isinstance(value, dict):
        return {key: timeless(item) for key, item in value.items() if key != "seconds"}
    return list(map(timeless, value)) if isinstance(value, list) else value


@pytest.mark.usefixtures("no_report")
def test_the_order_of_the_kernels_changes_no_trial(cli):
    cli("optimize", "--dataset", "heart", "--kernels", "linear,gaussian", "--trials", 20, *QUIET)
    search = KernelSearchCV(kernels=["gaussian", "linear"], n_trials=20).fit(*load_dataset("heart"))

    trials = sorted(StudyFolder(Path("studies/heart")).journal().read(), key=lambda t: t.number)

    assert search.cv_results_["params"] == [dict(trial.config) for trial in trials]
    assert_array_equal(search.cv_results_["mean_test_score"], [t.cv_score for t in trials])


def birds():
    table = messy_table(120).replace({"species": {"NA": "emperor"}})
    return table.fillna({"colour": "grey", "site": "west"})


def two_birds():
    return birds().replace({"species": {"emperor": "adelie"}})


def heights():
    X, y = waves(90)
    return pd.DataFrame(X.round(3)).add_prefix("x").assign(height=y.round(3))


@pytest.mark.usefixtures("no_report")
@pytest.mark.parametrize(
    ("Search", "make_table", "parameters", "flags"),
    [
        (KernelSearchCV, birds, {"random_state": 3, "nested": 2}, "--seed 3 --nested 2"),
        (
            KernelSearchCV,
            two_birds,
            {"preset": "best", "scoring": "f1", "threshold": "recall=0.8", "baselines": True},
            "--preset best --metric f1 --threshold recall=0.8 --baselines",
        ),
        (KernelSearchRegressor, heights, {"scoring": "rmse"}, "--metric rmse"),
    ],
)
def test_the_summary_is_the_commands(cli, Search, make_table, parameters, flags):
    X = make_table()
    X.to_csv("data.csv", index=False)
    y = X.pop(X.columns[-1])
    options = ("--kernels", "rbf,linear", "--trials", 5, "--folds", 3, *QUIET, *flags.split())

    printed = cli.json("optimize", "--dataset", "data.csv", *options)
    search = Search(kernels=["rbf", "linear"], n_trials=5, cv=3, **parameters).fit(X, y)

    assert timeless(search.summary_) == timeless(printed)
    assert_array_equal(load_model("studies/data/model.npz").predict(X), search.predict(X))


def oversampled_noise():
    rng = np.random.default_rng(0)
    rows = rng.integers(40, size=160)
    return pd.DataFrame(rng.normal(size=(40, 4))[rows]).add_prefix("x"), rows % 2


def target_among_the_features():
    X, y = blobs(100, 2)
    return pd.DataFrame(X).add_prefix("x").assign(outcome=y), y


def counter_on_sorted_classes():
    X = np.random.default_rng(0).normal(size=(120, 3))
    return pd.DataFrame(X).add_prefix("x").assign(position=np.arange(120)), np.arange(120) // 40


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (oversampled_noise, "Duplicate rows.* pass groups"),
        (target_among_the_features, "gives the target .* away: 'outcome'.* leave it out of X"),
        (counter_on_sorted_classes, "'position'.* leave it out of X"),
    ],
)
def test_a_flattering_table_draws_the_commands_warning_in_pythons_words(make, message):
    with pytest.warns(KernelSearchWarning, match=message) as caught:
        search = KernelSearchCV(**QUICK).fit(*make())

    assert search.summary_["warnings"] == [str(warning.message) for warning in caught]
    assert "--" not in " ".join(search.summary_["warnings"])


def test_categories_that_are_spelt_otherwise_draw_a_warning():
    X, y = blobs(60, 2)
    frame = pd.DataFrame({"size": X[:, 0], "smokes": np.where(X[:, 1] > 0.7, "yes", "no")})
    search = KernelSearchCV(**QUICK).fit(frame, y)

    with pytest.warns(KernelSearchWarning, match="'smokes' has categories that training lacked"):
        search.predict(frame.replace({"yes": "Y", "no": "N"}))


def test_the_trials_and_the_refit_share_one_budget():
    """A fold's matrix takes 14 MB, and that of all rows 54 MB. Fits may hold half of the memory."""
    X, y = blobs(2600, 2)
    search = KernelSearchCV(kernels=["rbf"], n_trials=1, cv=2, solver="sklearn", n_jobs=4)

    with pytest.raises(ValueError, match=r"54 MB.* Raise memory.* solver='fast'"):
        search.set_params(memory="100MB", study="refused").fit(X, y)

    assert not Path("refused").exists()
    assert search.set_params(memory="120MB", study=None).fit(X, y).score(X, y) > 0.8


@pytest.mark.usefixtures("no_report")
def test_nested_searches_are_as_long_as_the_one_that_chose_the_model(cli):
    command = ("optimize", "--dataset", write_table("data.csv", *blobs()), "--folds", 3, *QUIET)
    expected = cli.json(*command, "--trials", 4, "--nested", 2, "--study", "at-once")["estimate"]
    cli(*command, "--trials", 4)

    assert cli.json(*command, "--trials", 1, "--nested", 2)["estimate"] == expected
    assert len(StudyFolder(Path("studies/data")).journal("nested/1-of-2").read()) == 4


@pytest.mark.usefixtures("no_report")
def test_logging_takes_the_users_names_and_leaves_their_active_run_alone(workdir, monkeypatch):
    import mlflow

    uri = f"sqlite:///{workdir / 'mlflow.db'}"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    client = mlflow.MlflowClient(uri)
    with mlflow.start_run(experiment_id=client.create_experiment("mine")) as mine:
        KernelSearchCV(**QUICK, tracking_uri=uri, experiment="pond", study="frogs").fit(*blobs())
        KernelSearchCV(**QUICK, tracking_uri=uri).fit(*blobs())

        assert mlflow.active_run() is mine
    assert client.get_run(mine.info.run_id).data.metrics == {}
    for name in ("pond", "data"):
        runs = client.search_runs([client.get_experiment_by_name(name).experiment_id])
        assert [run.info.status for run in runs] == 3 * ["FINISHED"]
    assert {model.name for model in client.search_registered_models()} == {
        "frogs",
        "KernelSearchCV",
    }


@pytest.mark.usefixtures("no_report")
def test_a_stored_search_resumes_and_the_command_opens_it(cli, capsys):
    X, y = blobs()
    search = KernelSearchCV(**QUICK, study="studies/mine").fit(X, y)
    assert capsys.readouterr() == ("", "")

    search.set_params(n_trials=5, verbose=1).fit(X, y)

    progress = capsys.readouterr().err
    at_once = KernelSearchCV(**QUICK | {"n_trials": 5}).fit(X, y)
    assert "5 trials, 2 of them done before" in progress
    assert "Trials 5/5" in progress
    assert search.cv_results_["params"] == at_once.cv_results_["params"]
    assert cli.json("show", "mine") == search.summary_
    assert search.summary_ == json.loads(Path("studies/mine/results.json").read_text())
    assert_array_equal(load_model("studies/mine/model.npz").predict(X), at_once.predict(X))


@pytest.mark.usefixtures("no_report")
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"random_state": 1}, "random_state was 0 and is now 1"),
        ({"cv": KFold(3)}, "cv has changed"),
    ],
)
def test_a_stored_search_refuses_other_parameters(change, message):
    search = KernelSearchCV(**QUICK, study="mine").fit(*blobs())
    with pytest.raises(ValueError, match=message):
        search.set_params(**change).fit(*blobs())


def test_progress_in_a_notebook_is_a_bar(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "ipykernel", None)
    KernelSearchCV(**QUICK, verbose=1).fit(*blobs())

    last_state = capsys.readouterr().err.split("\r")[-1]
    assert last_state.startswith("Trials")
    assert "2/2" in last_state


def test_a_notebook_shows_the_verdict_and_the_families_without_a_fit(monkeypatch):
    search = KernelSearchCV(kernels=["linear", "cauchy"], n_trials=2)
    assert "Expected accuracy" not in search._repr_html_()
    search.fit(*blobs())
    monkeypatch.setattr(Fitter, "importance", lambda *_: pytest.fail("importance was measured"))

    page = search._repr_mimebundle_()["text/html"]
    with config_context(display="text"):
        plain = search._repr_html_()

    assert f"Expected accuracy on new data: {search.estimate_['score']:.1%}" in plain
    assert all(word in plain for word in ("<table", "linear", "cauchy"))
    assert page.startswith(plain)
    assert "sk-estimator" in page


def test_the_report_can_be_saved_even_after_a_pickle():
    X = birds()
    y = X.pop("species")
    search = pickle.loads(pickle.dumps(KernelSearchCV(**QUICK).fit(X, y)))

    search.save_report("report.html")

    page = Path("report.html").read_text(encoding="utf-8")
    assert f"{search.estimate_['score']:.1%}" in page
    assert all(name in page for name in X)
    assert [path.name for path in Path().iterdir()] == ["report.html"]


@pytest.mark.filterwarnings("ignore:Columns left out")
@pytest.mark.parametrize("names", [None, [7, 3, 5, 1], ["same", "a  b", "signal", "z"]])
def test_importances_are_in_the_order_of_the_columns(names):
    X = np.random.default_rng(0).normal(size=(120, 4))
    y = X[:, 2] + X[:, 1] / 2 > 0
    if names:
        X = pd.DataFrame(X, columns=names)
        X[names[0]] = "constant"

    importances = KernelSearchCV(**QUICK).fit(X, y).feature_importances_

    assert importances[2] > importances[1] > 0.05 > abs(importances[[0, 3]]).max()
