"""A study's model as a registered MLflow model, which needs neither a pickle nor our package."""

import hashlib
import json
import re
import shutil
import warnings
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mlflow.pyfunc
from mlflow import MlflowClient
from mlflow.entities import LoggedModel, LoggedModelOutput, LoggedModelStatus
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, Schema
from mlflow.utils.requirements_utils import warn_dependency_requirement_mismatches

from kernelsearch._files import read_archive
from kernelsearch._tracking.experiment import unless_it_exists

_DIGEST_TAG = "kernelsearch.digest"
_PACKAGE = Path(__file__).parents[1]
# What loading a model file and predicting import.
_REQUIREMENTS = ("mlflow", "llvmlite", "numba", "numpy", "pandas", "pydantic")
_NOT_CODE = shutil.ignore_patterns("__pycache__", "sets")
_LABEL_TYPES = {str: "string", int: "long", float: "double", bool: "boolean"}


class ModelLogger:
    """Takes the steps of ``mlflow.pyfunc.log_model`` singly, so that each can be made up for."""

    def __init__(self, client: MlflowClient, experiment_id: str, run_id: str) -> None:
        self._client, self._experiment_id, self._run_id = client, experiment_id, run_id

    def prepare(self) -> None:
        """Make MLflow index the installed packages, which is most of the time of a first save."""
        warn_dependency_requirement_mismatches(_pins())

    def log(self, file: Path, study: str) -> str:
        """Return a URI of the form ``models:/STUDY/VERSION``."""
        header, arrays = read_archive(file)
        digest = hashlib.sha256(json.dumps(header).encode())
        for array in arrays.values():
            digest.update(array.tobytes())
        model = self._find_or_create(digest.hexdigest())
        is_ready = model.status == LoggedModelStatus.READY
        if not (is_ready and self._client.list_logged_model_artifacts(model.model_id)):
            self._upload(model, file, _signature(header))
            outputs = self._client.get_run(self._run_id).outputs
            if not outputs or all(o.model_id != model.model_id for o in outputs.model_outputs):
                self._client.log_outputs(self._run_id, [LoggedModelOutput(model.model_id, step=0)])
            self._client.finalize_logged_model(model.model_id, LoggedModelStatus.READY)
        # Other characters would not survive in a URI or in a shell.
        return self._register(model, re.sub(r"[^\w.-]", "-", study))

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
            code, saved = Path(temporary, _PACKAGE.name), Path(temporary, "model")
            shutil.copytree(_PACKAGE, code, ignore=_NOT_CODE)
            mlflow.pyfunc.save_model(
                saved,
                python_model=Path(__file__).with_name("served.py"),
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
    """Whole numbers are declared as doubles too, since MLflow's integers can have no gaps."""
    inputs: list[Any] = [
        ColSpec("double" if column["categories"] is None else "string", column["name"])
        for column in header["schema"]["columns"]
    ]
    label = ColSpec(_LABEL_TYPES[type(header["labels"][0])])
    return ModelSignature(Schema(inputs), Schema([label]))
