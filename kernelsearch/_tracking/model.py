"""A study's model as a registered MLflow model, which needs neither a pickle nor our package."""

import hashlib
import json
import warnings
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mlflow.pyfunc
from mlflow import MlflowClient
from mlflow.entities import LoggedModel, LoggedModelOutput, LoggedModelStatus
from mlflow.exceptions import MlflowException
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, Schema

from kernelsearch._errors import notify
from kernelsearch._files import open_archive
from kernelsearch._record import formats
from kernelsearch._tracking.bundle import write_bundle
from kernelsearch._tracking.entries import plain_name
from kernelsearch._tracking.experiment import unless_it_exists
from kernelsearch._tracking.internals import check_installed_versions

_DIGEST_TAG = "kernelsearch.digest"
# What loading a model file and predicting import.
_REQUIREMENTS = ("mlflow", "llvmlite", "numba", "numpy", "pandas", "pyarrow", "scipy")
# The answers of a store that takes no models, as opposed to one that is in trouble.
_REFUSALS = ("ENDPOINT_NOT_FOUND", "FEATURE_DISABLED", "NOT_IMPLEMENTED", "PERMISSION_DENIED")
_LABEL_TYPES = {str: "string", int: "long", float: "double", bool: "boolean"}


class ModelLogger:
    """Takes the steps of ``mlflow.pyfunc.log_model`` singly, so that each can be made up for."""

    def __init__(self, client: MlflowClient, experiment_id: str, run_id: str) -> None:
        self._client, self._experiment_id, self._run_id = client, experiment_id, run_id

    def prepare(self) -> None:
        """Make MLflow index the installed packages, which is most of the time of a first save."""
        check_installed_versions(_pins())

    def log(self, file: Path, study: str) -> str | None:
        """Return ``models:/STUDY/VERSION``, or ``models:/ID`` if it cannot be registered."""
        try:
            model = self._store(file)
        except MlflowException as error:
            if error.error_code not in _REFUSALS:
                raise
            notify(
                f"MLflow's store has the trials, but takes no models ({error.error_code}). "
                "'kernelsearch export --format model' gives the model as a file."
            )
            return None
        try:
            return self._register(model, plain_name(study))
        except MlflowException as error:
            notify(
                "The model is not registered: MLflow's store has no model registry, or it refused "
                f"({error.error_code}). The model is logged, as {model.model_uri}."
            )
            return model.model_uri

    def _store(self, file: Path) -> LoggedModel:
        with open_archive(file, formats.MODEL) as (header, arrays):
            digest = hashlib.sha256(json.dumps(header).encode())
            for _, array in arrays:
                digest.update(array.tobytes())
        model = self._find_or_create(digest.hexdigest())
        is_ready = model.status == LoggedModelStatus.READY
        if not (is_ready and self._client.list_logged_model_artifacts(model.model_id)):
            self._upload(model, file, _signature(header))
            outputs = self._client.get_run(self._run_id).outputs
            if not outputs or all(o.model_id != model.model_id for o in outputs.model_outputs):
                self._client.log_outputs(self._run_id, [LoggedModelOutput(model.model_id, step=0)])
            self._client.finalize_logged_model(model.model_id, LoggedModelStatus.READY)
        return model

    def _find_or_create(self, digest: str) -> LoggedModel:
        match = None
        for model in self._client.search_logged_models(
            [self._experiment_id], f"source_run_id = '{self._run_id}'"
        ):
            if model.tags.get(_DIGEST_TAG) == digest:
                match = model
            elif _DIGEST_TAG in model.tags and model.status != LoggedModelStatus.READY:
                self._client.delete_logged_model(model.model_id)
        return match or self._client.create_logged_model(
            self._experiment_id, "model", self._run_id, tags={_DIGEST_TAG: digest}
        )

    def _upload(self, model: LoggedModel, file: Path, signature: ModelSignature) -> None:
        # MLflow asks for an input example, which would copy the user's rows into the store.
        with TemporaryDirectory() as temporary, warnings.catch_warnings(action="ignore"):
            code, script = write_bundle(Path(temporary))
            saved = Path(temporary, "model")
            mlflow.pyfunc.save_model(
                saved,
                python_model=script,
                artifacts={"model": file.resolve().as_uri()},
                code_paths=[str(code)],
                signature=signature,
                pip_requirements=_pins(),
                mlflow_model=Model(run_id=self._run_id, model_id=model.model_id),
            )
            self._client.log_model_artifacts(model.model_id, str(saved))

    def _register(self, model: LoggedModel, name: str) -> str:
        with unless_it_exists():
            self._client.create_registered_model(name)
        versions = self._client.search_model_versions(
            f"name = '{name}'", max_results=1, order_by=["version_number DESC"]
        )
        if versions and versions[0].source == model.model_uri:
            return f"models:/{name}/{versions[0].version}"
        created = self._client.create_model_version(
            name, model.model_uri, self._run_id, model_id=model.model_id
        )
        return f"models:/{name}/{created.version}"


def _pins() -> list[str]:
    return [f"{name}=={version(name)}" for name in _REQUIREMENTS]


def _signature(header: dict[str, Any]) -> ModelSignature:
    """Declare no inputs: MLflow would refuse names and cells that the model itself can read."""
    labels = header.get("labels")
    output = _LABEL_TYPES[type(labels[0])] if labels else "double"
    return ModelSignature(outputs=Schema([ColSpec(output)]))
