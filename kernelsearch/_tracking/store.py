"""Open a tracking store, without racing to create it and without migrating it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import mlflow
import sqlalchemy
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.environment_variables import MLFLOW_ALLOW_FILE_STORE
from mlflow.exceptions import MlflowException

from kernelsearch._errors import KernelSearchError, notify
from kernelsearch._files import replacing
from kernelsearch._tracking import internals
from kernelsearch._tracking.address import Address
from kernelsearch._tracking.entries import FORMAT_TAG

# Each waits for its turn, and holds it until the connection closes. The number is arbitrary.
_TAKE_TURN = {
    "postgresql": "SELECT pg_advisory_xact_lock(7738135660106375)",
    "mysql": "SELECT GET_LOCK('kernelsearch', 300)",
}
_PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "storage_location"),
)


def open_store(address: Address) -> MlflowClient:
    """Return a client. This sets MLflow's global state, so the process has to be our own."""
    is_folder = address.scheme in ("", "file") and address.uri != "databricks"
    if is_folder and not MLFLOW_ALLOW_FILE_STORE.get():
        raise KernelSearchError(
            f"Nothing is logged to {str(address)!r}: MLflow has retired stores that are plain "
            "folders. Use a tracking URI such as sqlite:///mlflow.db or http://HOST:PORT; "
            "'mlflow migrate-filestore' converts old runs."
        )
    if address.database:
        _create_if_missing(address.database)
    with _checked(address) if address.scheme in internals.DATABASE_ENGINES else nullcontext():
        if address.database:
            internals.set_artifact_root(_artifact_root(address.database))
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
        internals.create_tables(engine)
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


@contextmanager
def _checked(address: Address) -> Iterator[None]:
    """Check a database, and keep other studies waiting while a client fills an empty one.

    To them, tables that are half built would look like those of another version.
    """
    engine = sqlalchemy.create_engine(address.uri, poolclass=sqlalchemy.NullPool)
    with engine.connect() as connection:
        if address.scheme in _TAKE_TURN:
            connection.exec_driver_sql(_TAKE_TURN[address.scheme])
        _check_schema(engine, address)
        yield


def _check_schema(engine: sqlalchemy.Engine, address: Address) -> None:
    """MLflow would upgrade the database unasked, and lock its owner's older version out."""
    try:
        if set(sqlalchemy.inspect(engine).get_table_names()) - {"alembic_version"}:
            internals.verify_schema(engine)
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
            old = Path(url2pathname(urlsplit(location).path))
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
