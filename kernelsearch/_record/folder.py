"""The files of one study. See docs/formats.md."""

import json
import platform
import uuid
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from kernelsearch import __version__
from kernelsearch._data.dataset import Dataset
from kernelsearch._data.schema import Schema
from kernelsearch._data.target import Classes
from kernelsearch._errors import KernelSearchError
from kernelsearch._evaluation.folds import Fold, folds_as_arrays, folds_from_arrays
from kernelsearch._evaluation.metrics import find_metric
from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.trial import Config
from kernelsearch._files import (
    FORMAT,
    as_json,
    check_format,
    read_archive,
    reporting_damage,
    write_archive,
    write_text,
)
from kernelsearch._kernels.family import Kernel, KernelFamily
from kernelsearch._kernels.lookup import find_family
from kernelsearch._record.journal import Journal
from kernelsearch._record.settings import KINDS, AnySettings

_LIBRARIES = ("numba", "numpy", "optuna", "pandas", "scikit-learn")
_REMEDY = "Restore the study's folder from a copy, or delete it and search again."


def _versions() -> dict[str, str]:
    own = {"kernelsearch": __version__, "python": platform.python_version()}
    return own | {library: version(library) for library in _LIBRARIES}


def formula_values(family: KernelFamily) -> str:
    """Return what tells one formula from another, so that an edited one is noticed."""
    values = Kernel(family, gamma=0.7, degree=3).profile(np.array([0.0, 0.3, 1.1, 4.0]))
    return " ".join([family.base, *(f"{value:.6g}" for value in values)])


@dataclass(frozen=True)
class Header:
    """What a study is.

    ``settings`` are those of its latest run. ``families`` maps the name of each of the user's own
    families to its ``reference`` (``module:attribute``) and some ``values`` of its formula.
    ``id`` stays the same when the folder is moved or renamed; ``name`` is what the folder was
    called at the latest run.
    """

    settings: AnySettings
    dataset_name: str
    fingerprint: str
    families: dict[str, dict[str, Any]] = field(default_factory=dict)
    name: str = ""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    created: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    versions: dict[str, str] = field(default_factory=_versions)

    def reference(self, kernel: str) -> str:
        """Return what a study file calls the family named ``kernel``."""
        return self.families[kernel]["reference"] if kernel in self.families else kernel

    def kernel(self, config: Config) -> Kernel:
        """Return a trial's kernel. For a user's own family, this imports their module."""
        family = find_family(self.reference(config.kernel))
        stored = self.families.get(config.kernel)
        if stored and stored["values"] != formula_values(family):
            raise KernelSearchError(
                f"The formula of {stored['reference']} has changed since the study ran. "
                "Change it back, or search again."
            )
        return Kernel(family, config.gamma, config.degree)


@dataclass(frozen=True)
class StudyFolder:
    """The header, the data and the journal are the record. The other files follow from them."""

    path: Path

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def header_file(self) -> Path:
        return self.path / "study.json"

    @property
    def data_file(self) -> Path:
        return self.path / "data.npz"

    @property
    def results_file(self) -> Path:
        return self.path / "results.json"

    @property
    def report_file(self) -> Path:
        return self.path / "report.html"

    @property
    def model_file(self) -> Path:
        return self.path / "model.npz"

    @property
    def config_files(self) -> dict[str, Path]:
        """The best configs, by format."""
        return {name: self.path / f"best.{name}" for name in ("json", "toml")}

    @property
    def journal(self) -> Journal:
        return Journal(self.path / "trials.jsonl")

    def is_part_of_record(self, path: Path) -> bool:
        files = self.header_file, self.data_file, self.journal.path
        return path in files or path.parent == self.nested_folds_file(2).parent

    def nested_folds_file(self, n_folds: int) -> Path:
        return self.path / "nested" / f"folds-{n_folds}.npz"

    def nested_journal(self, n_folds: int, fold: int) -> Journal:
        return Journal(self.nested_folds_file(n_folds).with_name(f"{fold + 1}-of-{n_folds}.jsonl"))

    def exists(self) -> bool:
        return self.header_file.is_file()

    def create(self, header: Header, task: Task) -> None:
        """The header comes last: until it is there, the folder is not a study."""
        dataset = task.dataset
        description = {
            "content": "study data",
            "schema": asdict(dataset.schema),
            "classes": dataset.target.classes,
            "target": dataset.target.name,
            "ignored": dataset.ignored,
            "unlabelled": dataset.unlabelled,
        }
        arrays = {"X": dataset.X, "y": dataset.target.values, **folds_as_arrays(task.folds)}
        if dataset.groups is not None:
            arrays["groups"] = dataset.groups
        self.path.mkdir(parents=True, exist_ok=True)
        write_archive(self.data_file, description, arrays)
        self.write_header(header)

    def write_header(self, header: Header) -> None:
        content = {"format": FORMAT, "kind": header.settings.kind, **vars(header)}
        write_text(
            self.header_file,
            as_json(content | {"settings": header.settings.stored(), "name": self.name}),
        )

    def read_header(self) -> Header:
        with reporting_damage(f"{str(self.header_file)!r} is damaged", _REMEDY):
            content = check_format(json.loads(self.header_file.read_bytes()), self.header_file)
            settings = KINDS[content.pop("kind")].model_validate(content.pop("settings"))
            return Header(settings, **content)

    def read_task(self) -> Task:
        header = self.read_header()
        with reporting_damage(f"{str(self.data_file)!r} is damaged", _REMEDY):
            description, arrays = read_archive(self.data_file)
            dataset = Dataset(
                header.dataset_name,
                TypeAdapter(Schema).validate_python(description["schema"]),
                arrays["X"],
                Classes(
                    description["target"],
                    arrays["y"].astype(np.intp),
                    tuple(description["classes"]),
                ),
                groups=arrays.get("groups"),
                ignored=description["ignored"],
                unlabelled=description["unlabelled"],
            )
            if dataset.fingerprint != header.fingerprint:
                raise ValueError("it is not the data that the study was run on")
            folds = folds_from_arrays(arrays)
        return task_of(dataset, folds, header.settings)

    def read_results(self) -> dict[str, Any] | None:
        """Return the summary that the last run left, if it got that far."""
        if not self.results_file.is_file():
            return None
        with reporting_damage(f"{str(self.results_file)!r} is damaged", "Delete it."):
            return check_format(json.loads(self.results_file.read_bytes()), self.results_file)

    def clear_results(self) -> None:
        """Remove what more trials would outdate."""
        derived = (
            self.results_file,
            self.report_file,
            self.model_file,
            *self.config_files.values(),
        )
        for path in (*derived, *self.path.glob(".*.partial")):
            path.unlink(missing_ok=True)


def task_of(dataset: Dataset, folds: list[Fold], settings: AnySettings) -> Task:
    metric = find_metric(settings.metric)
    return Task(dataset, folds, metric, settings.class_weight, settings.solver, settings.seed)
