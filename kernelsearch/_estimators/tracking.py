"""Logging an estimator's search, through a study folder that lasts as long as that takes."""

from pathlib import Path
from tempfile import TemporaryDirectory

from kernelsearch._export.configs import write_results
from kernelsearch._kernels.builtin import FAMILIES
from kernelsearch._model.file import write_model
from kernelsearch._model.model import ModelParts
from kernelsearch._record.folder import Header, StudyFolder
from kernelsearch._record.settings import SearchSettings
from kernelsearch._search.space import Space
from kernelsearch._selection.verdict import Verdict


def log_search(
    uri: str, settings: SearchSettings, space: Space, verdict: Verdict, parts: ModelParts
) -> None:
    """The tracker's own process does the logging, so the caller's MLflow state is untouched."""
    from kernelsearch._tracking.tracker import Tracker

    task = verdict.task
    # A family that was passed as an object has no module to name.
    kernels = tuple(f.name if f in FAMILIES else f":{f.name}" for f in space.families)
    settings = settings.model_copy(update={"kernels": kernels, "folds": max(len(task.folds), 2)})
    with TemporaryDirectory() as root:
        folder = StudyFolder(Path(root) / "KernelSearchCV")
        folder.create(Header(settings, task.dataset.name, task.dataset.fingerprint), task)
        for trial in verdict.trials:
            folder.journal.append(trial)
        write_results(folder, verdict)
        if parts.classifier.machine.kernel.program is not None:
            write_model(folder.model_file, parts)
        Tracker(folder, uri).finish("FINISHED")
