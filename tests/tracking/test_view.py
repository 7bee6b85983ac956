import json
import statistics
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from unittest import mock

import pytest

from kernelsearch._files import read_archive, write_archive
from kernelsearch._record.header import write_header

DIAGNOSTICS = {
    *("bend", "extra_crossings", "locality"),
    *("sv_fraction", "train_gap", "smooth_at_small_gamma"),
}


def test_keys_are_the_documented_ones(study, store, log):
    study.model_file.unlink()
    log(study)
    parent, (_, complete, pruned, failed, *_) = store.check(study)

    assert store.client.get_experiment(parent.info.experiment_id).name == "plants"
    assert set(parent.data.params) == {
        *("kind", "fingerprint", "folds", "repeats", "seed", "metric", "solver"),
        *("kernels", "scaling", "prune", "in_flight", "preset", "geometry", "learners"),
    }
    assert set(parent.data.metrics) == {
        *("estimate", "estimate_low", "estimate_high", "best_cv_score", "majority_score")
    }
    assert set(parent.data.tags) == {
        *("mlflow.runName", "mlflow.note.content", "kernelsearch.study", "kernelsearch.format"),
        *(f"settings.{key}" for key in ("dataset", "categorical", "select", "trials")),
        *(f"settings.{key}" for key in ("task", "transpose", "baselines")),
        *(f"versions.{library}" for library in study.read_header().versions),
    }
    assert set(complete.data.params) == {"kernel", "gamma", "C", "scaling", "metric"}
    assert set(complete.data.tags) == {
        *("mlflow.runName", "mlflow.parentRunId"),
        *("kernelsearch.study", "kernelsearch.trial", "kernelsearch.state", "study"),
    }
    assert set(complete.data.metrics) == {"cv_score", "cv_std", *pruned.data.metrics}
    assert set(pruned.data.metrics) == {"fold_score", "gamma", "C", *DIAGNOSTICS}
    assert failed.data.metrics == {"gamma": 50, "C": 10}

    manual = (Path(__file__).parents[2] / "docs" / "mlflow.md").read_text()
    for data in (parent.data, complete.data):
        for key in (*data.params, *data.metrics, *data.tags):
            assert f"`{key}`" in manual or key.startswith(("mlflow.", "settings.", "versions."))


def test_values_are_those_of_the_record(study, store, log):
    study.model_file.unlink()
    log(study)
    parent, children = store.check(study)
    trial, results = study.journal().read()[1], study.read_results()

    assert children[1].info.run_name == "#1 gaussian gamma=0.3 C=10 standard"
    assert children[1].data.params["gamma"] == "0.3"
    assert children[1].data.metrics["cv_score"] == pytest.approx(statistics.mean(trial.fold_scores))
    assert children[1].data.metrics["cv_std"] == pytest.approx(statistics.stdev(trial.fold_scores))
    assert children[1].data.metrics["bend"] == trial.diagnostics["bend"]
    assert children[2].data.tags["kernelsearch.state"] == "pruned"
    assert children[3].data.tags["mlflow.note.content"] == (
        r"No !\[luck\](x.png) with &lt;b&gt;cauchy_laplace&lt;/b&gt;."
    )
    assert parent.data.metrics["estimate"] == results["estimate"]["score"]
    assert parent.data.tags["mlflow.note.content"].startswith(results["verdict"][0][:20])
    (source,) = store.client.get_run(parent.info.run_id).inputs.dataset_inputs
    assert study.read_header().fingerprint.startswith(source.dataset.digest)
    artifacts = {found.path for found in store.client.list_artifacts(parent.info.run_id)}
    assert artifacts == {"best.json", "best.toml", "results.json", "report.html"}


def test_baselines_a_threshold_and_warnings_go_on_the_studys_run(study, store, log):
    forest = {"name": "forest", "score": 0.8, "difference": -0.1, "low": -0.2, "high": 0.05}
    added = {
        "baselines": [forest, forest | {"name": "linear", "score": 0.5, "low": None}],
        "threshold": {"probability": 0.3, "recall": 0.9, "precision": 0.6},
        "warnings": ["Column '<i>' repeats.", "Few rows."],
    }
    study.model_file.unlink()
    study.results_file.write_text(json.dumps(json.loads(study.results_file.read_text()) | added))
    log(study)

    parent, _ = store.check(study)
    metrics = parent.data.metrics
    assert {key: metrics[key] for key in metrics if key.startswith(("baseline", "threshold"))} == {
        "baseline_forest_score": 0.8,
        "baseline_forest_difference": -0.1,
        "baseline_forest_difference_low": -0.2,
        "baseline_forest_difference_high": 0.05,
        "baseline_linear_score": 0.5,
        "baseline_linear_difference": -0.1,
        "baseline_linear_difference_high": 0.05,
        "threshold_probability": 0.3,
        "threshold_recall": 0.9,
        "threshold_precision": 0.6,
    }
    assert parent.data.tags["mlflow.note.content"].endswith(
        "\n\nWarning: Column '&lt;i&gt;' repeats.\n\nWarning: Few rows."
    )


def test_runs_gain_the_keys_that_they_lack_and_follow_a_renamed_study(study, store, log):
    study.model_file.unlink()
    with mock.patch("kernelsearch._tracking.entries._metrics", return_value=[]):
        log(study)
    before = store.check(study)[1]
    store.client.delete_tag(before[1].info.run_id, "study")
    assert "C" not in before[1].data.metrics

    log(renamed := replace(study, path=study.path.rename(study.path.with_name("it's new"))))
    after = store.check(renamed)[1]
    assert [run.info.run_id for run in after] == [run.info.run_id for run in before]
    assert {run.data.tags["study"] for run in after} == {f"it-s-new-{renamed.read_header().id[:6]}"}
    assert [run.data.metrics["C"] for run in after] == [9, 10, 10, 10, 100, 20]


def test_more_trials_refresh_the_parent_and_only_a_new_model_is_logged(study, store, log):
    assert log(study) == "models:/plants/1"
    header, results = study.read_header(), json.loads(study.results_file.read_text())
    settings = header.settings.model_copy(update={"trials": 7, "categorical": ()})
    write_header(study.header_file, replace(header, settings=settings))
    study.journal().append(replace(study.journal().read()[1], number=6))
    results["trials"]["complete"] += 1
    results["estimate"]["score"] = 0.25
    study.results_file.write_text(json.dumps(results))

    assert log(study) == "models:/plants/1"
    parent, _ = store.check(study)
    assert parent.data.tags["settings.trials"] == "7"
    assert "settings.categorical" not in parent.data.tags
    assert parent.data.metrics["estimate"] == 0.25
    assert len(store.client.get_metric_history(parent.info.run_id, "majority_score")) == 1
    stored = Path(store.client.download_artifacts(parent.info.run_id, "results.json"))
    assert json.loads(stored.read_text()) == results

    description, arrays = read_archive(study.model_file, newest=1)
    write_archive(study.model_file, description, arrays | {"intercepts": arrays["intercepts"] + 1})
    assert log(study) == "models:/plants/2"


class Killed(BaseException):
    pass


class Mortal:
    """A client whose process dies just after the first write of a kind not in ``seen``."""

    def __init__(self, client, seen):
        self.client, self.seen, self.is_dead = client, seen, False

    def __getattr__(self, name):
        def call(*arguments, **options):
            if self.is_dead:
                raise Killed
            result = getattr(self.client, name)(*arguments, **options)
            kind = name, "kernelsearch.trial" in str(arguments), "fold_score" in str(arguments)
            if not name.startswith(("get", "search", "list")) and kind not in self.seen:
                self.seen.add(kind)
                self.is_dead = True
                raise Killed
            return result

        return call


def test_a_kill_after_each_kind_of_write_leaves_nothing_doubled(study, store, log):
    seen, uri = set(), None
    while uri is None:
        with suppress(Killed):
            uri = log(study, wrap=lambda client: Mortal(client, seen))

    assert len(seen) >= 15
    assert uri == "models:/plants/1"
    parent, _ = store.check(study)
    assert len(store.client.get_metric_history(parent.info.run_id, "estimate")) == 1
    (model,) = store.client.search_logged_models([parent.info.experiment_id])
    assert model.status == "READY"
    assert len(store.client.get_run(parent.info.run_id).outputs.model_outputs) == 1


def test_deleted_and_doubled_runs_are_mended(study, store, log):
    study.model_file.unlink()
    log(study)
    parent, children = store.check(study)
    store.client.delete_run(parent.info.run_id)
    store.client.delete_run(children[0].info.run_id)
    store.client.create_run(parent.info.experiment_id, tags=children[1].data.tags)

    log(study)
    store.check(study)


def test_a_deleted_experiment_stays_deleted(study, store, log):
    log(study)
    first = store.check(study)[0].info.experiment_id
    store.client.delete_experiment(first)

    assert log(study) == "models:/plants/2"
    assert store.client.get_experiment(store.check(study)[0].info.experiment_id).name == "plants-2"
    assert store.client.get_experiment(first).lifecycle_stage == "deleted"
