"""A study's trials as a table in MLflow's UI, which by default shows no metric or parameter.

The formats of a view, and of its place in the browser's storage, are the UI's own.
"""

import json
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from mlflow import MlflowClient

from kernelsearch._tracking.entries import LABEL_TAG, STATE_TAG, now

# The UI leaves out a column that no run has. Numbers are metrics, since parameters sort as text.
_COLUMN_WIDTHS = {
    "metrics.`cv_score`": 110,
    f"tags.`{STATE_TAG}`": 150,
    "params.`kernel`": 110,
    "metrics.`bend`": 80,
    f"tags.`{LABEL_TAG}`": 140,
    "metrics.`gamma`": 90,
    "metrics.`C`": 90,
    "metrics.`degree`": 80,
    "metrics.`epsilon`": 90,
    "params.`scaling`": 90,
    "params.`geometry`": 100,
    "params.`learner`": 90,
    "metrics.`smooth_at_small_gamma`": 190,
    "metrics.`locality`": 90,
    "metrics.`sv_fraction`": 110,
}
# The UI applies a shared view once, and forgets its columns on Back or reload. A view in the
# browser's storage stays. Without the key in the address, later changes to it are kept too.
_KEEP_VIEW = """
const [path, storage] = %s;
if ("/" + location.hash === path) {
  for (const [key, value] of Object.entries(storage)) localStorage.setItem(key, value);
  history.replaceState(null, "", path.replace(/&viewStateShareKey=.*/, ""));
}
"""


@dataclass(frozen=True)
class Leaderboard:
    """The trials tagged with ``label``, best first. With ``ascending``, lower is better."""

    experiment_id: str
    study_id: str
    label: str
    ascending: bool = False

    @property
    def filter(self) -> str:
        return f"tags.{LABEL_TAG} = '{self.label}'"

    @property
    def example_filter(self) -> str:
        return f"{self.filter} and params.kernel != 'linear' and metrics.gamma < 1"

    @property
    def path(self) -> str:
        """Its place under the UI's address."""
        query = urlencode({"workflowType": "machine_learning", "viewStateShareKey": self.study_id})
        return f"/#/experiments/{self.experiment_id}/runs?{query}"

    def share(self, client: MlflowClient) -> None:
        """Store it as one of the experiment's saved views, which ``path`` names."""
        view = self._view()
        # Older servers know no saved views, and read the view's keys from the top level.
        saved = view | {"name": self.label, "createdAt": now(), "state": json.dumps(view)}
        key = f"mlflow.sharedViewState.{self.study_id}"
        client.set_experiment_tag(self.experiment_id, key, json.dumps(saved))

    def script(self) -> str:
        """Return JavaScript that makes it the browser's own view when ``path`` is opened."""
        experiments = json.dumps([self.experiment_id])
        view_key = f"MLflowLocalStorage-1.1-ExperimentPage-{experiments}-ReactComponentState"
        storage = {
            view_key: self._view(),
            "mlflow.workflowType_v1": "machine_learning",
            # Otherwise a chat panel opens, and takes a quarter of the window from the table.
            "mlflow.assistant.fab.autoOpenedOnFirstLoad_v1": True,
        }
        texts = {key: json.dumps(value) for key, value in storage.items()}
        # With "<" escaped, no name can end the script's element.
        return _KEEP_VIEW % json.dumps([self.path, texts]).replace("<", r"\u003c")

    def _view(self) -> dict[str, Any]:
        return {
            "searchFilter": self.filter,
            "orderByKey": "metrics.`cv_score`",
            "orderByAsc": self.ascending,
            "selectedColumns": list(_COLUMN_WIDTHS),
            "columnOrder": list(_COLUMN_WIDTHS),
            "columnWidths": _COLUMN_WIDTHS,
        }
