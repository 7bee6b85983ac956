"""Where runs go, and how to talk about it without giving a credential away."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import quote

from mlflow.exceptions import MlflowException
from sqlalchemy import make_url

from kernelsearch._errors import KernelSearchError

# Greedy, as a password that was not escaped may hold any character, "@" and "/" among them.
_USER_AND_PASSWORD = re.compile(r"(^[\w+]+:/+|^).*@", re.DOTALL)
_SECRET_VARIABLES = ("MLFLOW_TRACKING_PASSWORD", "MLFLOW_TRACKING_TOKEN")
_CAUSE_LENGTH = 300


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
        database = Path(make_url(uri).database or "").resolve()
        options = "".join(uri.partition("?")[1:])
        return cls(f"sqlite:///{quote(database.as_posix(), safe='/:')}{options}", database)

    @property
    def is_server(self) -> bool:
        return self.uri.startswith(("http://", "https://"))

    def __str__(self) -> str:
        if self.database:
            return str(self.database)
        return _USER_AND_PASSWORD.sub(r"\1", self.uri).partition("?")[0]

    def explain(self, error: Exception) -> str:
        """Return why logging failed, and what to do."""
        if isinstance(error, KernelSearchError):
            return str(error)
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
        if isinstance(error, MlflowException) and root is error:
            return error.error_code
        return type(root).__name__
