"""One study's runs in MLflow, brought up to date from whatever state they were left in."""

from collections.abc import Iterator
from functools import partial

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Run, RunTag
from mlflow.utils.mlflow_tags import MLFLOW_PARENT_RUN_ID
from mlflow.utils.time import get_current_time_millis

from kernelsearch._evaluation.trial import Trial
from kernelsearch._record.folder import StudyFolder
from kernelsearch._tracking import entries
from kernelsearch._tracking.address import Address
from kernelsearch._tracking.entries import SETTING_PREFIX, STUDY_TAG, TRIAL_TAG
from kernelsearch._tracking.experiment import find_experiment
from kernelsearch._tracking.model import ModelLogger


def writer_lock(folder: StudyFolder, address: Address) -> FileLock:
    """Return the lock to hold while a ``StudyView`` of this study and store is in use."""
    return FileLock(address.file_in(folder.path, ".lock"))


class StudyView:
    """Every step can be repeated, so a writer may be killed between any two calls to MLflow.

    ``had_ended`` is whether the study already had a parent run, and that run an end.
    """

    def __init__(self, client: MlflowClient, folder: StudyFolder) -> None:
        self._client, self._folder, self._header = client, folder, folder.read_header()
        self._experiment_id = find_experiment(client, self._header.dataset_name)
        self._offset = 0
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
        trials, self._offset = self._folder.journal.read_from(self._offset)
        for trial in trials:
            run = self._found.pop(trial.number, None)
            if run and run.data.tags.get(MLFLOW_PARENT_RUN_ID) != self._parent_id:
                self._client.set_tag(run.info.run_id, MLFLOW_PARENT_RUN_ID, self._parent_id)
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
        start = get_current_time_millis() - round(1000 * seconds_ago)
        tags = tags | {STUDY_TAG: self._header.id}
        return self._client.create_run(self._experiment_id, start, tags, name)

    def _log_trial(self, trial: Trial, unfinished: Run | None) -> None:
        tags = entries.trial_tags(trial) | {MLFLOW_PARENT_RUN_ID: self._parent_id}
        info = (unfinished or self._create_run(entries.trial_name(trial), tags, trial.seconds)).info
        # MLflow keeps one copy of a metric that comes again with the same time.
        end = info.start_time + round(1000 * trial.seconds)
        self._client.log_batch(
            info.run_id,
            entries.trial_metrics(trial, end),
            entries.trial_params(trial, self._header),
        )
        status = "FAILED" if trial.state == "failed" else "FINISHED"
        self._client.set_terminated(info.run_id, status, end)

    def _log_study(self) -> None:
        header, results = self._folder.read_header(), self._folder.read_results()
        run = self._client.get_run(self._parent_id)
        tags = entries.study_tags(self._folder.name, header, results)
        metrics = entries.study_metrics(results, get_current_time_millis()) if results else []
        self._client.log_batch(
            self._parent_id,
            [metric for metric in metrics if run.data.metrics.get(metric.key) != metric.value],
            [param for param in entries.study_params(header) if param.key not in run.data.params],
            [RunTag(key, text) for key, text in tags.items() if run.data.tags.get(key) != text],
        )
        for key in run.data.tags.keys() - tags.keys():
            if key.startswith(SETTING_PREFIX):
                self._client.delete_tag(self._parent_id, key)
        if not (run.inputs and run.inputs.dataset_inputs):
            self._client.log_inputs(self._parent_id, [entries.study_input(header)])
