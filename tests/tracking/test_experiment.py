from dataclasses import replace

import pytest

from kernelsearch._errors import KernelSearchError
from kernelsearch._record.header import write_header
from kernelsearch._tracking.address import Address
from kernelsearch._tracking.server import prepare_leaderboard


@pytest.fixture
def study(study):
    study.model_file.unlink()
    return study


def experiment_of(study, store):
    return store.client.get_experiment(store.check(study)[0].info.experiment_id)


def test_a_variable_names_the_experiment_and_the_study_stays_there(study, store, log, monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "/Users/ann/plants")
    log(study)
    experiment = experiment_of(study, store)
    assert experiment.name == "/Users/ann/plants"

    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "another project")
    leaderboard = prepare_leaderboard(study, Address.resolve(None))
    assert leaderboard.experiment_id == experiment.experiment_id
    monkeypatch.delenv("MLFLOW_EXPERIMENT_NAME")
    log(study)
    assert experiment_of(study, store).name == experiment.name
    assert len(store.client.search_experiments()) == 2


def test_an_id_has_to_exist_and_to_agree_with_the_name(study, store, log, monkeypatch):
    for wrong in ("7", "seven"):
        monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", wrong)
        with pytest.raises(KernelSearchError, match=f"ID is '{wrong}'.*no active experiment"):
            log(study)
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", store.client.create_experiment("team"))
    log(study)
    assert experiment_of(study, store).name == "team"
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "other")
    with pytest.raises(KernelSearchError, match="Unset one"):
        log(study)


def test_the_setting_wins_over_the_variables(study, store, log, monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", "0")
    header = study.read_header()
    settings = header.settings.model_copy(update={"experiment": "thesis"})
    write_header(study.header_file, replace(header, settings=settings))
    log(study)
    assert experiment_of(study, store).name == "thesis"

    leaderboard = prepare_leaderboard(study, Address.resolve(None), "copy")
    assert store.client.get_experiment(leaderboard.experiment_id).name == "copy"
    assert len(store.client.search_runs([leaderboard.experiment_id], leaderboard.filter)) == 6


def test_the_flag_resumes_a_study_that_ran_without_it(study, store, cli, no_report):
    command = "optimize", "--dataset", "zoo", "--trials", 2, "--folds", 2, "--no-baselines"
    cli(*command, "--no-tracking")
    assert "2 of them done before" in cli(*command, "--experiment", "thesis").stderr
    experiment = store.client.get_experiment_by_name("thesis")
    assert len(store.client.search_runs([experiment.experiment_id])) == 3
