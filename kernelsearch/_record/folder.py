"""The files of one study: the store that keeps a run's work on disk."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kernelsearch._files import check_format, reporting_damage
from kernelsearch._record import formats
from kernelsearch._record.data_file import FoldSets, read_folds, write_folds
from kernelsearch._record.header import Header, read_header
from kernelsearch._record.journal import Journal
from kernelsearch._record.store import TRIALS


@dataclass(frozen=True)
class StudyFolder:
    """The header, data, folds and journals are the record. The rest follows from them."""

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

    def journal(self, name: str = TRIALS) -> Journal:
        return Journal(self.path / f"{name}.jsonl")

    def folds_file(self, name: str) -> Path:
        return self.path / f"{name}.npz"

    def keep_folds(self, name: str, make: Callable[[], FoldSets]) -> FoldSets:
        path = self.folds_file(name)
        if path.is_file():
            return read_folds(path)
        path.parent.mkdir(exist_ok=True)
        write_folds(path, sets := make())
        return sets

    def is_part_of_record(self, path: Path) -> bool:
        is_journal = path.suffix in (".jsonl", ".outputs") or "folds" in path.stem.split("-")
        return is_journal or path in (self.header_file, self.data_file)

    def exists(self) -> bool:
        return self.header_file.is_file()

    def read_header(self) -> Header:
        return read_header(self.header_file)

    def read_results(self) -> dict[str, Any] | None:
        """Return the summary that the last run left, if it got that far."""
        if not self.results_file.is_file():
            return None
        with reporting_damage(f"{str(self.results_file)!r} is damaged", "Delete it."):
            results = json.loads(self.results_file.read_bytes())
            check_format(results["format"], formats.RESULTS, self.results_file)
            return results

    def clear_results(self) -> None:
        derived = (
            self.results_file,
            self.report_file,
            self.model_file,
            *self.config_files.values(),
        )
        for path in derived:
            path.unlink(missing_ok=True)
