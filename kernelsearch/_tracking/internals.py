"""All that we use of MLflow's Python code beyond its documented API. Check it at each upgrade."""

import os
import warnings
from pathlib import Path
from typing import Any

from mlflow.store.db.db_types import DATABASE_ENGINES
from mlflow.store.db.utils import _initialize_tables as create_tables
from mlflow.store.db.utils import _verify_schema as verify_schema
from mlflow.utils.requirements_utils import (
    warn_dependency_requirement_mismatches as check_installed_versions,
)

__all__ = [
    "DATABASE_ENGINES",
    "check_installed_versions",
    "create_tables",
    "load_web_app",
    "set_artifact_root",
    "verify_schema",
]


def set_artifact_root(folder: Path) -> None:
    """Say where the new experiments of a database keep their files."""
    # From mlflow.server.constants, which cannot be imported without the whole server.
    os.environ["_MLFLOW_SERVER_ARTIFACT_ROOT"] = folder.as_uri()


def load_web_app(uri: str, script: str) -> Any:
    """Return MLflow's server as an ASGI application, whose page runs ``script`` first."""
    # MLflow's use of its own libraries is nothing that our users could mend.
    with warnings.catch_warnings(action="ignore"):
        from mlflow.server import app as flask_app
        from mlflow.server.constants import BACKEND_STORE_URI_ENV_VAR, REGISTRY_STORE_URI_ENV_VAR
        from mlflow.server.fastapi_app import app

    os.environ[BACKEND_STORE_URI_ENV_VAR] = os.environ[REGISTRY_STORE_URI_ENV_VAR] = uri
    page = Path(str(flask_app.static_folder), "index.html").read_text(encoding="utf-8")
    page = page.replace("<head>", f"<head><script>{script}</script>", 1)
    flask_app.view_functions["serve"] = lambda: page
    return app
