"""One study's runs in MLflow, brought up to date from whatever state they were left in."""

from collections.abc import Iterator
from functools import partial

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Run, RunTag
from mlflow.utils.mlflow_tags import MLFLOW_PARENT_RUN_ID

from kernelsearch._evaluation.trial import Trial
from kernelsearch._record.folder import StudyFolder
from kernelsearch._tracking import entries
from kernelsearch._tracking.address import Address
from kernelsearch._tracking.entries import LABEL_TAG, SETTING_PREFIX, STUDY_TAG, TRIAL_TAG
from kernelsearch._tracking.model import ModelLogger


def writer_lock(folder: StudyFolder, address: Address) -> FileLock:
    """Return the lock to hold while a ``StudyView`` of this study and store is in use."""
    return FileLock(address.file_in(folder.path, ".lock"))


class StudyView:
    """Every step can be repeated, so a writer may be killed between any two calls to MLflow.

    ``had_ended`` is whether the study already had a parent run, and that run an end.
    """

    def __init__(self, client: MlflowClient, folder: StudyFolder, experiment_id: str) -> None:
        self._client, self._folder, self._header = client, folder, folder.read_header()
        self._experiment_id = experiment_id
        self._offset = 0
        self._seen: set[int] = set()
        self._found = self._find_runs()
        parent = self._found.pop(None, None)
        self.had_ended = parent is not None and parent.info.status != "RUNNING"
        self._parent_id = (parent or self._create_run(folder.name, {})).info.run_id
        self._models = ModelLogger(client, self._experiment_id, self._parent_id)

    def start(self) -> None:
        self._client.update_run(self._parent_id, status="RUNNING")
        self._log_study()

    def prepare_finish(self) -> None:
        """Use idle time for what ``finish`` would otherwise keep the user waiting for."""
        self._models.prepare()

    def log_new_trials(self) -> Iterator[Trial]:
        """Log the journal's new trials, and yield each one that MLflow lacked."""
        trials, self._offset = self._folder.journal().read_from(self._offset, with_outputs=False)
        for trial in trials:
            if trial.number in self._seen:  # It has a second line.
                continue
            self._seen.add(trial.number)
            run = self._found.pop(trial.number, None)
            if run:
                self._refresh(trial, run)
            if run is None or run.info.status == "RUNNING":
                self._log_trial(trial, run)
                yield trial

    def finish(self, status: str | None) -> str | None:
        """Log the results, end the parent on ``status`` if given, and return the model's URI."""
        folder = self._folder
        try:
            # The journal lacks these trials: a damaged line was deleted, or a copy restored.
            for run in self._found.values():
                self._client.delete_run(run.info.run_id)
            self._log_study()
            for path in (*folder.config_files.values(), folder.results_file, folder.report_file):
                if path.is_file():
                    self._client.log_artifact(self._parent_id, str(path))
            has_model = folder.model_file.is_file()
            return self._models.log(folder.model_file, folder.name) if has_model else None
        finally:
            if status:
                self._client.set_terminated(self._parent_id, status)

    def _find_runs(self) -> dict[int | None, Run]:
        """Return the runs by trial number, the parent's being None, and delete any double."""
        search = partial(
            self._client.search_runs,
            [self._experiment_id],
            f"tags.`{STUDY_TAG}` = '{self._header.id}'",
        )
        runs = list(page := search())
        while page.token:
            runs += (page := search(page_token=page.token))
        found: dict[int | None, Run] = {}
        for run in reversed(runs):
            number = int(run.data.tags[TRIAL_TAG]) if TRIAL_TAG in run.data.tags else None
            # A request that timed out here may still have created its run on the server.
            if found.setdefault(number, run) is not run:
                self._client.delete_run(run.info.run_id)
        return found

    def _create_run(self, name: str, tags: dict[str, str], seconds_ago: float = 0.0) -> Run:
        start = entries.now() - round(1000 * seconds_ago)
        tags = tags | {STUDY_TAG: self._header.id}
        return self._client.create_run(self._experiment_id, start, tags, name)

    def _trial_tags(self, trial: Trial) -> dict[str, str]:
        label = entries.study_label(self._folder.name, self._header)
        return entries.trial_tags(trial) | {MLFLOW_PARENT_RUN_ID: self._parent_id, LABEL_TAG: label}

    def _refresh(self, trial: Trial, run: Run) -> None:
        """Follow a new parent or a renamed study, and add the keys that older versions lacked."""
        metrics = entries.trial_metrics(trial, self._header, _end_time(trial, run))
        missing = [metric for metric in metrics if metric.key not in run.data.metrics]
        changed = _changed_tags(run, self._trial_tags(trial))
        if missing or changed:
            self._client.log_batch(run.info.run_id, metrics=missing, tags=changed)

    def _log_trial(self, trial: Trial, unfinished: Run | None) -> None:
        name, tags = entries.trial_name(trial), self._trial_tags(trial)
        run = unfinished or self._create_run(name, tags, trial.seconds)
        end = _end_time(trial, run)
        self._client.log_batch(
            run.info.run_id,
            entries.trial_metrics(trial, self._header, end),
            entries.trial_params(trial, self._header),
        )
        status = "FAILED" if trial.state == "failed" else "FINISHED"
        self._client.set_terminated(run.info.run_id, status, end)

    def _log_study(self) -> None:
        header, results = self._folder.read_header(), self._folder.read_results()
        run = self._client.get_run(self._parent_id)
        tags = entries.study_tags(self._folder.name, header, results)
        metrics = entries.study_metrics(results, entries.now()) if results else []
        self._client.log_batch(
            self._parent_id,
            [metric for metric in metrics if run.data.metrics.get(metric.key) != metric.value],
            [param for param in entries.study_params(header) if param.key not in run.data.params],
            _changed_tags(run, tags),
        )
        for key in run.data.tags.keys() - tags.keys():
            if key.startswith(SETTING_PREFIX):
                self._client.delete_tag(self._parent_id, key)
        if not (run.inputs and run.inputs.dataset_inputs):
            self._client.log_inputs(self._parent_id, [entries.study_input(header)])


def _end_time(trial: Trial, run: Run) -> int:
    """It is the same at each attempt: MLflow keeps one copy of a metric with the same time."""
    return run.info.start_time + round(1000 * trial.seconds)


def _changed_tags(run: Run, tags: dict[str, str]) -> list[RunTag]:
    return [RunTag(key, text) for key, text in tags.items() if run.data.tags.get(key) != text]
