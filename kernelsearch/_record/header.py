"""What a study is, as ``study.json`` keeps it."""

import json
import platform
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from kernelsearch import __version__
from kernelsearch._errors import KernelSearchError
from kernelsearch._files import as_json, check_format, reporting_damage, write_text
from kernelsearch._kernels.family import Kernel, KernelFamily
from kernelsearch._kernels.lookup import find_family
from kernelsearch._record import format1, formats
from kernelsearch._record.settings import KINDS, AnySettings
from kernelsearch._scorers.lookup import SCORERS

REMEDY = "Restore the study's folder from a copy, or delete it and search again."
_LIBRARIES = ("numba", "numpy", "optuna", "pandas", "scikit-learn")


def _versions() -> dict[str, str]:
    own = {"kernelsearch": __version__, "python": platform.python_version()}
    return own | {library: version(library) for library in _LIBRARIES}


def formula_values(family: KernelFamily) -> str:
    """Return what tells one formula from another, so that an edited one is noticed."""
    values = Kernel(family, gamma=0.7, degree=3).profile(np.array([0.0, 0.3, 1.1, 4.0]))
    base = family.base if isinstance(family.base, str) else "function"
    return " ".join([base, *(f"{value:.6g}" for value in values)])


@dataclass(frozen=True)
class Header:
    """What a study is.

    Attributes
    ----------
    settings : SearchSettings or SweepSettings
        Those of its latest run, with the preset filled in.
    families : dict
        For each of the user's own families, by name, its ``reference`` (``module:attribute``, or
        ``:name`` if it was passed as an object) and some ``values`` of its formula.
    digests : dict
        A digest of each Python object that decides the trials, by the name of its parameter.
    warnings : tuple of str
        Those about the data and the settings.
    name : str
        What the folder was called at the latest run.
    id : str
        It stays the same when the folder is moved or renamed.
    """

    settings: AnySettings
    dataset_name: str
    fingerprint: str
    families: dict[str, dict[str, Any]] = field(default_factory=dict)
    digests: dict[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    name: str = ""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    created: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    versions: dict[str, str] = field(default_factory=_versions)

    @property
    def sign(self) -> int:
        """-1 if the metric is an error, which people see as a positive number."""
        scorer = SCORERS.get(self.settings.metric)
        return scorer.sign if scorer else 1

    def reference(self, kernel: str) -> str:
        """Return what a study file calls the family named ``kernel``."""
        return self.families[kernel]["reference"] if kernel in self.families else kernel

    def family(self, kernel: str) -> KernelFamily:
        """Return the family named ``kernel``. For a user's own, this imports their module."""
        if self.reference(kernel).startswith(":"):
            raise KernelSearchError(
                f"The kernel {kernel!r} is known only to the Python program that ran the study."
            )
        family, stored = find_family(self.reference(kernel)), self.families.get(kernel)
        if stored and stored["values"] != formula_values(family):
            raise KernelSearchError(
                f"The formula of {stored['reference']} has changed since the study ran. "
                "Change it back, or search again."
            )
        return family


def write_header(path: Path, header: Header) -> None:
    content = {
        "format": formats.STUDY,
        "kind": header.settings.kind,
        "settings": header.settings.stored(),
        "dataset_name": header.dataset_name,
        "fingerprint": header.fingerprint,
        "families": header.families,
        "digests": header.digests,
        "warnings": header.warnings,
        "name": path.parent.name,
        "id": header.id,
        "created": header.created,
        "versions": header.versions,
    }
    write_text(path, as_json(content))


def read_header(path: Path) -> Header:
    with reporting_damage(f"{str(path)!r} is damaged", REMEDY):
        content = json.loads(path.read_bytes())
        check_format(content["format"], formats.STUDY, path)
        if content["format"] == 1:
            content = format1.upgrade_study(content)
        return Header(
            settings=KINDS[content["kind"]].model_validate(content["settings"]),
            dataset_name=content["dataset_name"],
            fingerprint=content["fingerprint"],
            families=content["families"],
            digests=content["digests"],
            warnings=tuple(content["warnings"]),
            name=content["name"],
            id=content["id"],
            created=content["created"],
            versions=content["versions"],
        )
