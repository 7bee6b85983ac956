"""Where runs go, and how to talk about it without giving a credential away."""

import hashlib
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import quote, unquote

from kernelsearch._errors import KernelSearchError

# Greedy, as a password that was not escaped may hold any character, "@" and "/" among them.
_USER_AND_PASSWORD = re.compile(r"(^[\w+]+:/+|^).*@", re.DOTALL)
_SECRET_VARIABLES = ("MLFLOW_TRACKING_PASSWORD", "MLFLOW_TRACKING_TOKEN")
_CAUSE_LENGTH = 300
# The modules that MLflow imports for some databases and artifact stores, and their packages.
_PACKAGES = {
    "psycopg": "psycopg[binary]",
    "psycopg2": "psycopg2-binary",
    "pg8000": "pg8000",
    "MySQLdb": "mysqlclient",
    "mysql": "mysql-connector-python",
    "pymysql": "pymysql",
    "pymssql": "pymssql",
    "pyodbc": "pyodbc",
    "boto3": "boto3",
    "botocore": "boto3",
    "google.cloud": "google-cloud-storage",
}


@dataclass(frozen=True)
class Address:
    """A tracking URI. ``database`` is its file, if it is SQLite's."""

    uri: str = field(repr=False)
    database: Path | None = None

    @classmethod
    def resolve(cls, uri: str | None) -> Self:
        uri = uri or os.environ.get("MLFLOW_TRACKING_URI") or "sqlite:///mlflow.db"
        if not uri.startswith("sqlite:///"):
            return cls(uri)
        path, mark, options = uri.removeprefix("sqlite:///").partition("?")
        database = Path(unquote(path)).absolute()
        escaped = quote(os.fsencode(database.as_posix()), safe="/:")
        return cls(f"sqlite:///{escaped}{mark}{options}", database)

    @property
    def scheme(self) -> str:
        """Such as ``postgresql``, without the driver. A plain path has none."""
        match = re.match(r"(\w+)[\w+.-]*:", self.uri)
        return match[1] if match else ""

    @property
    def is_server(self) -> bool:
        return self.scheme in ("http", "https")

    def __str__(self) -> str:
        if self.database:
            return str(self.database)
        return _USER_AND_PASSWORD.sub(r"\1", self.uri).partition("?")[0]

    def file_in(self, folder: Path, suffix: str) -> Path:
        """Return the name of a file in which a study keeps something about this store."""
        return folder / f".mlflow-{hashlib.sha256(os.fsencode(str(self))).hexdigest()[:8]}{suffix}"

    def explain(self, error: Exception) -> str:
        """Return why logging failed, and what to do."""
        if isinstance(error, KernelSearchError):
            return str(error)
        if isinstance(error, ModuleNotFoundError):
            package = _PACKAGES.get(str(error.name))
            remedy = f'Run: pip install "{package}"' if package else "Install its package."
            return (
                f"Could not log to MLflow at {str(self)!r}: it needs the module {error.name}. The "
                f"study's folder keeps every trial, for 'kernelsearch ui' to catch up. {remedy}"
            )
        return (
            f"Could not log to MLflow at {str(self)!r}: {self._cause(error)}. The study's folder "
            "keeps every trial: run the same command again, or 'kernelsearch ui', to catch up."
        )

    def _cause(self, error: Exception) -> str:
        root: BaseException = error
        while earlier := root.__cause__ or root.__context__:
            root = earlier
        if isinstance(root, TimeoutError):
            return "it does not answer"
        if isinstance(root, OSError) and root.strerror:
            return root.strerror
        has_secret = any(map(os.environ.get, _SECRET_VARIABLES))
        if not has_secret and (self.database or str(self) == self.uri):
            return " ".join(str(error).split())[:_CAUSE_LENGTH].rstrip(".")
        # Libraries quote a URI whole, in pieces or escaped, so no filter could clean their text.
        if status := re.search(r"error code ([45]\d\d) != 200", str(error)):
            return f"it answers with HTTP status {status[1]}"
        return getattr(root, "error_code", type(root).__name__)
