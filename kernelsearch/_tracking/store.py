"""Open a tracking store, without racing to create it and without migrating it."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import mlflow
import sqlalchemy
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.environment_variables import MLFLOW_ALLOW_FILE_STORE
from mlflow.exceptions import MlflowException
from mlflow.store.db import utils as schema
from mlflow.store.db.db_types import DATABASE_ENGINES
from mlflow.utils.file_utils import local_file_uri_to_path
from mlflow.utils.uri import get_uri_scheme

from kernelsearch._errors import KernelSearchError, notify
from kernelsearch._files import replacing
from kernelsearch._tracking.address import Address
from kernelsearch._tracking.entries import FORMAT_TAG

# From mlflow.server.constants, which cannot be imported without the whole server.
_ARTIFACT_ROOT_VARIABLE = "_MLFLOW_SERVER_ARTIFACT_ROOT"
_PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "storage_location"),
)


def open_store(address: Address) -> MlflowClient:
    """Return a client. This sets MLflow's global state, so the process has to be our own."""
    scheme = get_uri_scheme(address.uri)
    if scheme in ("", "file") and address.uri != "databricks" and not MLFLOW_ALLOW_FILE_STORE.get():
        raise KernelSearchError(
            f"Nothing is logged to {str(address)!r}: MLflow has retired stores that are plain "
            "folders. Use a tracking URI such as sqlite:///mlflow.db or http://HOST:PORT; "
            "'mlflow migrate-filestore' converts old runs."
        )
    if address.database:
        _create_if_missing(address.database)
    if scheme in DATABASE_ENGINES:
        _check_schema(address)
    if address.database:
        os.environ[_ARTIFACT_ROOT_VARIABLE] = _artifact_root(address.database).as_uri()
        _follow_move(address.database)
    # The model registry looks logged models up through the global URI.
    mlflow.set_tracking_uri(address.uri)
    return MlflowClient(address.uri)


def _artifact_root(database: Path) -> Path:
    return database.with_name("mlruns")


def _create_if_missing(database: Path) -> None:
    """MLflow builds a database in place, which neither a rival nor a kill leaves usable."""
    with FileLock(_artifact_root(database) / f".{database.name}.lock"):
        if database.exists() and database.stat().st_size:
            return
        engine = sqlalchemy.create_engine("sqlite://")
        schema._initialize_tables(engine)
        # SQLite would apply what a deleted database left behind to the new one.
        for suffix in ("-journal", "-wal", "-shm"):
            Path(f"{database}{suffix}").unlink(missing_ok=True)
        with engine.connect() as connection, replacing(database) as file:
            file.write(connection.connection.serialize())
    if any(_artifact_root(database).glob("*/meta.yaml")):
        notify(
            f"{str(_artifact_root(database))!r} holds runs of an older MLflow, which are left as "
            "they are. Plain 'mlflow ui' refuses to start beside them; 'kernelsearch ui' works."
        )


def _check_schema(address: Address) -> None:
    """MLflow would upgrade the database unasked, and lock its owner's older version out."""
    engine = sqlalchemy.create_engine(address.uri, poolclass=sqlalchemy.NullPool)
    try:
        if not schema._is_empty_database(engine):
            schema._verify_schema(engine)
    except MlflowException:
        raise KernelSearchError(
            f"Nothing is logged to {str(address)!r}: it was not made by MLflow "
            f"{mlflow.__version__}, and is left as it is. If it is older, back it up and run "
            "'mlflow db upgrade' with its URI. Or pass --tracking-uri sqlite:///another.db."
        ) from None


def _follow_move(database: Path) -> None:
    """MLflow stores absolute paths, and would bring a moved folder's old place back to life."""
    with closing(sqlite3.connect(database, timeout=20)) as connection, connection:
        ours = connection.execute(
            "SELECT experiment_id, artifact_location FROM experiments "
            "JOIN experiment_tags USING (experiment_id) WHERE key = ?",
            [FORMAT_TAG],
        ).fetchall()
        for experiment_id, location in ours:
            old = Path(local_file_uri_to_path(location))
            new = _artifact_root(database) / str(experiment_id)
            has_our_layout = location.startswith("file:") and old.parts[-2:] == new.parts[-2:]
            if has_our_layout and old != new and (new.exists() or not old.exists()):
                _replace_prefix(connection, location, new.as_uri())


def _replace_prefix(connection: sqlite3.Connection, old: str, new: str) -> None:
    for table, column in _PATH_COLUMNS:
        connection.execute(
            f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
            f"WHERE instr({column} || '/', :old || '/') = 1",
            {"old": old, "new": new},
        )
