"""A data set's experiment, and the leaderboard that MLflow's UI shows of it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, count
from urllib.parse import urlencode

from mlflow import MlflowClient
from mlflow.entities import LifecycleStage
from mlflow.exceptions import MlflowException

from kernelsearch._files import FORMAT
from kernelsearch._tracking.entries import FORMAT_TAG, STUDY_TAG, TRIAL_TAG

_COLUMN_WIDTHS = {
    "metrics.`cv_score`": 110,
    "params.`kernel`": 120,
    "metrics.`bend`": 80,
    "metrics.`smooth_at_small_gamma`": 190,
    "metrics.`locality`": 90,
    "metrics.`sv_fraction`": 110,
    "params.`gamma`": 90,
    "params.`degree`": 80,
    "params.`C`": 90,
    "params.`scaling`": 90,
}
# The UI's own format for a shared view. By default its table has no metric or parameter columns.
_LEADERBOARD = {
    "orderByKey": "metrics.`cv_score`",
    "orderByAsc": False,
    "selectedColumns": list(_COLUMN_WIDTHS),
    "columnOrder": list(_COLUMN_WIDTHS),
    "columnWidths": _COLUMN_WIDTHS,
}


@contextmanager
def unless_it_exists() -> Iterator[None]:
    try:
        yield
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise


def find_experiment(client: MlflowClient, dataset_name: str) -> str:
    """Return its id. A deleted experiment keeps its name and stays deleted: ours is ``NAME-2``."""
    names = chain([dataset_name], (f"{dataset_name}-{number}" for number in count(2)))
    while True:
        name = next(names)
        while (experiment := client.get_experiment_by_name(name)) is None:
            with unless_it_exists():
                client.create_experiment(name, tags={FORMAT_TAG: str(FORMAT)})
        if experiment.lifecycle_stage == LifecycleStage.ACTIVE:
            return experiment.experiment_id


def share_leaderboard(client: MlflowClient, experiment_id: str, study_id: str) -> str:
    """Store a view of one study's trials, and return its place under the UI's address."""
    trials = f"tags.`{STUDY_TAG}` = '{study_id}' and tags.`{TRIAL_TAG}` LIKE '%'"
    view = json.dumps(_LEADERBOARD | {"searchFilter": trials})
    client.set_experiment_tag(experiment_id, f"mlflow.sharedViewState.{study_id}", view)
    query = urlencode({"workflowType": "machine_learning", "viewStateShareKey": study_id})
    return f"/#/experiments/{experiment_id}/runs?{query}"
