"""Which experiment a study is logged to."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, count

from mlflow import MlflowClient
from mlflow.entities import LifecycleStage
from mlflow.environment_variables import MLFLOW_EXPERIMENT_ID, MLFLOW_EXPERIMENT_NAME
from mlflow.exceptions import MlflowException

from kernelsearch._errors import KernelSearchError
from kernelsearch._files import write_text
from kernelsearch._record.folder import StudyFolder
from kernelsearch._tracking.entries import FORMAT, FORMAT_TAG

# The variables that chose a study's experiment may be gone when it is next run or looked at.
_MEMORY_FILE = ".mlflow-experiment"


@contextmanager
def unless_it_exists() -> Iterator[None]:
    try:
        yield
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise


def experiment_for_run(client: MlflowClient, folder: StudyFolder) -> str:
    """Return the id of the experiment asked for, or else of the one that the study had."""
    name = folder.read_header().settings.experiment or _named_by_variables(client)
    return _open(client, folder, name or _remembered(folder))


def experiment_for_viewing(client: MlflowClient, folder: StudyFolder, name: str | None) -> str:
    """Return an id. Unlike ``name``, a variable does not move a study that has an experiment."""
    name = name or folder.read_header().settings.experiment or _remembered(folder)
    return _open(client, folder, name or _named_by_variables(client))


def _remembered(folder: StudyFolder) -> str | None:
    file = folder.path / _MEMORY_FILE
    return file.read_text(encoding="utf-8") if file.is_file() else None


def _named_by_variables(client: MlflowClient) -> str | None:
    name, experiment_id = MLFLOW_EXPERIMENT_NAME.get(), MLFLOW_EXPERIMENT_ID.get()
    if not experiment_id:
        return name
    problem = f"Nothing is logged to MLflow: MLFLOW_EXPERIMENT_ID is {experiment_id!r}"
    try:
        experiment = client.get_experiment(experiment_id)
    except MlflowException as error:
        if error.error_code not in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
            raise
        experiment = None
    if experiment is None or experiment.lifecycle_stage != LifecycleStage.ACTIVE:
        raise KernelSearchError(
            f"{problem}, and the store has no active experiment with that id. Correct or unset it."
        )
    if name and name != experiment.name:
        raise KernelSearchError(
            f"{problem}, which is {experiment.name!r}, but MLFLOW_EXPERIMENT_NAME is {name!r}. "
            "Unset one of them."
        )
    return experiment.name


def _open(client: MlflowClient, folder: StudyFolder, chosen: str | None) -> str:
    name = chosen or folder.read_header().dataset_name
    experiment_id = _find_or_create(client, name)
    if name != _remembered(folder):
        write_text(folder.path / _MEMORY_FILE, name)
    return experiment_id


def _find_or_create(client: MlflowClient, wanted: str) -> str:
    """A deleted experiment keeps its name and stays deleted: ours is then ``NAME-2``."""
    names = chain([wanted], (f"{wanted}-{number}" for number in count(2)))
    while True:
        name = next(names)
        while (experiment := client.get_experiment_by_name(name)) is None:
            with unless_it_exists():
                client.create_experiment(name, tags={FORMAT_TAG: str(FORMAT)})
        if experiment.lifecycle_stage == LifecycleStage.ACTIVE:
            return experiment.experiment_id
